import pytest

from ccbot_py.robots.access import Meaning, meaning_of

ELSEWHERE = "https://www.example.com/robots.txt"


@pytest.mark.parametrize(
    ("response", "meaning", "bars_site"),
    [
        ((200,), Meaning.RULES, False),
        ((200, "length"), Meaning.RULES, False),
        ((200, "time"), Meaning.CUT_SHORT, True),
        ((200, "disconnect"), Meaning.CUT_SHORT, True),
        ((204,), Meaning.NO_RULES, False),
        ((301, None, ELSEWHERE, 4), Meaning.REDIRECT, False),
        ((301, None, ELSEWHERE, 5), Meaning.NO_RULES, False),
        ((301,), Meaning.NO_RULES, False),
        ((300, None, ELSEWHERE), Meaning.NO_RULES, False),
        ((403,), Meaning.NO_RULES, False),
        ((404, "disconnect"), Meaning.NO_RULES, False),
        ((429,), Meaning.OVERLOADED, True),
        ((500,), Meaning.OVERLOADED, True),
        ((None,), Meaning.UNREACHABLE, True),
    ],
)
def test_the_meaning_of_a_response(response, meaning, bars_site):
    assert meaning_of(*response) is meaning
    assert meaning.bars_site is bars_site
