"""FineWeb's text of a page: trafilatura's, with datatrove's options."""

from typing import Any

from datatrove.pipeline.extractors import Trafilatura
from lxml.etree import Element, ElementDefaultClassLookup, XPath
from lxml.html import HtmlElement
from trafilatura import core, external, htmlprocessing, utils, xpaths
from trafilatura.deduplication import LRU_TEST

_MAX_REMEMBERED = 5_000  # kinds of element; the common ones are few


class Extractor:
    """This changes trafilatura for the whole process, so only a worker may make one."""

    def __init__(self) -> None:
        self._trafilatura = Trafilatura(favour_precision=True)
        # Three shortcuts, which change no text and save half of the time.
        core.convert_tags = external.convert_tags = convert_tags
        utils.HTML_PARSER.set_element_class_lookup(ElementDefaultClassLookup(HtmlElement))
        unwanted = xpaths.OVERALL_DISCARD_XPATH, xpaths.PAYWALL_DISCARD_XPATH
        for expressions in unwanted:
            expressions[:] = [RememberingXPath(each.path) for each in expressions]

    def extract(self, html: str) -> str:
        # It drops passages that it has seen on earlier pages, which would make order matter.
        LRU_TEST.clear()
        try:
            return self._trafilatura.extract(html) or ""
        except Exception:  # datatrove drops such a page too
            return ""


def convert_tags(tree: Any, options: Any, url: str | None = None) -> Any:
    """Rename the links in blocks first; trafilatura's XPath for them takes quadratic time."""
    if tree.getparent() is None:
        for link in list(tree.iterdescendants("a")):
            if next(link.iterancestors("div", "ul", "table"), tree) is not tree:
                link.tag = "ref"
    return htmlprocessing.convert_tags(tree, options, url)


class RememberingXPath:
    """An XPath that tests each element by its own tag and attributes, once for each kind.

    Trafilatura spends most of its time putting a hundred such questions to every <span>.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self._matches = XPath(path.replace(".//*", "self::*", 1))
        self._answers: dict[tuple[object, ...], bool] = {}

    def __call__(self, tree: Any) -> list[Any]:
        if len(self._answers) > _MAX_REMEMBERED:
            self._answers.clear()
        found = []
        for element in tree.iterdescendants(Element):
            kind = (element.tag, *element.items())
            if (answer := self._answers.get(kind)) is None:
                answer = self._answers[kind] = bool(self._matches(element))
            if answer:
                found.append(element)
        return found
