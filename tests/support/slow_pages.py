"""Pages of up to 5 MiB that are built to stall a parser.

Run as a module, it reads their names, and processes each in a fork with caps of its own.
"""

import json
import os
import sys

from ccbot_py.archive.capture import BatchSpec
from ccbot_py.page.signals.read import read_signals
from tests.support.captures import capture, process

SIZE = 5 * 1024 * 1024 - 100
# Within the content limit, no known page overruns a worker's first try. This one's tokens do.
OVERSIZED = "<ul>" * 2_500_000


def repeat(unit, size=SIZE):
    return unit * (size // len(unit))


def numbered(template, count):
    return "".join(template.format(n) for n in range(count))[:SIZE]


PAGES = {
    "nested": lambda: "<div>" * 100_000 + "deep" + "</div>" * 100_000,
    "nested_to_the_limit": lambda: repeat("<ul>"),
    "nested_behind_end_tags": lambda: "<div></x>" * 100_000,
    "nested_behind_comments": lambda: "<div><!--</div>-->" * 100_000,
    "nested_tables": lambda: "<table><tr><td>x" * 90_000,
    "nested_svg": lambda: "<svg>" + "<wbr></x>" * 100_000,
    "nested_anchors": lambda: "<a href=x><object>text</x>" * 9_000 + "word </i>" * 9_000,
    "links": lambda: numbered("<a href={:x}>", 1_000_000),
    "closed_links": lambda: numbered("<a href=//h{}.test>x</a>", 140_000),
    "long_base": lambda: f"<base href=/{'b' * 4000}/>" + numbered("<a href={}></a>", 140_000),
    "attributes": lambda: "<p " + numbered("a{:x} ", 700_000) + ">",
    "attribute_names": lambda: numbered("<p a{0} b{0} c{0} d{0} e{0}></p>", 110_000),
    "reopened_formatting": lambda: numbered("<p><b a={}></p>", 9_000),
    "reopened_often": lambda: "<p>" + numbered("<i a={}>", 400) + "</p>" + "<p>x</p>" * 14_000,
    "reopened_anchor": lambda: f"<p><a href={'x' * 15_000}></p>" + "<p>x</p>" * 14_000,
    "paragraphs": lambda: repeat("<p>x"),
    "open_brackets": lambda: repeat("<"),
    "open_tags": lambda: repeat("<a "),
    "open_comments": lambda: repeat("<!--") + "-->",
    "styles": lambda: "<style>" + numbered("url(//h{}.test)", 280_000) + "</style>",
    "open_urls": lambda: "<style>" + repeat("url(") + "</style>",
    "open_scripts": lambda: "<script>" + repeat("<!--<script>") + "</script>",
    "title": lambda: "<title>" + repeat("a ") + "</title>",
}


def archive_under_caps(name):
    import resource

    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    body = "<a href=/first>x</a>" + PAGES[name]() + "><a href=/last>x</a>"
    done = process(capture(body), BatchSpec("1788858000000.0", 0, True, 10_000))
    read_signals(capture(body).exchange)  # this builds the tree
    print(json.dumps({"archived": done.archived, "links": done.links}), flush=True)


if __name__ == "__main__":
    for line in sys.stdin:
        if not (pid := os.fork()):
            archive_under_caps(line.strip())
            os._exit(0)
        print(f"\nstatus {os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])}", flush=True)
