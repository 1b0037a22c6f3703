"""MediaWiki on SQLite, with the settings that its installer writes."""

import json
import secrets
from pathlib import Path

from tests.support.cms.site import HERE, Article, Site

SETTINGS = """
$wgArticlePath = '{article_path}';
$wgExtraNamespaces = [3000 => 'Staff', 3001 => 'Staff_talk'];
$wgCacheDirectory = '{home}/cache';
$wgUploadDirectory = '{home}/images';
$wgPingback = $wgEnableEmail = $wgUseInstantCommons = false;
$wgJobRunRate = 0;
"""


class MediaWiki(Site):
    """Private pages are in the namespace Staff. Pretty URLs are /wiki/Name, beside /index.php."""

    package = Path("/usr/share/mediawiki")
    usual_urls = "pretty"

    @property
    def private_pattern(self):
        return self._path("Staff:*")

    @property
    def door_patterns(self):
        scripts = [f"{self.under}/{name}" for name in ("api.php", "rest.php", "index.php/")]
        queries = [f"{self.under}/index.php?"] if self.is_pretty else ["/*&", "/*?action="]
        spellings = [self._path("") + "*%3A", f"{self.under}/?*="]
        return [*scripts, *queries, self._path("Special:"), *spellings]

    def install(self):
        self.link_package(self.under, but=("LocalSettings.php",))
        self.settings = self.home / "LocalSettings.php"
        self.php(
            self.package / "maintenance" / "install.php",
            *("--dbtype=sqlite", f"--dbpath={self.home}/database", f"--confpath={self.home}"),
            *(f"--server={self.origin}", f"--scriptpath={self.under}", "--skins=Vector"),
            *(f"--pass={secrets.token_hex()}", "Harbour Wiki", "Editor"),
        )
        self.configure(SETTINGS.format(article_path=self._path("$1"), home=self.home))
        self.constants = {"MW_CONFIG_FILE": str(self.settings)}
        if self.is_pretty:
            self.rewrites = [("/wiki/.*", f"{self.under}/index.php", {})]
        articles = [*self.public, *self.private]
        contents = "".join(f"* [[{self._title(article)}]]\n" for article in articles)
        welcome = "These pages tell who looks after what in the harbour, and when they do it."
        self._save(self._texts(articles) | {"Main Page": f"{welcome}\n{contents}"})
        for article in articles:
            article.url = self.origin + self._path(self._title(article))

    def configure(self, code):
        """Add PHP to LocalSettings.php."""
        with self.settings.open("a") as file:
            file.write(code + "\n")

    def write(self, *articles, text=None):
        """Save the articles, with their own text unless another is given."""
        self._save(self._texts(articles, text))

    def write_footer_pages(self):
        """Every page links to these three, and the installer does not make them."""
        names = ("About", "Privacy policy", "General disclaimer")
        self._save({f"Project:{name}": Article(name, False).paragraphs[0] for name in names})

    def move(self, old, new):
        """As if the page `new` had been moved there, which leaves a redirect."""
        self._save({old: f"#REDIRECT [[{new}]]"})

    def empty(self, article):
        self.write(article, text="")

    def delete(self, *articles):
        self._save(dict.fromkeys(map(self._title, articles)))

    def guard_private(self):
        """MediaWiki guards the whole wiki, less a list of open pages."""
        titles = json.dumps(["Main Page", *map(self._title, self.public)])
        self.configure(f"$wgGroupPermissions['*']['read'] = false; $wgWhitelistRead = {titles};")

    def _path(self, title):
        return f"/wiki/{title}" if self.is_pretty else f"{self.under}/index.php?title={title}"

    def _title(self, article):
        return f"Staff:{article.title}" if article.is_private else article.title

    def _texts(self, articles, text=None):
        return {
            self._title(article): "\n\n".join(article.paragraphs) if text is None else text
            for article in articles
        }

    def _save(self, texts):
        self.php(HERE / "mediawiki.php", "--conf", self.settings, input=json.dumps(texts))
