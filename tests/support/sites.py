"""Small sites for `check`: paths and replies, served in-process, on loopback or from a folder."""

import io
import shutil
import zipfile

import pypdf
import xlsxwriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

import ccbot_py
from tests.support.webs import Reply, Web, plain

SITE = "https://tea.example"
PROSE = "Warm the pot first, and let the water cool a little before you pour it over the leaves. "
SHELL = '<div id="root"></div><script type="module" src="/app.js"></script>'


def document(*links, title="Tea", body=f"<p>{PROSE} @URL</p>", head=""):
    anchors = "".join(link if "<" in link else f'<a href="{link}">more</a>' for link in links)
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}{anchors}"


def html(*links, status=200, headers=(), **parts):
    return Reply(status, document(*links, **parts), {"Content-Type": "text/html", **dict(headers)})


def robots(*lines):
    return plain("\n".join(lines))


def sitemap(*paths, origin=SITE):
    entries = "".join(f"<url><loc>{origin}{path}</loc></url>" for path in paths)
    text = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    return Reply(200, text, {"Content-Type": "application/xml"})


def site(pages, origin=SITE):
    """`pages` is keyed by path. Under "*" may be a function from any other path to a reply."""
    other = pages.get("*", lambda path: None)
    replies = {origin + path: reply for path, reply in pages.items()}
    return Web(replies, lambda url: other(url.removeprefix(origin)) or Reply(404))


def check(pages, dir, **options):
    target = site(pages) if isinstance(pages, dict) else pages
    return ccbot_py.check(target, **{"as_": SITE, "dir": dir} | options)


def folder(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        content = text if isinstance(text, bytes) else text.replace("@URL", name).encode()
        (root / name).write_bytes(content)
    return root


def found(result, *severities):
    """(code, severity, path) of the findings with these severities, or of errors and warnings."""
    return {
        (each.code, each.severity, "/" + each.url.split("/", 3)[3])
        for each in result.findings
        if each.severity in (severities or ("error", "warning"))
    }


def only(result, code):
    [finding] = [each for each in result.findings if each.code == code]
    return finding


def fates(result):
    return {page.url.removeprefix(SITE): page.fate for page in result.pages}


def essay(subject, sentences=12):
    """A paragraph that shares no passage with one on another subject."""
    return " ".join(
        f"Note {n} on {subject} says {subject}{n} is worth a cup." for n in range(sentences)
    )


def build(tmp_path, files, **options):
    """Check a folder that holds just these files."""
    shutil.rmtree(tmp_path / "dist", ignore_errors=True)
    return check(folder(tmp_path / "dist", files), tmp_path / "data", **options)


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def pdf(text):
    """One page with a line of text, compressed, so that its bytes do not show it."""
    writer = pypdf.PdfWriter()
    page = writer.add_blank_page(600, 100)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(name) for key, name in font.items()})
    fonts = DictionaryObject({NameObject("/F"): font})
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    stream = ContentStream(None, writer)
    stream.set_data(f"BT /F 12 Tf 10 50 Td ({text}) Tj ET".encode())
    page.replace_contents(stream)
    page.compress_content_streams()
    writer.write(out := io.BytesIO())
    return out.getvalue()


def xlsx(rows):
    with xlsxwriter.Workbook(out := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return out.getvalue()
