"""What uses the sample: each capture's kind, the headline and the languages."""

import pytest

from tests.support.shop import Shop
from tests.support.sites import SHELL, SITE, check, essay, found, html, robots
from tests.support.webs import Reply, plain, redirect


def article(subject, *links, **parts):
    return html(*links, body=f"<p>{essay(subject)}</p>", title=subject, **parts)


TRUTH = {
    "/green": ("content", article("green")),
    "/black": ("content", article("black")),
    "/item?id=1": ("content", article("oolong")),
    "/item?id=2": ("content", article("matcha")),
    "/green?utm_source=mail": ("copies", article("green")),
    "/print/black": ("copies", article("black", head="<style></style>")),
    "/tag/tea/": (
        "lists",
        html("/green", "/black", body=f"<p>{essay('green')}</p><p>{essay('black')}</p>"),
    ),
    "/search?q=tea": ("tools", html(body="<p>Two results for tea.</p>", title="Search")),
    "/feed.xml": ("feeds", Reply(200, "<rss></rss>", {"Content-Type": "application/rss+xml"})),
    "/prices.txt": ("files", plain("Green tea costs 3.")),
    "/app": ("empty", html(body=SHELL, title="App")),
}


def test_each_capture_has_its_kind_and_the_headline_counts_content_once(tmp_path):
    pages = {path: reply for path, (_, reply) in TRUTH.items()}
    pages |= {"/": article("home", *TRUTH, "/old", "/gone"), "/old": redirect("/green")}
    result = check(pages, tmp_path)
    kinds = {url: each.kind for each in result.sample.kinds for url in each.examples}
    truth = {SITE + path: kind for path, (kind, _) in TRUTH.items() if "item" not in path}
    assert kinds == truth | {f"{SITE}/": "content"}  # three examples of each
    assert (result.sample.captures, result.sample.content) == (len(TRUTH) + 1, 5)
    assert result.headline.startswith("5 pages can be archived with content, and 2 other files")
    assert "12 captures, of which 41% is content. Content: 5; Copies" in result.summary()


def test_variants_that_the_check_left_out_are_counted(tmp_path):
    shop = Shop(products=4, facets={"colour": tuple(f"shade{n}" for n in range(60))})
    sampled = check(shop.pages(), tmp_path).sample
    whole = check(shop.pages(), tmp_path, sample_variants=False).sample
    assert (sampled.unread > 0, whole.unread) == (True, 0)
    assert (sampled.captures, sampled.content) == (whole.captures, whole.content)


@pytest.mark.parametrize(
    ("title", "sentences", "fetched"), [("Item {}", 8, 41), ("Shop", 8, 26), ("Shop", 12, 41)]
)
def test_items_that_a_parameter_names_are_content_whether_or_not_they_are_sampled(
    tmp_path, title, sentences, fetched
):
    items = {
        f"/item?id={n}": html(body=essay(f"pot{n}", sentences), title=title.format(n))
        for n in range(40)
    }
    result = check(items | {"/": article("home", *items)}, tmp_path)
    assert (result.sample.content, result.sample.captures) == (41, 41)
    assert result.headline.startswith(f"{fetched} pages can be archived")


def test_filters_in_the_path_make_variants_and_chapters_do_not(tmp_path):
    def shelf(*numbers):
        rows = "".join(f'<li><a href="/pot{n}">A big brown pot</a> for {n}9 pence' for n in numbers)
        return html(body=f"<p>{len(numbers)} pots</p><ul>{rows}</ul>", title="Pots")

    pages = {"/pots": shelf(1, 2, 3, 4, 5), "/pots/colour/red": shelf(1, 2)}
    pages |= {"/pots/colour/blue": shelf(3, 4, 5)}
    pages |= {f"/pots/care/{n}": html(body=f"<p>All on step {n}.</p>", title="Pots") for n in "12"}
    result = check(pages | {"/": article("home", *pages)}, tmp_path)
    [copies] = [each.examples for each in result.sample.kinds if each.kind == "copies"]
    assert copies == [f"{SITE}/pots/colour/red", f"{SITE}/pots/colour/blue"]


def test_short_links_that_were_left_out_are_no_captures(tmp_path):
    home = article("home", *(f"/go?p={number}" for number in range(40)))
    assert check({"/": home, "*": lambda path: redirect("/")}, tmp_path).sample.captures == 1


GERMAN = (
    "Wärmen Sie zuerst die Kanne an, und lassen Sie das Wasser ein wenig abkühlen, bevor Sie es "
    "über die Blätter gießen. Danach sollte der Tee drei Minuten ziehen."
)


def test_languages_and_the_translations_that_are_lost(tmp_path):
    pytest.importorskip("pycld2")

    def page(language, text, head=""):
        document = f'<html lang="{language}"><title>{text[:9]}</title>{head}<p>{text}</p>'
        return Reply(200, document, {"Content-Type": "text/html; charset=utf-8"})

    places = {name: f"/{name}/" for name in ("de", "fr", "it", "es", "nl")}
    places |= {"x-default": "/choose", "pt": "https://tea.example.pt/"}
    head = "".join(f'<link rel=alternate hreflang="{k}" href="{v}">' for k, v in places.items())
    english = "Warm the pot first, and let the water cool a little before you pour it over the tea."
    pages = {
        "/robots.txt": robots("User-agent: *", "Disallow: /fr/"),
        "/": page("en-GB", english, head),
        "/de/": page("de", GERMAN),
        "/nl/": page("nl", english + " This one was never translated."),
        "/it/": redirect("/"),
        "/choose": redirect("/"),
    }
    result = check(pages, tmp_path)
    languages = {(each.declared, each.detected): each.pages for each in result.sample.languages}
    assert languages == {("en", "en"): 1, ("de", "de"): 1, ("nl", "en"): 1}
    lost = {path for code, _, path in found(result) if code == "hreflang-lost"}
    assert lost == {"/fr/", "/it/", "/es/"}
