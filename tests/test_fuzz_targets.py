"""Keeps the targets of scripts/fuzz working, on their examples and on cut copies of them."""

import pytest

from tests.support.fuzz import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_target(name):
    check, examples = TARGETS[name]
    for example in examples:
        for length in range(len(example), -1, -3):
            check(example[:length])
