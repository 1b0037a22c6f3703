"""A WSGI app that serves several domains, with every kind of step from one to another."""

import random

DOMAINS = [f"https://d{n}.test" for n in range(7)]
MAP = dict.fromkeys(DOMAINS, "tests.support.linked_sites:app")
ROBOTS = "User-agent: *\nDisallow: /page/3\n"
SPECIAL = {
    "https://d0.test/robots.txt": (200, ROBOTS + "Sitemap: https://d1.test/map-of-d0"),
    "https://d1.test/map-of-d0": (200, "https://d0.test/mapped\nhttps://d1.test/mapped"),
    "https://d2.test/robots.txt": (301, "https://d3.test/robots.txt"),
    "https://d3.test/robots.txt": (200, ROBOTS + "Crawl-delay: 7"),
    "https://d4.test/robots.txt": (302, "https://d5.test/rules-of-d4"),
    "https://d5.test/rules-of-d4": (301, "https://d6.test/rules-of-d4"),
    "https://d6.test/rules-of-d4": (200, ROBOTS),
}


def answer(url):
    dice, path = random.Random(url), url.split("/", 3)[3]
    if url in SPECIAL:
        return SPECIAL[url]
    if path == "robots.txt" or path == "page/5":
        return 404, ""
    if path == "page/7":
        return 200, "The same on every domain"
    if path.startswith("away"):
        # Chains of one to three redirects, each to a URL that nothing else names.
        step = "away" if path.count("-") < dice.randrange(3) else "end"
        return 301, f"{dice.choice(DOMAINS)}/{step}-{url[9]}{path.removeprefix('away')}"
    links = [f"{dice.choice(DOMAINS)}/page/{dice.randrange(9)}" for _ in range(3)]
    return 200, url + "".join(f"<a href={link}>link</a>" for link in [*links, "/away"])


def app(environ, start_response):
    status, text = answer(f"https://{environ['HTTP_HOST']}{environ['PATH_INFO']}")
    kind = "text/html" if "<a" in text else "text/plain"
    headers = [("Location", text)] if 300 <= status < 400 else [("Content-Type", kind)]
    start_response(f"{status} Status", headers)
    return [text.encode()]
