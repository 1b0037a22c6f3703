"""Tell a heading that nobody has written under yet from one that a script will fill."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from ccbot_py.page.signals import furniture

# Where frameworks put their page. The names are their defaults.
_MOUNT_IDS = (
    "root app __next __nuxt __docusaurus ___gatsby svelte q-app react-root app-root swagger-ui"
)
_BY_ID = ", ".join(f"#{name}" for name in _MOUNT_IDS.split())
MOUNTS = f"app-root, [id]:is({_BY_ID})"
# These frameworks take over the whole page, and need no mount point.
_APP_SCRIPTS = "script[src*='/_next/'], link[href*='/_app/immutable/'], link[rel=modulepreload]"


def is_stub(root: LexborNode, main: LexborNode) -> bool:
    """Whether `main` ends with its heading, in a page that no framework draws."""
    heading = main.css_first("h1")
    if heading is None:
        return False
    # A theme's own scripts may stand in <main>, but not next to the heading.
    if not all(map(_is_trimming, _following(heading))):
        return False
    wrapper = heading.parent
    while wrapper is not None and wrapper.mem_id != main.mem_id:
        if not all(node.tag == "script" or _is_trimming(node) for node in _following(wrapper)):
            return False
        wrapper = wrapper.parent
    return root.css_first(f"{MOUNTS}, {_APP_SCRIPTS}") is None


def _following(node: LexborNode) -> Iterator[LexborNode]:
    sibling = node.next
    while sibling is not None:
        yield sibling
        sibling = sibling.next


def _is_trimming(node: LexborNode) -> bool:
    """Frameworks leave a comment where a component is to come, so a comment is none."""
    if node.is_text_node:
        return not node.text().strip()
    if not node.is_element_node:
        return False
    return "clear" in (node.attributes.get("class") or "") or furniture.looks_like_furniture(node)
