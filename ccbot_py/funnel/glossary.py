"""What the funnel's words mean, as the pages explain them."""

CRAWL = {"crawl": "Named after its year and week: CC-MAIN-2026-11 ran in March"}

STATUSES = {
    "success": "HTTP 200; only these pages are released",
    "notmodified": "HTTP 304: the crawler's copy is still good",
    "redirect": "The server named another URL",
    "failed": "404, 429, 5xx, another error, or no response",
    "denied": "Refused by robots.txt, or HTTP 401 or 403",
    "skipped": "Never requested: the host was given up, or time ran out",
}

METRICS = {
    "fetch list": "The URLs that the generator chose",
    "fetch total": "Those, and the targets of their redirects",
    "pages released": "The successes that were written to the archive",
}

STATES = {
    "unfetched": "Known, and not yet fetched: the frontier",
    "fetched": "Its last fetch brought a page",
    "notmodified": "Its last fetch found no change",
    "redir_perm": "It redirects for good",
    "redir_temp": "It redirects for now",
    "gone": "Missing, refused, or failed too often",
    "duplicate": "Another URL has the same content",
    "orphan": "Nothing links to it any more",
}
