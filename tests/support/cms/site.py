"""What the three systems share: generated articles, PHP's built-in server and its log."""

import atexit
import json
import os
import random
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests.support.needs import folder, program
from tests.support.nginx import free_port

HERE = Path(__file__).parent
# Whatever a system is set to do, PHP is left no way to reach another machine.
OFFLINE = (
    "-dallow_url_fopen=0",
    "-ddisable_functions=curl_exec,curl_multi_exec,fsockopen,pfsockopen,stream_socket_client,"
    "socket_connect,mail,gethostbyname,gethostbynamel,gethostbyaddr,dns_get_record,checkdnsrr",
)
_WHO = "keeper pilot baker ferryman surveyor gardener weaver miller cooper warden"
_DOES = "measures mends paints counts sketches weighs inspects carries cleans labels"
_WHAT = "lantern anchor barrel ladder compass basket sail kettle bench rope"
_KIND = "old narrow heavy painted borrowed spare wooden crooked northern small"
_WHEN = "dawn noon dusk supper harvest market midsummer frost rain sunrise"


@cache
def _php():
    """The command. Each start would compile a system's code anew, so all share one cache."""
    atexit.register((compiled := tempfile.TemporaryDirectory()).cleanup)
    caching = "-dopcache.enable_cli=1", f"-dopcache.file_cache={compiled.name}"
    return program("php"), *OFFLINE, *caching, "-dopcache.revalidate_freq=0"


@dataclass
class Article:
    name: str  # one word in lower case, with digits
    is_private: bool  # paid, or for staff only
    url: str = ""

    @property
    def title(self):
        return self.name.capitalize()

    @property
    def paragraphs(self):
        """220 words that no other article has in this order."""
        chance = random.Random(self.name)

        def pick(words):
            return chance.choice(words.split())

        def sentence():
            return (
                f"The {pick(_KIND)} {pick(_WHO)} {pick(_DOES)} every {pick(_KIND)} {pick(_WHAT)} "
                f"before {pick(_WHEN)} at {self.name}."
            )

        return [" ".join(sentence() for _ in range(5)) for _ in range(4)]

    @property
    def phrase(self):
        """The last sentence, which no excerpt reaches."""
        return self.paragraphs[-1].split(". ")[-1].rstrip(".")


class Logged(NamedTuple):
    at: float
    path: str  # with the query
    agent: str


class Site:
    """A context manager.

    A subclass gives `install`, `write`, `empty`, `delete` and `guard_private`, and two properties
    for robots.txt: `private_pattern`, and the `door_patterns` that keep their text out too.
    """

    package: Path
    usual_urls: str

    def __init__(self, home, urls=None, under="", articles=12, port=None):
        folder(self.package)
        self.home, self.under = home, under
        self.is_pretty = (urls or self.usual_urls) == "pretty"
        self.port = port or free_port()
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.origin}{under}/"
        self.public = [Article(f"harbour{n}", False) for n in range(1, articles + 1)]
        self.private = [Article(f"rota{n}", True) for n in range(1, 4)]
        self.rewrites = []  # a path's pattern, its script, and parameters, in which $1 is a group
        self.constants = {}
        self.own_rules = []  # what the system's own robots.txt says
        self._stack = ExitStack()

    def __enter__(self):
        with ExitStack() as self._stack:
            self.install()
            self._serve()
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()

    def disallow(self, *paths):
        """With no paths, the site has no robots.txt but what the system itself gives."""
        file = self.home / "www" / "robots.txt"
        file.unlink(missing_ok=True)
        if paths:
            lines = ["User-agent: *", *(f"Disallow: {path}" for path in paths), *self.own_rules]
            file.write_text("\n".join(lines) + "\n")

    def requests(self):
        """Those that came since the last call."""
        log = self.home / "requests.log"
        lines = log.read_text().splitlines()
        log.write_text("")
        return [Logged(*json.loads(line)) for line in lines]

    def link_package(self, path, but=()):
        """Put the package's files at a path of the site."""
        target = self.home / f"www{path}"
        target.mkdir(parents=True)
        for entry in self.package.iterdir():
            if entry.name not in but:
                (target / entry.name).symlink_to(entry)
        return target

    def php(self, *arguments, input=None):
        command = [*_php(), "-dopcache.file_cache_only=1", *map(str, arguments)]
        done = subprocess.run(command, input=input, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self, command, family, address, **options):
        """Run a server until the site is closed, and wait until it listens."""
        log = self.home / f"{Path(command[0]).name}.log"
        with log.open("w") as output:
            process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        while True:
            assert process.poll() is None, log.read_text()
            with socket.socket(family) as probe:
                if probe.connect_ex(address) == 0:
                    return
            time.sleep(0.02)

    def _serve(self):
        facts = {"home": str(self.home), "rewrites": self.rewrites, "constants": self.constants}
        (self.home / "site.json").write_text(json.dumps(facts))
        (self.home / "requests.log").touch()
        command = [*_php(), f"-dsession.save_path={self.home}", "-S", f"127.0.0.1:{self.port}"]
        # Only the site's own files change, so the package's need no look at every request.
        (own := self.home / "uncached.txt").write_text(f"{self.home.resolve()}/\n")
        command += ["-dopcache.validate_timestamps=0", f"-dopcache.blacklist_filename={own}"]
        command += ["-t", self.home / "www", HERE / "router.php"]
        environment = os.environ | {"SITE_HOME": str(self.home)}
        self.start(command, socket.AF_INET, ("127.0.0.1", self.port), env=environment)
