"""Numbers as people say them."""

_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60))


def count(number: int, noun: str) -> str:
    ending = "es" if noun.endswith("ss") else "s"
    return f"{number:,} {noun}{'' if number == 1 else ending}"


def duration(seconds: float) -> str:
    for unit, size in _UNITS:
        if seconds >= 1.5 * size:
            amount = seconds / size
            decimals = 1 if amount < 10 and unit != "minutes" else 0
            return f"{round(amount, decimals):g} {unit}"
    return count(round(seconds), "second")


def shorten(text: str, length: int = 200) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
