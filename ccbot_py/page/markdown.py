"""Write a part of a page as Markdown. turbohtml does the writing, of a tree that is made to fit."""

import re
from contextlib import suppress

import can_ada
from turbohtml import Element, Markdown

HEADINGS = "h1, h2, h3, h4, h5, h6"
MAX_LINK_CHARACTERS = 10_000_000  # of one page; under a long base, every short link grows
_MAX_PADDING = 10  # a table may grow to so many times its cells
_RUNNING_SCHEMES = ("javascript:", "vbscript:", "data:")
_LANGUAGE = re.compile(r"\b(?:highlight|lang|language)-(?!default|none|text\b)([\w+#-]+)")
_MARKDOWN = Markdown(
    inline=Markdown.Inline(sup="^"), tables=Markdown.Tables(cell_blocks="text", header="detect")
)


def as_markdown(area: Element, base_url: str) -> tuple[str, bool]:
    """With whether its links were past the limit. This changes `area`."""
    # Markdown has no code block or heading inside a table's cell or a link.
    for table in area.select(f"table:has(pre, table, {HEADINGS})"):
        _dissolve(table)
    for table in area.select("table"):
        _make_rectangular(table)
    area.strip_tags(f"a:has(pre, {HEADINGS})")
    area.remove("img[src^='data:' i]")
    area.strip_tags("a :is(i, span):empty")  # icons, which leave their links empty
    area.strip_tags("a:empty")
    area.remove("ul > li:empty")
    for code in area.select("pre"):
        _name_language(code)
    is_past_the_limit = _make_links_absolute(area, base_url) > MAX_LINK_CHARACTERS
    markdown = area.to_markdown(_MARKDOWN)
    if "&#160;" not in area.text:  # else it may be an example of HTML
        markdown = markdown.replace("&#160;", "\xa0")
    return markdown and markdown + "\n", is_past_the_limit


def _dissolve(table: Element) -> None:
    """Each cell becomes a paragraph."""
    for part in table.select("thead, tbody, tfoot, tr, th, td, caption"):
        if part.closest("table") == table:
            part.tag = "div"
    table.tag = "div"


def _make_rectangular(table: Element) -> None:
    """Of merged cells or uneven rows, the writer would copy the HTML, scripts and all."""
    rows = table.select("tr")
    cells = [row.select("td, th") for row in rows]
    if len(set(map(len, cells))) <= 1 and table.select_one("[colspan], [rowspan]") is None:
        return
    if (grid := _lay_out(cells)) is None:
        _dissolve(table)
        return
    for row, places in zip(rows, grid, strict=True):
        filler = "td" if row.select_one("td") else "th"
        for cell in places:
            row.append(Element(filler) if cell is None else cell)


def _lay_out(rows: list[list[Element]]) -> list[list[Element | None]] | None:
    """Each cell in its column, with None in the gaps. None if it would be nearly all gaps."""
    most = room = _MAX_PADDING * sum(map(len, rows))
    widest = max(map(len, rows), default=0)
    grid: list[dict[int, Element | None]] = [{} for _ in rows]
    for number, cells in enumerate(rows):
        column = 0
        for cell in cells:
            while column in grid[number]:
                column += 1
            width = min(_take_span(cell, "colspan"), widest)  # 100 is written to mean "all"
            covered = grid[number : number + _take_span(cell, "rowspan")]
            room -= width * len(covered)
            if room < 0:
                return None
            for places in covered:
                places.update(dict.fromkeys(range(column, column + width)))
            grid[number][column] = cell
    columns = max((max(places) + 1 for places in grid if places), default=0)
    if columns * len(rows) > most:
        return None
    return [[places.get(column) for column in range(columns)] for places in grid]


def _take_span(cell: Element, name: str) -> int:
    written = cell.attr(name)
    if written is None:
        return 1
    del cell.attrs[name]
    try:
        return max(int(written), 1)
    except ValueError:
        return 1


def _make_links_absolute(area: Element, base_url: str) -> int:
    """What is no URL, could run a script or is past the limit keeps only its label.

    Returns the characters that the addresses take.
    """
    base = can_ada.parse(base_url)
    room = MAX_LINK_CHARACTERS
    for tag, name in ("a", "href"), ("img", "src"):
        for node in area.select(f"{tag}[{name}]"):
            written = node.attr(name) or ""
            del node.attrs[name]
            if room >= 0:
                with suppress(ValueError):
                    url = (base + written).href
                    if not url.startswith(_RUNNING_SCHEMES):
                        node.attrs[name] = url
                        room -= len(url)
    return MAX_LINK_CHARACTERS - room


def _name_language(code: Element) -> None:
    """Highlighters name it on a wrapper, and the Markdown writer looks on <pre><code>."""
    wrapper = code.closest("[class*='highlight-'], [class*='lang']:is(pre, div)")
    if wrapper is not None and (named := _LANGUAGE.search(wrapper.attr("class") or "")):
        inner = Element("code", {"class": f"language-{named[1]}"})
        if code.select_one("code") is None:
            code.wrap_children(inner)
