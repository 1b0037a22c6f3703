"""Rows with very many links: a shop with a huge menu, and hosts with full sitemaps."""

import shutil

from benchmarks.measure import measure, row, table
from tests.support.cli import CCBOT
from tests.support.nginx import free_port, nginx

MENU_PAGES, MENU_LINKS = 20_000, 2_000
HOSTS, SITEMAP_URLS = 400, 50_000


def _crawl(home, name, servers, port, *options):
    shutil.rmtree(home / "ccbot-data", ignore_errors=True)
    with nginx(home / "nginx", servers, port):
        cost = measure([*CCBOT, "crawl", "--only-warc", *options], home)
    table("Crawl", "Wall s", "CPU s", "Peak MB")
    row(name, f"{cost.wall:.0f}", f"{cost.cpu:.0f}", f"{cost.megabytes:.0f}")


def menus(home, runs):
    port, links = free_port(), (f"<a href=/shop/item-{n}.html>.</a>" for n in range(MENU_LINKS))
    (home / "page.html").write_text("".join(links), encoding="utf-8")
    seeds = (f"http://127.0.0.1:{port}/shop/item-{n}.html\n" for n in range(MENU_PAGES))
    (home / "seeds.txt").write_text("".join(seeds), encoding="utf-8")
    server = f"""server {{ listen 127.0.0.1:{port}; root {home}; keepalive_requests 100000;
                           location /shop {{ try_files /page.html =404; }} }}"""
    name = f"{MENU_PAGES:,} pages with a menu of {MENU_LINKS:,} links"
    _crawl(home, name, server, port, "--seeds", "seeds.txt")


def sitemaps(home, runs):
    """Each host's sitemap is one file, into which nginx puts the host's name."""
    port = free_port()
    entries = (f"<url><loc>http://HOST/items/{n}.html</loc></url>" for n in range(SITEMAP_URLS))
    (home / "map.xml").write_text(f"<urlset>{''.join(entries)}</urlset>", encoding="utf-8")
    seeds = (f"http://h{n}.localhost:{port}/\n" for n in range(HOSTS))
    (home / "seeds.txt").write_text("".join(seeds), encoding="utf-8")
    server = f"""server {{ listen 127.0.0.1:{port} backlog=4096; root {home};
        location / {{ return 200 $host$uri; }}
        location = /robots.txt {{ return 200 'Sitemap: /map.xml'; }}
        location = /map.xml {{ sub_filter HOST $http_host; sub_filter_once off;
                               sub_filter_types text/xml; }} }}"""
    name = f"{HOSTS} hosts with {SITEMAP_URLS:,} sitemap URLs each, 10 pages a host"
    _crawl(home, name, server, port, "--seeds", "seeds.txt", "--max-pages-per-host", 10)
