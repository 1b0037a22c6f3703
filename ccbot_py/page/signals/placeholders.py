"""Lines that a page shows only until a script has run."""

import re

_MAX_LENGTH = 100  # characters; a request to turn JavaScript on may have twice as many

# These may go on to say what is coming: "Loading prices".
_LOADING = "loading|fetching|initiali[sz]ing|chargement|cargando|carregando|caricamento|загрузка"
# These stand alone, or trail off in dots.
_LOADING_ALONE = (
    "laden|lade|lädt|wird geladen|bezig met laden|laddar|laster|indlæser|ladataan|ładowanie"
    "|načítání|načítám|betöltés|se încarcă|yükleniyor|завантаження|φόρτωση|memuat|đang tải"
    "|جار.? التحميل|در حال بارگذاری|טוען|लोड हो रहा है|กำลังโหลด"
)
_PLEASE_WAIT = (
    r"please wait|one moment|just a (?:moment|sec\w*)|bitte warten|veuillez patienter"
    "|espere,? por favor|por favor,? (?:espere|aguarde)|подождите"
)
_STARTS = re.compile(
    rf"\W*+(?:(?:{_LOADING})\b(?: \S+){{1,3}}(?<![.!?])"
    rf"|(?:{_LOADING}|{_LOADING_ALONE})(?:\W*|\W.{{0,60}}(?:…|\.\.\.))"
    rf"|(?:{_PLEASE_WAIT})\b.*)"
)
_ENDINGS = (
    *("is loading", "wird geladen", "werden geladen", "please wait", "just a moment"),
    *("bitte warten", "veuillez patienter", "読み込み中", "読み込み中です", "加载中", "載入中"),
    *("로딩 중", "로딩중", "불러오는 중", "请稍候", "お待ちください"),
)
_ASKS_FOR_JAVASCRIPT = re.compile(
    r"(?:enable|turn on|activate|requires?|needs?|work(?: properly)? without) javascript"
    r"|javascript (?:is required|is disabled|must be enabled|enabled)"
    r"|aktivier|activer|activez|habilit[ae]|abilita|включите|有効に|启用"
)


def is_placeholder(line: str) -> bool:
    if len(line) > 2 * _MAX_LENGTH:
        return False
    line = line.lower()
    if "javascript" in line and _ASKS_FOR_JAVASCRIPT.search(line):
        return True
    if len(line) > _MAX_LENGTH:
        return False
    if line.rstrip(" .…!。").endswith(_ENDINGS) or line.startswith("正在加载"):
        return True
    return _STARTS.fullmatch(line) is not None
