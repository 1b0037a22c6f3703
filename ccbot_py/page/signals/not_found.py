"""Signs that a page which answers 200 is an error page."""

import re
from collections.abc import Iterator
from itertools import groupby
from urllib.parse import unquote

from turbohtml import Element

from ccbot_py.page.signals.content import Content, Line, block_key, main_lines
from ccbot_py.page.signals.furniture import find_main
from ccbot_py.page.signals.model import Signals
from ccbot_py.page.signals.words import tokens
from ccbot_py.page.tree import select, select_one

ERROR_PAGE_WORDS = 300  # a longer page that speaks of 404 is an article about it
TERSE_WORDS = 40  # of its own; then the size of its menus does not matter
_TERSE = 300  # characters
_LINE = 100  # characters
_OPENING_LINES = 2
_MAX_SHORT_TEXT = 1_000  # characters; a check keeps them for every page

# These name the page, so a line that says only this speaks of no search or lookup.
_NO_SUCH_PAGE = (
    r"page not found|(?:page|url|topic)\b.{0,40}(?:(?:could ?n[o'’]t|can ?n?[o'’]t) be found"
    r"|was ?n[o'’]t found|does ?n[o'’]t exist(?: yet)?|no longer exists)"
    r"|(?:could ?n[o'’]t|can ?n?[o'’]t) find th\w+ page"
    r"|seite (?:wurde )?nicht gefunden|page (?:introuvable|non trouvée)"
    r"|p[áa]gina (?:no encontrada|não encontrada|non trovata|niet gevonden)|страница не найдена"
    r"|(?:お探しの|指定された)?ページ[がは](?:見つかりません(?:でした)?|存在しません)"
    r"|(?:您?访问的|该)?[页頁]面(?:不存在|未找到)|找不到[页頁]面|페이지를 찾을 수 없습니다"
    r"|nie znaleziono strony|stránka nenalezena|sayfa bulunamadı|sidan hittades inte"
)
_NOT_FOUND = (
    rf"{_NO_SUCH_PAGE}|(?:(?:file|post|article|product|content) )?not found|nothing (?:found|here)"
    r"|nicht gefunden|introuvable|non trouvée|no encontrada|não encontrada|non trovata"
    r"|niet gevonden|не найдена|見つかりません"
)
_OPENING = r"(?:(?:oops|sorry|error|http|404|the|this|that|we|抱歉|对不起)\W*)*"
_SAYS_NOT_FOUND = re.compile(_NOT_FOUND, re.IGNORECASE)
_IS_NOT_FOUND = re.compile(rf"{_OPENING}(?:404(?: error)?|{_NOT_FOUND})\W*", re.IGNORECASE)
_IS_NO_SUCH_PAGE = re.compile(rf"{_OPENING}(?:{_NO_SUCH_PAGE}|404\W+not found)\W*", re.IGNORECASE)
_TITLE_PARTS = re.compile(r"\s[-|–—·•»]\s|: ")
# How they mark their error pages, in every language.
_DOKUWIKI = "div.dokuwiki.mode_show.notFound"
_WORDPRESS = "body.error404"


def not_found_signs(
    root: Element, signals: Signals, headings: list[str], lines: list[Line]
) -> tuple[str, ...]:
    signs = list(_wordings(signals.title, headings, signals.text))
    if len(signs) < 2 and select_one(root, _DOKUWIKI):
        return "DokuWiki marks it as not found", "it has no text but DokuWiki's own"
    if len(signs) < 2 and signals.words <= TERSE_WORDS:
        if select_one(root, _WORDPRESS):  # a plug-in's own page may have this mark too
            return "WordPress marks it as not found", "it says little else"
        own = [line.text for line in lines if line.in_main] or [line.text for line in lines]
        opening = (text for text in [*headings, *own[:_OPENING_LINES]] if len(text) < _LINE)
        if said := next(filter(_IS_NO_SUCH_PAGE.fullmatch, opening), None):
            return f'it says "{said}"', "it says little else"
    return tuple(signs)


def _wordings(title: str, headings: list[str], text: str) -> Iterator[str]:
    in_title = any(map(_IS_NOT_FOUND.fullmatch, _TITLE_PARTS.split(title)))
    heading = headings[0] if headings else ""
    in_heading = len(heading) < _LINE and _IS_NOT_FOUND.fullmatch(heading)
    if in_title:
        yield f'the title is "{title}"'
    if in_heading:
        yield f'the heading is "{heading}"'
    if not (in_title or in_heading) and len(text) > _TERSE:
        return  # one sign would prove nothing, and the search is slow
    prose = "\n".join(line for line in text.split("\n") if line not in (title, heading))
    if phrase := _SAYS_NOT_FOUND.search(prose):
        yield f'the text says "{phrase[0]}"'


def short_text(root: Element, headings: list[str], lines: list[Line], content: Content) -> str:
    """All that a short page says and shows. This follows `read_content`."""
    own = main_lines(lines)
    text = "\n".join([*headings, *(line.text for line in own)])
    if (content.media or content.frame) and len(text) <= _MAX_SHORT_TEXT:
        sources = [node.attr("src") for node in select(find_main(root) or root, "[src]")]
        # As one token, so that a picture with the page's name is not taken for an echo.
        files = (source.partition("?")[0] for source in sources if source)
        text += f"\n{block_key(' '.join([content.frame or '', *files]))}"
    return text if len(text) <= _MAX_SHORT_TEXT else ""


def resembles(page: Signals, made_up: Signals, page_url: str, made_up_url: str) -> bool:
    """Whether a page says what the site says for a made-up URL, but for the name that it echoes."""
    if not (page.words and page.short_text):
        return False
    # A real page, such as the home page, may answer for any query and any path below it.
    path = page_url.partition("?")[0].removesuffix("index.html").removesuffix("/")
    is_below = made_up_url.startswith((f"{path}/", f"{path}?"))
    if is_below and page.short_text == made_up.short_text:
        return False
    if page.short_text.count("\n") != made_up.short_text.count("\n"):
        return False  # this spares most pages the comparison of their words
    names = set(tokens(unquote(f"{page_url} {made_up_url}")))
    said = _without_names(page.short_text, names)
    return said == _without_names(made_up.short_text, names) and any(map(any, said))


def _without_names(text: str, names: set[str]) -> list[list[str]]:
    """The tokens of each line, with a blank for each run of names."""
    lines = (["" if each in names else each for each in tokens(line)] for line in text.split("\n"))
    return [[token for token, _ in groupby(line)] for line in lines]
