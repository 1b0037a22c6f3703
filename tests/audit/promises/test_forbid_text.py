"""A phrase is found wherever a response keeps it."""

import base64
import gzip
import io
import json
import quopri
import zipfile
from email.message import EmailMessage
from urllib.parse import quote

import pypdf
import pytest
from PIL import Image
from pypdf.annotations import Link

from ccbot_py.audit.check.named_urls import data_files_in
from ccbot_py.exchange import Exchange
from ccbot_py.page.signals.phrases import search
from ccbot_py.page.signals.read import read_signals
from ccbot_py.page.wanted import SignalsWanted
from tests.support.sites import (
    PROSE,
    SITE,
    check,
    essay,
    found,
    html,
    pdf,
    robots,
)
from tests.support.webs import Reply, plain

PHRASE = "Le café coûte très cher à Zürich"


def searched(source, phrase=PHRASE):
    exchange = Exchange(SITE + "/a", b"", 200, "", [], source.encode())
    return read_signals(exchange, SignalsWanted((phrase,)))


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        (
            base64.urlsafe_b64encode(f"???>>>{PHRASE[:9]}???>>>{PHRASE[9:]}".encode()).decode(),
            PHRASE,
        ),
        (base64.encodebytes(f"{'x' * 40}{PHRASE} and so on".encode()).decode(), PHRASE),
        (PHRASE.replace("coûte", '<a title="a>b" href="/">coûte</a>'), PHRASE),
        (PHRASE.replace("café", 'café<sup><a href="#n">1</a></sup>'), PHRASE),
        ("<ruby>秘密<rp>(</rp><rt>ひみつ</rt><rp>)</rp></ruby>の茶", "秘密の茶"),
        (json.dumps("𠮷野家"), "𠮷野家"),
    ],
    ids=["url-safe base64", "base64 in lines", "> in a tag", "footnote", "ruby", "surrogates"],
)
def test_a_phrase_is_found(source, phrase):
    assert searched(source, phrase).leaks


