"""What the owner says must be archived, and what must not."""

from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.errors import UsageError
from ccbot_py.settings.model import Settings


class Expectations:
    def __init__(self, settings: Settings) -> None:
        # An exact pattern asks for more than one with a star, so it is tried first.
        self.expect = sorted(map(Glob, settings.expect), key=lambda glob: not glob.is_exact)
        self.forbid = [Glob(pattern) for pattern in settings.forbid]
        self.forbid_text = settings.forbid_text
        if not all(map(str.strip, self.forbid_text)):
            raise UsageError("--forbid-text is empty; give a phrase from the text to keep out")

    def forbidding(self, url: str) -> Glob | None:
        for glob in self.forbid:
            if glob.matches(url):
                return glob
        return None

    def expecting(self, url: str) -> Glob | None:
        """--forbid wins, so that `--expect '/*' --forbid '/paid/*'` means what it seems to."""
        for glob in self.expect:
            if glob.matches(url):
                return None if self.forbidding(url) else glob
        return None
