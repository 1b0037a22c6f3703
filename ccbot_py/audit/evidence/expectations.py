"""What the owner says must be archived, and what must not."""

from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.errors import UsageError
from ccbot_py.settings.model import Settings


class Expectations:
    def __init__(self, settings: Settings) -> None:
        self.expect = [Glob(pattern) for pattern in settings.expect]
        self.forbid = [Glob(pattern) for pattern in settings.forbid]
        self.forbid_text = settings.forbid_text
        if not all(map(str.strip, self.forbid_text)):
            raise UsageError("--forbid-text is empty; give a phrase from the text to keep out")

    def forbidding(self, url: str) -> Glob | None:
        return next((glob for glob in self.forbid if glob.matches(url)), None)

    def expecting(self, url: str) -> Glob | None:
        """--forbid wins, so that `--expect '/*' --forbid '/paid/*'` means what it seems to."""
        matching = (glob for glob in self.expect if glob.matches(url))
        glob = min(matching, key=lambda glob: not glob.is_exact, default=None)
        return glob if glob and not self.forbidding(url) else None
