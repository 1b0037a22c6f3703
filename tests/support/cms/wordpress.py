"""WordPress on a MariaDB of its own, which listens on a socket in the site's folder only."""

import getpass
import json
import secrets
import socket
import tempfile
from pathlib import Path

from tests.support.cms.site import HERE, Site
from tests.support.needs import folder, program

THEME = Path("/usr/share/wordpress/wp-content/themes/twentytwentyone")
FEEDS = ("/*feed", "/*atom", "/*rss2", "/*rdf")
CONFIG = """<?php
define('DB_NAME', 'site');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:{socket}');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '{url}');
define('WP_SITEURL', '{url}');
define('WP_DEFAULT_THEME', '{theme}');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""
# WP_HTTP_BLOCK_EXTERNAL still lets it call itself, which a server of one process cannot answer.
NO_REQUESTS = "<?php add_filter('pre_http_request', fn() => new WP_Error('offline'));"


class WordPress(Site):
    """Private posts are in the category `paid`, which pretty URLs show: /paid/rota1/."""

    package = Path("/usr/share/wordpress")
    usual_urls = "pretty"

    @property
    def private_pattern(self):
        return f"{self.under}/paid/*" if self.is_pretty else f"{self.under}/?p=90*"

    @property
    def door_patterns(self):
        return [f"{self.under}/wp-json/", "/*rest_route=", *FEEDS]

    def install(self):
        self.root = self.link_package(self.under, but=("wp-config.php", "wp-content", ".htaccess"))
        content = self.root / "wp-content"
        for name in ("themes", "plugins", "mu-plugins"):
            (content / name).mkdir(parents=True)
        (content / "themes" / THEME.name).symlink_to(folder(THEME))
        (content / "mu-plugins" / "offline.php").write_text(NO_REQUESTS)
        database = self._start_database()
        config = CONFIG.format(socket=database, url=self.url.rstrip("/"), theme=THEME.name)
        (self.root / "wp-config.php").write_text(config)
        self.constants = {"ABSPATH": f"{self.root}/"}
        if self.is_pretty:
            self.rewrites = [(f"{self.under}/.*", f"{self.under}/index.php", {})]
        sitemap = "wp-sitemap.xml" if self.is_pretty else "?sitemap=index"
        self.own_rules = [f"Disallow: {self.under}/wp-admin/", f"Sitemap: {self.url}{sitemap}"]
        links = "/%category%/%postname%/" if self.is_pretty else ""
        self._do("install", socket=database, links=links)
        self.write(*self.public, *self.private)

    def write(self, *articles, html=None, password=""):
        """Publish the articles, with their own text unless `html` is given."""
        posts = [
            {
                "import_id": self._id(article),
                "post_name": article.name,
                "post_title": article.title,
                "post_content": html or "".join(f"<p>{each}</p>\n" for each in article.paragraphs),
                "post_password": password,
                "category": "paid" if article.is_private else "news",
            }
            for article in articles
        ]
        for article, url in zip(articles, self._do("write", posts=posts), strict=True):
            article.url = url

    def empty(self, article):
        self.write(article, html='<div id="app"></div><script src="/app.js"></script>')

    def delete(self, *articles):
        self._do("delete", ids=[self._id(article) for article in articles])

    def guard_private(self):
        self.write(*self.private, password=secrets.token_hex(8))

    def plugin(self, code):
        """Run this PHP on every request from now on."""
        (self.root / "wp-content" / "mu-plugins" / "own.php").write_text(f"<?php {code}")

    def _id(self, article):
        if article.is_private:
            return 9001 + self.private.index(article)
        return 101 + self.public.index(article)

    def _do(self, task, **values):
        order = json.dumps({"task": task, "root": f"{self.root}/", "url": self.url, **values})
        return json.loads(self.php(HERE / "wordpress.php", input=order))

    def _start_database(self):
        data = self.home / "database"
        data.mkdir()
        # A socket's path may have about 100 characters, which pytest's folders can exceed.
        address = self._stack.enter_context(tempfile.TemporaryDirectory()) + "/socket"
        command = [program("mariadbd"), "--no-defaults", f"--datadir={data}", f"--socket={address}"]
        command += ["--skip-networking", "--skip-grant-tables", f"--user={getpass.getuser()}"]
        command += ["--skip-innodb", "--default-storage-engine=MyISAM"]  # starts much faster
        command += ["--query-cache-type=1", "--query-cache-size=8M", "--use-stat-tables=never"]
        self.start(command, socket.AF_UNIX, address)
        return address
