"""The languages of a text, by CLD2. Without the optional pycld2 there are none."""

import re
from functools import cache
from types import ModuleType

from msgspec import Struct, field

_MIN_PERCENT = 2
_MIN_TEXT_BYTES = 10
# CLD2 refuses a whole text for one control character or non-character.
_REFUSED = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufdd0-\ufdef"
    + "".join(chr(plane << 16 | last) for plane in range(17) for last in (0xFFFE, 0xFFFF))
    + "]"
)
# CLD2's code, then the ISO 639-3 one. Its other codes are ISO 639-3 already.
_PAIRS = """
    aa:aar ab:abk af:afr ak:aka am:amh ar:ara as:asm ay:aym az:aze ba:bak be:bel bg:bul bh:bih
    bi:bis bn:ben bo:bod br:bre bs:bos ca:cat co:cos cs:ces cy:cym da:dan de:deu dv:div dz:dzo
    el:ell en:eng eo:epo es:spa et:est eu:eus fa:fas fi:fin fj:fij fo:fao fr:fra fy:fry ga:gle
    gd:gla gl:glg gn:grn gu:guj gv:glv ha:hau hi:hin hr:hrv ht:hat hu:hun hy:hye ia:ina id:ind
    ie:ile ig:ibo ik:ipk is:isl it:ita iu:iku iw:heb ja:jpn jw:jav ka:kat kk:kaz kl:kal km:khm
    kn:kan ko:kor ks:kas ku:kur ky:kir la:lat lb:ltz lg:lug ln:lin lo:lao lt:lit lv:lav mg:mlg
    mi:mri mk:mkd ml:mal mn:mon mr:mar ms:msa mt:mlt my:mya na:nau ne:nep nl:nld nn:nno no:nor
    nr:nbl ny:nya oc:oci om:orm or:ori pa:pan pl:pol ps:pus pt:por qu:que rm:roh rn:run ro:ron
    ru:rus rw:kin sa:san sd:snd sg:sag si:sin sk:slk sl:slv sm:smo sn:sna so:som sq:sqi sr:srp
    ss:ssw st:sot su:sun sv:swe sw:swa ta:tam te:tel tg:tgk th:tha ti:tir tk:tuk tl:tgl tn:tsn
    to:ton tr:tur ts:tso tt:tat ug:uig uk:ukr ur:urd uz:uzb ve:ven vi:vie vo:vol wo:wol xh:xho
    yi:yid yo:yor za:zha zh:zho zu:zul zh-Hant:zho sr-ME:srp xx-Bugi:bug xx-Goth:got
"""
_ISO_639_3 = dict(pair.split(":") for pair in _PAIRS.split())


class Language(Struct, gc=False):
    code: str
    iso_639_3: str | None = field(name="code-iso-639-3")
    text_covered: float = field(name="text-covered")
    score: float
    name: str


class Detection(Struct, rename="kebab", omit_defaults=True):
    """As JSON, this is the `languages-cld2` field of a WARC metadata record."""

    reliable: bool
    text_bytes: int
    languages: list[Language] = []

    def codes(self) -> list[str]:
        return list(dict.fromkeys(each.iso_639_3 for each in self.languages if each.iso_639_3))


def detect_languages(text: str, top_level_domain: str, declared: str) -> Detection | None:
    """`declared` holds the language tags that the page claims, joined by commas."""
    cld2 = _cld2()
    if cld2 is None:
        return None
    hints = {
        "hintTopLevelDomain": top_level_domain,
        "hintLanguageHTTPHeaders": re.sub(r"[^A-Za-z,-]", "", declared[:100]),
    }
    try:
        reliable, text_bytes, found = cld2.detect(text, isPlainText=True, **hints)
    except cld2.error:
        reliable, text_bytes, found = cld2.detect(
            _REFUSED.sub(" ", text), isPlainText=True, **hints
        )
    languages = [
        Language(code, _iso_639_3(code), percent / 100, score, name)
        for place, (name, code, percent, score) in enumerate(found)
        if percent >= _MIN_PERCENT and text_bytes >= _MIN_TEXT_BYTES and (code != "un" or not place)
    ]
    return Detection(reliable, text_bytes, languages)


def _iso_639_3(code: str) -> str | None:
    return code if len(code) == 3 else _ISO_639_3.get(code)


@cache
def _cld2() -> ModuleType | None:
    try:
        import pycld2
    except ImportError:
        return None
    module: ModuleType = pycld2
    return module
