"""DokuWiki, whose pages are plain files."""

import json
import shutil
from pathlib import Path

from tests.support.cms.site import Site

SETTINGS = """<?php
$conf['title'] = 'Harbour Wiki';
$conf['savedir'] = '{home}/data';
$conf['basedir'] = '{under}/';
$conf['userewrite'] = {rewrite};
$conf['useacl'] = 1;
$conf['updatecheck'] = $conf['dnslookups'] = 0;
$conf['indexdelay'] = 0;  // or every page says noindex for its first five days
"""
FOLDERS = "attic cache index locks log media media_attic media_meta meta pages tmp"
SAVE = """
define('DOKU_CONF', $argv[1]);
define('DOKU_INC', '/usr/share/dokuwiki/');
define('NOSESSION', true);
require DOKU_INC . 'inc/init.php';
foreach (json_decode(stream_get_contents(STDIN), true) as $id => $text) {
    saveWikiText($id, $text, 'Update');
}
"""


class DokuWiki(Site):
    """Private pages are in the namespace staff. As installed, URLs are /doku.php?id=name."""

    package = Path("/usr/share/dokuwiki")
    usual_urls = "plain"

    @property
    def private_pattern(self):
        return self._path("staff:*")

    @property
    def door_patterns(self):
        script = [f"{self.under}/doku.php"] if self.is_pretty else []
        return [*script, f"{self.under}/feed.php", f"{self.under}/_export/", "/*do=", "/*%3A"]

    def install(self):
        root = self.link_package(self.under, but=("index.php", "install.php", ".htaccess"))
        # Its own index.php takes over the routing when it sees PHP's built-in server.
        start = "require 'doku.php';" if self.is_pretty else "header('Location: doku.php');"
        (root / "index.php").write_text(f"<?php {start}")
        for name in FOLDERS.split():
            (self.home / "data" / name).mkdir(parents=True)
        self.conf = self.home / "conf"
        self.conf.mkdir()
        for name in ("plugins.php", "plugins.required.php"):
            shutil.copy(f"/etc/dokuwiki/{name}", self.conf)
        settings = SETTINGS.format(home=self.home, under=self.under, rewrite=int(self.is_pretty))
        (self.conf / "local.php").write_text(settings)
        (self.conf / "users.auth.php").touch()
        self.permit("* @ALL 1")
        self.constants = {"DOKU_CONF": f"{self.conf}/"}
        if self.is_pretty:
            script = f"{self.under}/doku.php"
            self.rewrites = [
                (f"{self.under}/_export/([^/]+)/(.*)", script, {"do": "export_$1", "id": "$2"}),
                (f"{self.under}/(.*)", script, {"id": "$1"}),
            ]
        articles = [*self.public, *self.private]
        contents = "".join(f"  * [[{self._id(article)}]]\n" for article in articles)
        welcome = "These pages tell who looks after what in the harbour, and when they do it."
        self.write(*articles)
        self._save({"start": f"====== Harbour ======\n{welcome}\n{contents}"})
        for article in articles:
            article.url = self.origin + self._path(self._id(article))

    def configure(self, code):
        """Add PHP to local.php."""
        with (self.conf / "local.php").open("a") as file:
            file.write(code + "\n")

    def permit(self, *rules):
        """Replace the access control list. A rule is a page, a group and a level (1 reads)."""
        (self.conf / "acl.auth.php").write_text("\n".join(rules) + "\n")
        self._forget_feeds()

    def write(self, *articles, text=None):
        """Save the articles, with their own text unless another is given."""
        texts = {}
        for article in articles:
            body = "\n\n".join(article.paragraphs) if text is None else text
            texts[self._id(article)] = f"====== {article.title} ======\n{body}\n"
        self._save(texts)

    def empty(self, article):
        self.write(article, text="")

    def delete(self, *articles):
        self._save(dict.fromkeys(map(self._id, articles), ""))

    def guard_private(self):
        self.permit("* @ALL 1", "staff:* @ALL 0")

    def _path(self, id):
        return f"{self.under}/{id}" if self.is_pretty else f"{self.under}/doku.php?id={id}"

    def _id(self, article):
        return f"staff:{article.name}" if article.is_private else article.name

    def _save(self, texts):
        self.php("-r", SAVE, f"{self.conf}/", input=json.dumps(texts))
        self._forget_feeds()

    def _forget_feeds(self):
        """They would be five minutes behind."""
        for file in self.home.glob("data/cache/*/*.feed"):
            file.unlink()
