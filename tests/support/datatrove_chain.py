"""FineWeb's and C4's steps as datatrove itself runs them: the reference for `--training`."""

from warcio import ArchiveIterator

from ccbot_py.exchange import Exchange
from ccbot_py.page.parse import parse_page


def stored_pages(directory):
    """The URL and the bytes of each HTML page in a check's WARCs."""
    for path in sorted(directory.glob("checks/**/warc/*.warc.gz")):
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                header = record.rec_headers.get
                kind = header("WARC-Identified-Payload-Type")
                if kind in ("text/html", "application/xhtml+xml"):
                    yield header("WARC-Target-URI"), record.content_stream().read()


def first_failures(pages, language_model="", with_url_lists=False):
    """For each URL, the rule that drops it from FineWeb and from C4; "" if none does."""
    from datatrove.data import Document
    from datatrove.pipeline import filters
    from datatrove.pipeline.extractors import Trafilatura
    from fasttext.FastText import _FastText
    from tldextract import TLDExtract

    url_filter = filters.URLFilter()
    url_filter.tldextractor = TLDExtract(suffix_list_urls=(), cache_dir=None)
    extractor = Trafilatura(favour_precision=True)
    steps = [
        filters.GopherRepetitionFilter(),
        filters.GopherQualityFilter(),
        filters.C4QualityFilter(filter_no_terminal_punct=False),
        filters.FineWebQualityFilter(),
    ]
    if language_model:
        steps.insert(0, filters.LanguageFilter(languages="en"))
        steps[0].model._model = _FastText(str(language_model))
    c4 = filters.C4QualityFilter(min_words_per_line=5, min_num_sentences=3)

    failures = {}
    for url, body in pages:
        document = Document(body.decode(), url, metadata={"url": url})
        rule = _first([url_filter], document) if with_url_lists else ""
        if not rule:
            document.text = extractor.extract(document.text)
            rule = _first(steps, document) if document.text else "empty"
        page = Exchange(url, b"", 200, "", [("Content-Type", "text/html; charset=utf-8")], body)
        failures[url] = [rule, _first([c4], Document(parse_page(page, True, 1).text, url))]
    return failures


def _first(steps, document):
    for step in steps:
        verdict = step.filter(document)
        if isinstance(verdict, tuple):
            return verdict[1]
        if not verdict:
            return "language"  # the one filter that gives no name
    return ""
