"""A worker process: batches of captures in on stdin, their page work out on stdout.

It ends when its stdin does, so it cannot outlive the crawl, however that ends.
"""

import gc
import os
import signal
import sys
from contextlib import suppress

import msgspec

from ccbot_py.archive.capture import Capture, Job, process

LENGTH_BYTES = 8


def frame(message: object) -> bytearray:
    """The message in MessagePack, behind its length."""
    buffer = bytearray(LENGTH_BYTES)
    msgspec.msgpack.Encoder().encode_into(message, buffer, LENGTH_BYTES)
    buffer[:LENGTH_BYTES] = (len(buffer) - LENGTH_BYTES).to_bytes(LENGTH_BYTES)
    return buffer


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process to handle
    gc.set_threshold(100_000)  # a large page makes many objects, and no cycles
    decoder = msgspec.msgpack.Decoder(tuple[Job, list[Capture]])
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    with suppress(BrokenPipeError, msgspec.DecodeError):  # the main process has died
        while length := requests.read(LENGTH_BYTES):
            job, captures = decoder.decode(requests.read(int.from_bytes(length)))
            replies.write(frame([process(capture, job) for capture in captures]))
            replies.flush()
    os._exit(0)


if __name__ == "__main__":
    serve()