def zipped(*members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, member in enumerate(members):
            archive.writestr(str(number), member)
    return out.getvalue()


@pytest.mark.parametrize("pack", [zipped, gzip.compress, lambda data: zipped("a", zipped(data))])
def test_what_is_packed_is_searched_as_if_it_were_not(pack):
    def unpacked(data):
        exchange = Exchange(SITE + "/a", b"", 200, "", [], pack(data))
        return read_signals(exchange, SignalsWanted(("under the pot",)))

    assert unpacked(pdf("It is under the pot")).leaks
    assert unpacked(pdf("It is under the pot")[:200]).unsearched
    assert not unpacked(pdf("It is elsewhere")).unsearched


def test_headers_and_the_comments_in_robots_txt_are_archived_too(tmp_path):
    phrase = "the merger closes on Friday"
    pages = {"/": html(headers={"X-Summary": phrase, "Cache-Control": "private"})}
    pages["/robots.txt"] = robots("User-agent: *", f"Disallow: /private/ # {phrase}")
    result = check(pages, tmp_path, forbid_text=[phrase, "private"])
    leaks = [each for each in result.findings if each.code == "forbidden-archived"]
    assert sorted(each.url for each in leaks) == [f"{SITE}/", f"{SITE}/robots.txt"]
    assert all(phrase in each.message for each in leaks)


@pytest.mark.parametrize(
    ("phrase", "header", "verdict"),
    [
        ("Bluebird", ("X-Project", "bluebird/2"), "fail"),
        ("TEA-4711", ("Link", "</pay?code=TEA-4711>; rel=next"), "fail"),
        ("Q3 plan", ("Content-Disposition", "inline; filename*=UTF-8''Q3%20plan.html"), "fail"),
        ("the merger closes", ("ETag", '"the-merger-closes"'), "fail"),
        ("private", ("Permissions-Policy", "private-state-token-issuance=()"), "pass"),
        ("bluebird", ("Content-Security-Policy", "connect-src bluebird.tea.example"), "fail"),
        ("4711", ("X-Request-Id", "a04711f9"), "pass"),
        ("2027", ("Last-Modified", "Fri, 01 Jan 2027 00:00:00 GMT"), "pass"),
    ],
)
def test_a_phrase_in_a_header_counts_unless_it_is_there_by_chance(
    tmp_path, phrase, header, verdict
):
    pages = {"/": html(headers=dict([header]))}
    assert check(pages, tmp_path, forbid_text=phrase).verdict == verdict


@pytest.mark.parametrize(
    ("phrase", "text", "is_near"),
    [
        ("555-0199", "Call 555 0199 now", True),
        ("555 0199", "Call 555-0199 now", True),
        ("TEA-4711", "Use tea4711", True),
        ("top secret", "A top-secret blend", True),
        ("关闭北方仓库", "我们将关闭北\n方仓库了", True),
        ("机密", "手机\n密码", False),
        ("1012", "On 2026-10-12", False),
    ],
)
def test_a_short_phrase_that_is_spaced_otherwise_is_in_doubt(phrase, text, is_near):
    assert search([phrase], text, text).near == [phrase] * is_near


def test_rich_text_format_is_not_taken_to_be_clean():
    assert searched(r"{\rtf1 Le caf\'e9 co\'fbte tr\'e8s cher \'e0 Z\'fcrich}").unsearched


@pytest.mark.parametrize(
    "source",
    [
        quopri.encodestring(f"{'x ' * 30}{PHRASE}".encode()).decode(),
        quote(PHRASE, encoding="latin-1"),
    ],
    ids=["quoted-printable", "Latin-1 escapes"],
)
def test_a_phrase_is_found_in_older_encodings(source):
    assert searched(source).leaks


def test_on_a_server_the_data_files_that_a_script_names_are_searched(tmp_path):
    asked, code = [], 'fetch("/data/posts.json"); $.post("/api/flush.json")'
    pages = {
        "/": html(head='<script src="/app.js"></script>'),
        "/app.js": Reply(200, code, {"Content-Type": "text/javascript"}),
        "/data/posts.json": Reply(200, '["The safe is in the attic"]'),
        "*": asked.append,
    }
    result = check(pages, tmp_path, forbid_text="the safe is in the attic")
    assert found(result) == {("forbidden-archived", "error", "/data/posts.json")}
    assert "/api/flush.json" not in asked


@pytest.mark.parametrize(
    ("markup", "script", "path"),
    [
        ('<base href="/"><script src="app.js"></script>', 'fetch("d/a.json")', "/d/a.json"),
        ('<base href="/"><script>fetch("d/a.json")</script>', "", "/d/a.json"),
        ('<script src="/app.js"></script>', "a()\n//# sourceMappingURL=app.js.map", "/app.js.map"),
        ('<!-- <base href="/old/"> --><script>fetch("a.json")</script>', "", "/about/team/a.json"),
        ('<option value="a.odt">', "", "/about/team/a.odt"),
        ('<a href="webcal://tea.example/d/a.ics">Subscribe</a>', "", "/d/a.ics"),
    ],
)
def test_on_a_server_a_file_is_sought_where_a_browser_would(tmp_path, markup, script, path):
    pages = {"/": html("/about/team/"), "/about/team/": html(head=markup)}
    pages["/app.js"] = Reply(200, script, {"Content-Type": "text/javascript"})
    pages[path] = Reply(200, f'["{PHRASE}"]')
    result = check(pages, tmp_path, forbid_text=PHRASE)
    assert found(result) == {("forbidden-archived", "error", path)}


def with_running_lines(*texts):
    writer = pypdf.PdfWriter()
    for number, text in enumerate(texts, 9):
        lines = ["Minutes of the board, in confidence", text, f"Page {number} of 12"]
        writer.append(io.BytesIO(pdf(") Tj 0 -14 Td (".join(lines))))
    writer.write(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize("cut", [1, 3, 5])
def test_a_phrase_is_found_across_what_a_format_puts_between_its_words(cut):
    words = ["we", "will", "close", "the", "northern", "depot"]
    halves = " ".join(words[:cut]), " ".join(words[cut:])
    segments = [{"speaker": "Host", "start": n, "body": word} for n, word in enumerate(words)]
    files = {
        "application/pdf": with_running_lines(f"Agreed: {halves[0]}", f"{halves[1]} in March."),
        "application/json": json.dumps({"segments": segments}, indent=cut).encode(),
        "text/xml": f"<office:annotation>{essay(1, 2)}</office:annotation>".join(halves).encode(),
        "text/html": base64.b64encode(" ".join(["Café:", *words]).encode("cp1252")),
    }
    for media_type, body in files.items():
        assert signals_of(body, media_type, " ".join(words)).leaks, media_type


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1", "iso-8859-2", "koi8-r"])
def test_a_saved_mail_is_read_in_its_own_encoding(charset):
    phrase = {"koi8-r": "ключ лежит под чайником"}.get(charset, "Schlüssel für die Tür")
    mail = EmailMessage()
    mail.set_content(f"{phrase}.", charset=charset, cte="quoted-printable")
    assert signals_of(mail.as_bytes(), "message/rfc822", phrase).leaks


def signals_of(body, media_type, phrase):
    exchange = Exchange(SITE + "/a", b"", 200, "", [("Content-Type", media_type)], body)
    return read_signals(exchange, SignalsWanted((phrase,)))


@pytest.mark.parametrize("place", ["link", "bookmark", "attachment", "data URL"])
def test_a_pdf_is_searched_beyond_its_pages_and_wherever_it_is(place):
    phrase, writer = "keeper@attic.example", pypdf.PdfWriter(clone_from=io.BytesIO(pdf("On tea")))
    if place == "bookmark":
        writer.add_outline_item(title=phrase, page_number=0)
    elif place == "attachment":
        writer.add_attachment("a.txt", phrase.encode())
    else:
        writer.add_annotation(0, Link(rect=(0, 0, 9, 9), url=f"mailto:{phrase}"))
    writer.write(out := io.BytesIO())
    body, media_type = out.getvalue(), "application/pdf"
    if place == "data URL":
        packed = base64.b64encode(gzip.compress(body))
        body, media_type = b'<a href="data:application/gzip;base64,%b">a</a>' % packed, "text/html"
    assert signals_of(body, media_type, phrase).leaks


def test_letters_that_could_not_be_decoded_may_be_the_phrases():
    body = "name;Александр Кузнецов".encode("cp1251")
    assert signals_of(body, "text/csv; charset=utf-8", "Александр Кузнецов").unsearched
    assert not signals_of(body, "text/csv; charset=utf-8", "Alexander Kuznetsov").unsearched
    assert not signals_of(b"\xa9 2011", "text/csv; charset=utf-8", "Александр Кузнецов").unsearched


def test_a_short_phrase_is_found_in_base64():
    code = base64.b64encode(b"ann@attic.example").decode()
    assert searched(f'<a data-to="{code}">', "ann@attic.example").leaks


def test_a_manual_may_quote_the_start_of_a_data_url():
    assert not searched("<code>data:application/pdf;base64,JVBERi0x...</code>").unsearched


@pytest.mark.parametrize("head", ["", '<meta name="generator" content="WordPress 6.1">'])
def test_a_scripts_data_is_searched_however_it_is_loaded_but_not_what_it_sends_to(tmp_path, head):
    loads = [
        "fetch('{}', {{cache: 'no-store'}})",
        "new DataTable('#staff', {{ajax: '{}'}})",
        "fetch(`{}`, options)",
        "const source = '{}'; fetch(source)",
        "request.open('GET', '{}')",
        "fetch('{}').then(() => fetch(other, {{method: 'POST'}}))",
    ]
    sends = [
        "fetch('{}', {{body: JSON.stringify(a), method: 'POST'}})",
        "axios.put('{}')",
        "navigator.sendBeacon('{}')",
        "axios({{method: 'delete', headers, url: '{}'}})",
        "$.ajax({{url: '{}', type: 'POST'}})",
        "$.ajax({{type: 'POST', data: JSON.stringify(a), url: '{}'}})",
        "axios.request({{url: '{}', method: 'delete'}})",
        "request.open('POST', '{}')",
        "form.action = '{}'",
    ]
    paths = [f"/data/{n}.{'tsv?v=3' if n % 2 else 'json'}" for n in range(len(loads + sends))]
    code = ";".join(map(str.format, loads + sends, paths))
    pages = dict.fromkeys(paths, Reply(200, f'["{PHRASE}"]'))
    pages["/"] = html(head=f'{head}<script src="/app.js"></script>')
    pages["/app.js"] = Reply(200, code, {"Content-Type": "text/javascript"})
    result = check(pages, tmp_path, forbid_text=PHRASE)
    assert {path for _, _, path in found(result)} == set(paths[: len(loads)])

    inline = ";".join(each.format("/data/0.json") for each in sends)
    assert check(
        pages | {"/": html(f"<script>{inline}</script>")}, tmp_path, forbid_text=PHRASE
    ).passed


def test_the_folder_of_a_sites_pictures_may_list_other_files(tmp_path):
    pages = {"/": html('<img src="/uploads/a.jpg">'), "/uploads/": html("a.jpg", "staff.csv")}
    pages["/uploads/staff.csv"] = Reply(200, PHRASE, {"Content-Type": "text/csv"})
    assert check(pages, tmp_path, forbid_text=PHRASE).verdict == "fail"

    pictures = [f'<img src="/{n}/a.jpg">' for n in range(200)]
    pages |= {"/": html(*pictures, "/a/b.txt", "/uploads/b.txt")}
    pages |= {f"/{name}/b.txt": plain("Tea.") for name in ("a", "uploads")}
    assert check(pages, tmp_path, forbid_text=PHRASE).verdict == "fail"


@pytest.mark.parametrize(
    ("phrase", "source", "is_near"),
    [
        ("TR11 4NZ", "Oyelaran,TR114NZ,", True),
        ("TR114NZ", "<p>TR11 4NZ</p>", True),
        ("Anna Weber", "<w:t>Anna</w:t></w:tc><w:tc><w:t>Weber</w:t><w:t>Pilot</w:t>", True),
        ("184,500", "<v>184500</v>", True),
        ("184500", "184.500 euros", True),
        ("06 12 34 56 78", "Tél. 06.12.34.56.78", True),
        ("07700 900123", "+44 7700 900123", True),
        ("020 7946 0958", '<path d="M2 0.7 9.4 6.0 9.5 8z"/>', False),
        ("+34 912 345 678", "Order 55912345678", False),
        ("①②③④⑤⑥⑦⑧⑨", "Tea", False),
        ("184,500", "1184500", False),
        ("a test", "the latest", False),
        ("TODO", "nothing to do with it", False),
        ("[internal]", "for internal use", False),
    ],
)
def test_a_short_phrase_is_in_doubt_where_only_its_spacing_differs(phrase, source, is_near):
    assert search([phrase], "", source)[:2] == ({}, [phrase] * is_near)


@pytest.mark.parametrize(("said", "is_a_scan"), [("Scanned with an app", True), (PROSE, False)])
def test_a_stamp_on_a_scan_is_not_its_text(said, is_a_scan):
    Image.new("L", (60, 10)).save(picture := io.BytesIO(), "PDF")
    writer = pypdf.PdfWriter(clone_from=picture)
    writer.pages[0].merge_page(pypdf.PdfReader(io.BytesIO(pdf(said))).pages[0])
    writer.write(stamped := io.BytesIO())
    assert bool(signals_of(stamped.getvalue(), "application/pdf", PHRASE).unsearched) == is_a_scan


def test_a_table_may_load_a_file_beside_its_page():
    script = Exchange(f"{SITE}/a.js", b"", 200, "", [], b"new DataTable('#a', {ajax: 'b.json'})")
    assert data_files_in(script, f"{SITE}/team/") == [f"{SITE}/team/b.json"]
