"""A random healthy site always passes, and never does once it is broken."""

import json
import random
import re

import pytest

from tests.support.sites import SITE, build, essay, found, pdf

SECRET = 'the key’s under "the pot" & the mat'
SCRIPT = '<script src="/app.js"></script>'
LAYOUTS = [
    "<header><nav>{menu}</nav></header><main><h1>{name}</h1>{text}</main><footer>{foot}</footer>",
    '<div class="top">{menu}</div><h1>{name}</h1>{text}<div class="end">{foot}</div>',
    '<div id="app"><div class="navbar">{menu}</div><article><h1>{name}</h1>{text}</article></div>',
]
PLACEHOLDERS = ["", "<p>Loading…</p>", '<div id="root"></div>', '<div class="skeleton"></div>']
PROMISES = {"expect": "/*", "forbid": "/members/*", "forbid_text": SECRET}


class Site:
    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        self.layout = dice.choice(LAYOUTS)
        self.sections = dice.sample(["docs", "blog", "shop", "news"], dice.randint(2, 3))
        self.paths = [f"{s}/{n}.html" for s in self.sections for n in range(dice.randint(2, 5))]
        self.victim = dice.choice(self.paths)
        self.section = self.victim.partition("/")[0]
        self.texts = {path: f"<p>{essay(path, dice.randint(6, 30))}</p>" for path in self.paths}
        self.texts["index.html"] = f"<p>{dice.choice(['Welcome.', 'ようこそ。', essay('us')])}</p>"
        self.texts["members/report.html"] = f"<p>{essay('profit')}</p><p>{SECRET}</p>"
        for section in self.sections:
            ours = [path for path in self.paths if path.startswith(section)]
            links = "".join(f'<li><a href="/{path}">On {path}</a></li>' for path in ours)
            self.texts[f"{section}/index.html"] = f"<ul>{links}</ul>"
        self.rules = ["User-agent: *", "Disallow: /members/"]
        self.base, self.extra = dice.choice(["", SITE]), {}

    def files(self):
        menu = " ".join(f'<a href="/{name}/">{name}</a>' for name in self.sections)
        files = {"robots.txt": "\n".join(self.rules)}
        for path, text in self.texts.items():
            body = self.layout.format(menu=menu, name=path, text=text, foot=essay("the firm", 2))
            body = body.replace('href="/', f'href="{self.base}/')
            files[path] = f'<!doctype html><meta charset="utf-8"><title>Tea</title>{body}{SCRIPT}'
        return files | self.extra


def disallow(site):
    site.rules.append(f"Disallow: /{site.dice.choice([site.section, site.victim])}")


def lost_menu(site):
    site.sections.remove(site.section)


def lost_link(site):
    index = f"{site.section}/index.html"
    site.texts[index] = site.texts[index].replace(f'href="/{site.victim}"', "")


def nofollow(site):
    index = f"{site.section}/index.html"
    site.texts[index] = site.texts[index].replace("<a ", '<a rel="nofollow" ')


def shell(site):
    site.texts[site.victim] = site.dice.choice(PLACEHOLDERS)


def framed(site):
    site.texts[site.victim] = '<iframe src="https://docs.example/1"></iframe>'


def collapse(site):
    site.texts[site.victim] = "<p>Sign in to read on.</p>"


def wrong_origin(site):
    site.base = site.dice.choice(["http://localhost:1313", "https://staging.tea.example"])


def redirect_away(site):
    site.extra["_redirects"] = f"/{site.victim} https://other.example/ 301!"


def hole(site):
    site.rules.append(site.dice.choice(["Allow: /members/r", "Allow: /*/report.html$"]))


def void_opt_out(site):
    site.rules += ["User-agent: CCBot", "Crawl-delay: 1"]


def leak_in_a_script(site):
    site.texts[site.victim] += f"<script>push({json.dumps(json.dumps(SECRET))})</script>"


def leak_in_an_unlinked_pdf(site):
    site.extra["report.pdf"] = pdf(SECRET.replace("’", "'"))


def leak_in_a_feed(site):
    text = re.sub("</?p>", "", site.texts["members/report.html"].replace(SECRET, ""))
    site.extra["feed.xml"] = f"<rss><item><description>{text}</description></item></rss>"


BREAKAGES = [
    *(disallow, lost_menu, lost_link, nofollow, shell, framed, collapse, wrong_origin),
    *(redirect_away, hole, void_opt_out, leak_in_a_script, leak_in_an_unlinked_pdf, leak_in_a_feed),
]


def accounts_for(result, files):
    """Each known URL is there once, and each page of the folder is known."""
    urls = [page.url for page in result.pages]
    pages = {f"{SITE}/{name}".removesuffix("index.html") for name in files if ".html" in name}
    return sum(result.fates.values()) == len(urls) == len(set(urls)) and pages <= set(urls)


@pytest.mark.parametrize("seed", range(2 * len(BREAKAGES)))
def test_a_healthy_site_passes_and_a_broken_one_never_does(tmp_path, seed):
    site, baseline = Site(seed), tmp_path / "baseline.json"
    healthy = build(tmp_path, site.files(), save_baseline=baseline, **PROMISES)
    assert healthy.passed and not found(healthy), healthy.summary()
    assert accounts_for(healthy, site.files())

    BREAKAGES[seed % len(BREAKAGES)](site)
    broken = build(tmp_path, site.files(), baseline=baseline, **PROMISES)
    assert broken.verdict == "fail", broken.summary()
    assert accounts_for(broken, site.files())
