import os

import pytest
from hypothesis import settings

# The same examples on every machine, and no judging by the clock.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# A developer's own settings must not reach the crawls under test.
for name in [name for name in os.environ if name.startswith("CCBOT_")]:
    del os.environ[name]


@pytest.fixture(scope="module")
def browser():
    from tests.support.browser import launched  # only the tests of pages need Playwright

    with launched() as running:
        yield running
