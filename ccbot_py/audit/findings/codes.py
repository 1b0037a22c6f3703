"""The one table of finding codes, with their severities and fixes.

An error loses pages that the owner evidently wants crawled. docs/findings.md explains each case.
"""

from ccbot_py.audit.findings.findings import Code, FindingTable

CODES = FindingTable(
    {
        # What the owner asked for.
        "expected-missing": Code(
            "An expected page is not archived with text",
            "error",
            "Run `ccbot explain URL` for the cause, or correct the --expect pattern.",
        ),
        "forbidden-archived": Code(
            "Forbidden content can be archived",
            "error",
            "Disallow the path for CCBot in robots.txt, or leave the content out of the HTML "
            "that visitors get before they sign in.",
        ),
        "forbidden-copy": Code(
            "Forbidden text may be archived under another URL",
            "warning",
            "Disallow this URL too, or put only summaries in it. Prove it with --forbid-text.",
        ),
        "page-lost": Code(
            "A page has been lost since the baseline",
            "error",
            "Run `ccbot explain URL` for the cause. If you mean it, save a new baseline.",
            {"deleted": "warning"},
        ),
        "unproven": Code(
            "What you asked for could not be tested",
            "warning",
            "Disallow the URL, or check it by other means and add --ignore unproven:PATH.",
        ),
        "opt-out-ignored": Code(
            "This opt-out does not keep the crawler out",
            "warning",
            "To stay out of Common Crawl, put `User-agent: CCBot` and `Disallow: /` in the "
            "/robots.txt of the host.",
        ),
        # Getting in.
        "robots-disallow": Code(
            "robots.txt keeps the crawler out",
            "error",
            "Remove that line, or add an Allow line for these pages to its group. "
            "If you mean it, say so with --forbid.",
            {"deliberate": "info"},
        ),
        "robots-unavailable": Code(
            "robots.txt cannot be fetched",
            "error",
            "Make /robots.txt answer 200, or 404 if you have no rules, and exempt it from "
            "rate limits and challenges.",
        ),
        "robots-warning": Code(
            "robots.txt may not mean what you intend",
            "warning",
            "Correct the line, then try the file with `ccbot robots FILE URL`.",
        ),
        "crawl-delay": Code(
            "Crawl-delay holds the crawler back",
            "error",
            "Lower Crawl-delay to 30 seconds or less, or remove it.",
            {"risky": "warning", "accepted": "info"},
        ),
        "blocked": Code(
            "The crawler is turned away",
            "error",
            "Remove CCBot from the user agents that your server, CDN or firewall refuses.",
            {"unexplained": "warning", "deliberate": "info"},
        ),
        "host-abandoned": Code(
            "The crawler gives up on the host",
            "error",
            "Fix the failing URLs, answer 404 or 410 for them, or disallow them in robots.txt.",
            {"strict-count": "warning"},
        ),
        "fetch-failed": Code(
            "A page fails to load",
            "error",
            "Look for these requests in the server's error log.",
            {"minor": "warning"},
        ),
        "tls-invalid": Code(
            "No secure connection can be made",
            "warning",
            "Install a current certificate for this name, with its whole chain. "
            "To check the pages anyway, add --insecure.",
        ),
        # Redirects.
        "cookie-gate": Code(
            "Pages need a cookie",
            "error",
            "Serve the page to visitors without cookies, and ask for consent on the page itself.",
            {"private": "info"},
        ),
        "redirect-loop": Code(
            "Redirects go round in a loop",
            "error",
            "Remove one of the rules that undo each other, such as one that adds a final slash "
            "and one that strips it.",
        ),
        "redirect-limit": Code(
            "Too many redirects in a row",
            "error",
            "Redirect straight to the final URL, and link to that URL.",
        ),
        "redirect-away": Code(
            "The start page redirects out of the site",
            "warning",
            "Check the address that it leads to. For a dev server, build or app, give that "
            "address to --as.",
        ),
        # What is saved.
        "js-shell": Code(
            "The page is empty without JavaScript",
            "error",
            "Put the content in the HTML: render on the server, or prerender at build time.",
        ),
        "js-content": Code(
            "Text that only a browser gets",
            "error",
            "Put the content in the HTML: render on the server, or prerender at build time.",
            {"part": "warning"},
        ),
        "js-links": Code(
            "Only script-made links lead to the page",
            "warning",
            "Put a plain <a href> to it in the HTML, or list it in an announced sitemap.",
        ),
        "embedded-content": Code(
            "The content is embedded, not in the page",
            "warning",
            "Put the text, or a summary of it, in the page's own HTML.",
        ),
        "garbled-text": Code(
            "The page is read in the wrong encoding",
            "warning",
            'Save the page as UTF-8, and say so in <meta charset="utf-8"> and in Content-Type.',
        ),
        "soft-404": Code(
            "An error page answers 200",
            "warning",
            "Answer 404 or 410 for pages that do not exist, and correct the links to them.",
            {"unlinked": "info"},
        ),
        "truncated": Code(
            "Only the start of the page is saved",
            "warning",
            "Split the page, or move inline data, images and scripts to files of their own.",
        ),
        "paywall-leak": Code(
            "Paywalled text is in the HTML",
            "warning",
            "Send the paid text only to subscribers, or disallow these pages for CCBot. "
            "Prove it with --forbid-text.",
        ),
        "noindex-archived": Code(
            "noindex does not keep a page out",
            "warning",
            "To keep the page out of Common Crawl, disallow it in robots.txt.",
            {"utility": "info"},
        ),
        "duplicate": Code(
            "Several URLs serve the same page",
            "info",
            'Redirect the copies to one URL, or name it in <link rel="canonical">.',
        ),
        # Being found.
        "wrong-origin": Code(
            "The site was built for another address",
            "error",
            "Set the generator's base URL (baseURL, site, url or site_url) to the production "
            "address, and build again. If that other address is the right one, give it to --as.",
            {"harmless": "warning"},
        ),
        "url-filtered": Code(
            "A page's URL looks like a file's",
            "warning",
            "Give the page a URL that ends in a slash or in .html, and link to that.",
            {"wanted": "error"},
        ),
        "link-rewritten": Code(
            "CCBot requests another URL than the link's",
            "warning",
            "Rename the parameter, or use a path without a double slash.",
        ),
        "broken-link": Code(
            "A link leads nowhere",
            "warning",
            "Correct or remove the link, or redirect the URL to the page that replaced it.",
            {"wanted": "error", "unseen": "info"},
        ),
        "nofollow-only": Code(
            "Only nofollow links lead to the page",
            "warning",
            "Remove nofollow from a link to the page, or list it in a sitemap.",
            {"whole-site": "error", "utility": "info"},
        ),
        "not-reached": Code(
            "No link or sitemap leads to the page",
            "warning",
            "Link to the page with a plain <a href>, or list it in an announced sitemap.",
            {"stray": "info"},
        ),
        "deep-page": Code(
            "The page is many clicks from the start",
            "info",
            "Link to it from a page nearer the top, or list it in a sitemap.",
        ),
        "trap": Code(
            "URLs multiply without end",
            "warning",
            "Disallow the pattern in robots.txt, or mark the links that extend it nofollow.",
        ),
        "sitemap-error": Code(
            "A sitemap has a fault",
            "warning",
            "Regenerate the sitemap, or correct the Sitemap line in robots.txt.",
        ),
        "sitemap-unannounced": Code(
            "robots.txt does not name the sitemap",
            "warning",
            "Add a Sitemap line with its full URL to robots.txt.",
            {"all-linked": "info"},
        ),
        # Context.
        "other-crawlers": Code(
            "What robots.txt says to other AI crawlers",
            "info",
            "Nothing, unless you want otherwise: each crawler follows its own group.",
        ),
        "unchecked": Code(
            "Not covered by this check",
            "info",
            "Check it separately.",
        ),
        "sampled": Code(
            "Query variants were sampled",
            "info",
            "To fetch them all, check with --set sample_variants=false.",
        ),
        "domain-rank": Code(
            "The domain's harmonic rank",
            "info",
            "Links from well-connected sites raise it, and with it the number of pages taken.",
        ),
    }
)

finding = CODES.finding


def fix_for(code: str, agent: str) -> str:
    """For a fix that names the crawler: under --agent, a rule for CCBot would mend nothing."""
    return CODES[code].fix.replace("CCBot", agent)
