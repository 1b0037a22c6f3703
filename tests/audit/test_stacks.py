"""Pages in the shapes that site generators build: each empty one is an error, and no other.

scripts/real-sites does the same with the generators themselves.
"""

import pytest

from tests.support.sites import SITE, check, folder

ABOUT = "Run by volunteers. Open on Saturdays from ten until two."
BEANS = "Sow beans once the soil is warm, and set the poles before the first shoots appear."
PEAS = "Peas like a cold start, so soak them overnight and sow them in a shallow trench."
LOAD = '<script>fetch("/notes.json").then(show)</script>'
SWAGGER = '<div id="swagger-ui"></div><script src="/swagger-ui-bundle.js"></script>'
BAILOUT = '<!--$!--><template data-dgst="BAILOUT_TO_CLIENT_SIDE_RENDERING"></template>'

# A page's name, and what follows its heading.
HEALTHY = {
    "beans": f"<p>{BEANS}</p>",
    "peas": f"<p>{PEAS}</p>",
    "short": "<p>Ring the bell.</p>",
    "excerpts": f'<h2><a href="/beans/">Beans</a></h2><p>{BEANS}</p><h2>Peas</h2><p>{PEAS}</p>',
    "tags": '<ul><li><a href="/beans/">climbers</a></li><li><a href="/peas/">hardy</a></li></ul>',
    "search": '<form><label>Plant name <input name="q"></label><button>Search</button></form>',
    "gallery": '<p><img src="/1.png" alt="Bean"> <img src="/2.png" alt="Pea"></p>',
    "japanese": '<p lang="ja">種は乾いた封筒に入れて、涼しい場所で保管してください。</p>',
    "code": "<pre><code>sow --row 3 --depth 2cm beans</code></pre>",
}

# Of each stack: what it puts round a page, and the ways in which it leaves one empty.
STACKS = {
    "next": (
        """<div hidden><!--$--><!--/$--></div><header><nav>{menu}</nav></header>
        <main><h1>{title}</h1>{content}<!--$--><!--/$--></main>
        <div class="cookies"><p>We use one cookie to remember your basket.</p></div>
        <footer>{about}</footer><script>self.__next_f.push([1, "0:null"])</script>""",
        {
            "effect": "<p>Loading…</p>",
            "skeleton": '<div class="animate-pulse"><div class="h-4"></div></div>',
            "suspense": f"{BAILOUT}<p>Fetching the latest prices, please wait</p><!--/$-->",
            "dynamic": f"{BAILOUT}<!--/$-->",
        },
    ),
    "docusaurus": (
        """<div id="__docusaurus"><div role="region"><a href="#main">Skip to main content</a></div>
        <div role="banner">The swap is in the town hall.</div><aside><nav>{menu}</nav></aside>
        <main><article><nav aria-label="Breadcrumbs"><span>{title}</span></nav>
        <div class="markdown"><header><h1>{title}</h1></header>{content}</div>
        <footer><a href="https://code.example/{title}">Edit this page</a></footer></article>
        <nav><a href="/"><div>Previous</div><div>Before {title}</div></a></nav></main>
        <footer>{about}</footer></div>""",
        {"browser-only": "<!-- -->", "fallback": "<div>Loading...</div>"},
    ),
    "astro": (
        '<div class="top">{menu}</div><h1>{title}</h1>{content}<div class="bottom">{about}</div>',
        {
            "client-only": '<astro-island ssr client="only"></astro-island>',
            "fallback": """<astro-island ssr client="only"><p>Loading prices…</p><template
                data-astro-template="fallback"><p>Loading prices…</p></template></astro-island>""",
        },
    ),
    "vitepress": (
        """<div id="app"><a href="#VPContent">Skip to content</a>
        <header><button>Search</button><p>Appearance</p></header><aside><nav>{menu}</nav></aside>
        <div id="VPContent"><nav><div role="heading">On this page</div></nav>
        <main><div class="vp-doc"><h1>{title} <a href="#top">&ZeroWidthSpace;</a></h1>{content}
        </div></main><footer><nav><span>Pager</span><a href="/">Before {title}</a></nav></footer>
        </div><footer><p>{about}</p></footer></div>""",
        {"client-only": "<!---->"},
    ),
    "hugo": (
        """<header><nav>{menu}</nav></header>
        <main><article><h1>{title}</h1>{content}</article></main><footer>{about}</footer>""",
        {"script": f'<div id="notes"></div>{LOAD}'},
    ),
    "sphinx": (
        """<div class="body" role="main"><section>
        <h1>{title}<a class="headerlink" href="#top">¶</a></h1>{content}</section></div>
        <div class="sphinxsidebar" role="navigation"><h1>Seed library</h1>
        <form><input name="q"></form><h3>Navigation</h3>{menu}<p>Previous: before {title}</p></div>
        <div class="footer">{about} <a href="/" rel="nofollow">Page source</a></div>""",
        {"script": f'<div id="notes"></div>{LOAD}'},
    ),
    "mkdocs": (
        """<input type="checkbox" id="__drawer"><div><a href="#top">Skip to content</a></div>
        <header><span>{title}</span><form><input name="query"></form></header>
        <main><div class="md-sidebar"><nav>{menu}</nav></div>
        <div class="md-content"><article><h1>{title}</h1>{content}</article></div></main>
        <footer>{about}</footer>""",
        {
            "swagger": SWAGGER,
            "swagger-frame": '<p><iframe src="/swagger-1.html" width="100%"></iframe></p>',
        },
    ),
}


def build(root, layout, pages, base=""):
    """A folder with a home page and `pages`, whose links begin with `base`."""
    menu = " ".join(f'<a href="{base}/{name}/">{name}</a>' for name in pages)
    files = {"swagger-1.html": SWAGGER} if "swagger-frame" in pages else {}
    for name, content in ({".": "<p>We lend vegetable seeds in spring.</p>"} | pages).items():
        title = "Welcome" if name == "." else name.title()
        body = layout.format(menu=menu, title=title, content=content, about=ABOUT)
        files[f"{name}/index.html"] = f"""<!doctype html><html lang="en"><meta charset="utf-8">
            <title>{title} | Seed library</title><script src="/app.js" defer></script>
            <body>{body}</body></html>"""
    return folder(root, files)


def errors(result):
    return sorted((each.url, each.code) for each in result.findings if each.severity == "error")


@pytest.mark.parametrize("stack", STACKS)
def test_each_empty_page_is_one_error_and_no_healthy_page_is_any(tmp_path, stack):
    layout, empty = STACKS[stack]
    result = check(build(tmp_path / "site", layout, HEALTHY | empty), tmp_path / "data")
    assert [url for url, _ in errors(result)] == sorted(f"{SITE}/{name}/" for name in empty)


@pytest.mark.parametrize("base", ["https://staging.tea.example", "http://localhost:1313"])
def test_a_build_for_another_base_url_is_one_error(tmp_path, base):
    layout, _ = STACKS["hugo"]
    result = check(build(tmp_path / "site", layout, HEALTHY, base), tmp_path / "data")
    assert [code for _, code in errors(result)] == ["wrong-origin"]
