"""Find the browser that is installed. None is ever downloaded."""

import os
import shutil
from importlib.util import find_spec

from ccbot_py.errors import UsageError

_NAMES = (
    *("google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome"),
    *("microsoft-edge", "msedge"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    *(
        rf"%{folder}%\{program}"
        for folder in ("ProgramFiles", "ProgramFiles(x86)", "LocalAppData")
        for program in (
            r"Google\Chrome\Application\chrome.exe",
            r"Microsoft\Edge\Application\msedge.exe",
        )
    ),
)


def find_browser(setting: str) -> str:
    if not find_spec("playwright"):
        raise UsageError('--render needs Playwright; in the clone, run: pip install ".[render]"')
    names = [os.path.expanduser(setting)] if setting else map(os.path.expandvars, _NAMES)
    for name in names:
        if path := shutil.which(name):
            return path
    if setting:
        raise UsageError(
            f"setting browser: {setting} is no program; install Chrome, Chromium or Edge and "
            "give its path"
        )
    raise UsageError(
        "--render needs a browser: install Chrome, Chromium or Edge, or add --set browser=PATH"
    )
