"""A visitor's text, held against the page that CCBot saved."""

from msgspec import structs

from ccbot_py.audit.passages import lost_passages
from ccbot_py.audit.render.choice import FEW_WORDS
from ccbot_py.audit.render.view import Missing, View
from ccbot_py.audit.reports.model import Passage, Rendering
from ccbot_py.exchange import Exchange
from ccbot_py.page.signals.content import Content
from ccbot_py.page.signals.model import MAX_STORED_TEXT
from ccbot_py.page.signals.read import own_lines, read_signals
from ccbot_py.page.signals.words import count_words
from ccbot_py.wording import shorten

# Less than this is a clock, a greeting or a counter.
MIN_LOST_WORDS = 20
# On a long page, a widget's words are no loss unless they are many.
MIN_LOST_SHARE = 0.1
MANY_WORDS = 100


def compare_text(saved: Exchange, view: View, why: str) -> Rendering:
    first = _compare(saved, view, why)
    if view.later_html in ("", view.html):
        return first
    later = _compare(saved, structs.replace(view, html=view.later_html), why)
    # A clock or a carousel only swaps its words, and a pop-up adds few.
    gain = later.words - first.words
    if MIN_LOST_WORDS <= gain < MANY_WORDS:
        first.late_words = gain
    return later if gain >= MANY_WORDS else first


def _compare(saved: Exchange, view: View, why: str) -> Rendering:
    rendering = Rendering(url=saved.url, why=why, failure=view.failure, withheld=view.withheld)
    if view.failure:
        return rendering
    headers = [("Content-Type", "text/html; charset=utf-8")]
    seen = structs.replace(saved, headers=headers, body=view.html.encode())
    lines = own_lines(seen)
    if any(line.in_main for line in lines):
        lines = [line for line in lines if line.in_main or not line.is_label]
    compared = lost_passages([line.text for line in lines], read_signals(saved).text)
    passages = [Passage(text, is_lost) for text, is_lost in compared]
    rendering.words = sum(count_words(each.text) for each in passages)
    lost = sum(count_words(each.text) for each in passages if each.lost)
    if lost >= MANY_WORDS or lost >= max(MIN_LOST_WORDS, MIN_LOST_SHARE * rendering.words):
        rendering.lost_words, rendering.passages = lost, _shown(passages)
    rendering.unproven = _may_lack_text(seen, rendering.words, view.missing)
    return rendering


def _may_lack_text(seen: Exchange, words: int, missing: Missing) -> bool:
    """Healthy pages ask for much that holds no text, so the page must show room for more."""
    if missing in (Missing.NOTHING, Missing.OWN):
        return missing is Missing.OWN
    content = read_signals(seen).content or Content()
    is_short = words < FEW_WORDS
    if missing is Missing.DATA:
        return bool(content.waiting or content.slot or is_short)
    return bool(content.waiting or (content.slot and is_short))


def _shown(passages: list[Passage]) -> list[Passage]:
    """As much as a report holds of any text, and as much again of what is lost."""
    room = {False: MAX_STORED_TEXT, True: MAX_STORED_TEXT}
    shown = []
    for each in passages:
        if room[each.lost] > 0:
            shown.append(Passage(shorten(each.text, MAX_STORED_TEXT), each.lost))
            room[each.lost] -= len(each.text)
    return shown
