"""What `ccbot lookup` and `show` print: a capture in a line, or as its response, text or links."""

from typing import Literal

from ccbot_py.errors import RunError
from ccbot_py.files import printable
from ccbot_py.page.media import HTML_TYPES, is_text
from ccbot_py.release.api import ArchivedPage, Release
from ccbot_py.release.optout import OptOuts
from ccbot_py.urls.patterns import absolute_url

View = dict[str, str | list[str]]


def newest_capture(release: Release, url: str, crawl: str | None = None) -> ArchivedPage:
    """The newest that is not a 304, of any status. Of URLs that share a key, the one asked for."""
    normal = absolute_url(url.strip())
    scheme_given = url.strip().lower().startswith(("http:", "https:"))
    address = normal.partition("://")[2]

    def preference(page: ArchivedPage) -> tuple[object, ...]:
        return (
            page.url.partition("://")[2] == address,
            page.url == normal if scheme_given else page.status in (200, 304),
            page.status != 304,
            page.fetched,
            page.status == 200,
            int(page.row["offset"]),
        )

    if best := max(release.lookup(url, match="exact", crawl=crawl), key=preference, default=None):
        return best
    if OptOuts.load(release.root).covers(normal):
        raise RunError(f"{url} is on the opt-out ledger")
    raise RunError(f"{url} is in no index of {release.root}; ccbot explain tells why")


def describe(page: ArchivedPage) -> str:
    """One line for a person to read."""
    time, mime = f"{page.fetched:%Y-%m-%d %H:%M:%S}", page.row["mime"]
    redirect = f" -> {page.row['redirect']}" if "redirect" in page.row else ""
    cut = f" (cut off: {page.truncated})" if page.truncated else ""
    return f"{page.crawl}  {time}  {page.status}  {mime:<12}  {page.url}{redirect}{cut}"


def view(page: ArchivedPage, kind: Literal["response", "text", "links"]) -> View:
    if kind == "response":
        headers = (f"{name}: {value}" for name, value in page.headers)
        return {"head": [page.response.status_line, *headers], "body": _body(page)}
    if page.status != 200 or page.media_type not in HTML_TYPES:
        raise RunError(
            f"{page.url} was saved as {page.media_type or 'a revisit'} with status {page.status};"
            " only HTML with status 200 has text and links"
        )
    if kind == "text":
        return {"text": page.text}
    return {"links": page.links, "nofollow": page.nofollow}


def for_terminal(view: View) -> str:
    """Lines and tabs stay; every other control character becomes a visible escape."""
    if "links" in view:
        lines = [*view["links"], *(f"{url}\tnofollow" for url in view["nofollow"])]
    else:
        text = str(view.get("text") or view.get("body", "")).replace("\r\n", "\n")
        lines = [*view["head"], ""] if "head" in view else []
        lines += text.removesuffix("\n").split("\n")
    return "".join("\t".join(map(printable, line.split("\t"))) + "\n" for line in lines)


def _body(page: ArchivedPage) -> str:
    from ccbot_py.page.charset import decode_body  # slow to import, and only `show` needs it

    if page.body and not is_text(page.media_type):
        return f"[{len(page.body):,} bytes of {page.media_type}; --raw writes them to a file]"
    return decode_body(page.response)[1]
