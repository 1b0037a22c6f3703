"""What the generated pages say. The words mean nothing, but they repeat as on the real web.

A site's pages share its footer. A page keeps most of its words when it changes, and so does a copy
of it. The pages of a trap are short and nearly alike, and spam repeats a few words.
"""

import hashlib
from functools import lru_cache

_WORDS = """
acorn amber anchor apple arch arrow attic autumn badge baker bamboo banner barley barn basin basket
beach beacon bean bell bench berry birch blade blanket boat border bottle branch bread brick bridge
brook broom bucket butter cabin cable camel candle canoe canyon carpet castle cedar cellar chain
chalk cherry circle clay cliff clock cloud clover coast comet copper coral cotton crane creek crown
daisy dawn delta desert dial dune eagle earth echo elder ember engine fable falcon feather fence
fern ferry field flag flame flint flute forest forge fossil fountain fox frost garden gate ginger
glacier glass globe goat grain granite grape grove hammer harbour harp harvest hazel hedge heron
hill honey horizon horse iris iron island ivory jacket jade journey juniper kelp kettle kite ladder
lagoon lake lantern larch leaf lemon letter lily linen lion loom magnet maple marble market marsh
meadow melon mill mirror moon moss mountain museum needle nest night oak oasis ocean olive onion
orchard otter owl paddle palace paper pearl pebble pepper piano pillar pine planet plum pond poppy
prairie quarry quartz quill rabbit radio rain raven reed ribbon ridge river road robin rocket rope
rose saddle sail salt sand school seed shadow shell shore silk silver sky slate snow spark sparrow
spice spring spruce square stable star station stone storm straw stream sugar summer swan table
temple thistle thread thunder tide tiger timber torch tower trail tulip tunnel valley velvet
village vine violin wagon walnut water wave weaver whale wheat wheel willow wind window winter wolf
wool yard yarn zinc
""".split()  # noqa: SIM905

# Anchors that say nothing of where they lead.
VAGUE_ANCHORS = ("next", "previous", "more", "earlier")


def words(count: int, *key: int | str) -> list[str]:
    return [_WORDS[byte] for byte in hashlib.shake_128(repr(key).encode()).digest(count)]


@lru_cache(1 << 16)  # each link to a page repeats it
def title(*page: int | str) -> str:
    return " ".join(words(3, "title", *page))


def article(changed: int, *page: int | str) -> list[str]:
    return words(52, "body", *page) + words(8, "news", changed, *page)


def retouched(text: list[str], *copy: int | str) -> list[str]:
    """With a few words of its own at the end, as a version for printing would have."""
    return text + words(3, "copy", *copy)


def stuffed(changed: int, *page: int | str) -> list[str]:
    keywords = words(4, "keywords", *page)
    text = article(changed, *page)
    return [keywords[len(word) % 4] if place % 4 else word for place, word in enumerate(text)]


def filler(step: int, *site: int | str) -> list[str]:
    return words(12, "filler", *site) + words(2, "step", step, *site)


def footer(*site: int | str) -> list[str]:
    return words(8, "footer", *site)
