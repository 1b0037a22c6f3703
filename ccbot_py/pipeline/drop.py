"""`ccbot drop`: delete whole crawls, and say what is lost with them.

It leaves the directory as deleting by hand does, so the next run needs no word of it. The CrawlDb
and the outcomes stay.
"""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from ccbot_py import wording
from ccbot_py.crawldb.lost import find_lost, missing_files
from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.crawldb.store.views import read_store
from ccbot_py.errors import UsageError
from ccbot_py.files import printable
from ccbot_py.pipeline import runs
from ccbot_py.pipeline.plan import Plan
from ccbot_py.pipeline.stages import open_stages
from ccbot_py.release.build import apply_ledger
from ccbot_py.release.crawl_files import CrawlFiles, crawl_files, crawls_with_files
from ccbot_py.release.drafts import drafting
from ccbot_py.release.index.zipnum import indexed_crawls
from ccbot_py.release.inventory import crawls_on_disk, require_storage

EXAMPLES = 5


class Dropped(Struct):
    """What a drop deletes, and what is lost with it."""

    dry_run: bool
    crawls: list[str]
    files: int
    bytes: int
    pages: int  # whose newest content is in these crawls
    examples: list[str]  # of those pages
    outdated: int  # URLs for which an older capture, in another crawl, then passes as the page
    ends_run: bool  # an open one, which counts some of those URLs as done
    unlinked: list[str]  # symbolic links; what they lead to stays
    left: list[str]  # files in the crawls' folders that are not ours

    def lines(self) -> Iterator[str]:
        if not self.crawls:
            yield "There is nothing to drop."
            return
        size = f"{wording.count(self.files, 'file')}, {self.bytes / 1e6:,.1f} MB"
        yield f"{'Would drop' if self.dry_run else 'Dropped'} {', '.join(self.crawls)}: {size}"
        yield f"Pages whose newest content is in no other crawl: {self.pages:,}"
        yield from (f"  such as {url}" for url in self.examples)
        if self.outdated:
            yield f"URLs that fall back on an older capture: {self.outdated:,}"
        if self.pages or self.outdated:
            yield "The next crawl asks for those again, if they are still in its scope."
        if self.ends_run:
            yield "The unfinished run relies on these files, so the next crawl starts a new one."
        for link in self.unlinked:
            yield f"{link} is a link; it goes, and the files that it leads to stay."
        if self.left:
            yield f"Files that are not ours, and stay: {len(self.left):,}"
            yield from (f"  such as {printable(name)}" for name in self.left[:EXAMPLES])


def drop_crawls(directory: Path, named: list[str], keep: int | None, dry_run: bool) -> Dropped:
    """Drop the crawls that are named, or else all before the newest `keep`."""
    root = directory.expanduser().absolute()
    if dry_run:
        with read_store(root) as store:
            return _losses(store, _chosen(store, named, keep), dry_run)
    with open_stages(Plan(root)) as stages:
        store = stages.store
        crawls = _chosen(store, named, keep)
        dropped = _losses(store, crawls, dry_run)
        if dropped.ends_run:
            runs.end(store.manifest)  # resumed, it would count the lost pages as done
            store.directory.commit()
        with drafting(root):
            for crawl in crawls:
                crawl.delete(root)
        apply_ledger(root)
        for crawl in crawls:
            crawl.remove_folders(root)
    return dropped


def _chosen(store: Store, named: list[str], keep: int | None) -> list[CrawlFiles]:
    root = store.directory.root
    require_storage(root)
    indexed = indexed_crawls(root)
    present = sorted({*crawls_with_files(root), *indexed})
    for name in named:
        if name not in present and name not in store.manifest.crawl_ids():
            held = f"it has {', '.join(present) or 'none'}"
            raise UsageError(f"{root} has no crawl {printable(name)}; {held}")
    if keep is None:
        chosen = [each for each in present if each in named]
    else:
        # Only crawls whose data is here count as kept, or the last of it could be deleted.
        kept = crawls_on_disk(root)[-keep:]
        chosen = [each for each in present if len(kept) == keep and each < kept[0]]
    crawls = (crawl_files(root, each) for each in chosen)
    return [each for each in crawls if each.ours or each.links or each.crawl_id in indexed]


def _losses(store: Store, crawls: list[CrawlFiles], dry_run: bool) -> Dropped:
    root, ids = store.directory.root, [crawl.crawl_id for crawl in crawls]
    files = [name for crawl in crawls for name in crawl.ours]
    in_crawls = "list_contains(?::VARCHAR[], split_part(filename, '/', 2))"
    warcs = store.rows(f"SELECT DISTINCT filename FROM {store.outcomes()} WHERE {in_crawls}", ids)
    find_lost(store, [*missing_files(store), *(name for (name,) in warcs)])
    [(pages, examples, outdated)] = store.rows(
        f"""SELECT count(*) FILTER (is_page), min(url, {EXAMPLES}) FILTER (is_page),
                   count(*) FILTER (has_older) FROM lost WHERE {in_crawls}""",
        ids,
    )
    ends_run = False
    if run := store.manifest.open_run:
        done = f"SELECT {schema.key('url')} FROM {store.outcomes([run.id])}"
        relied_on = store.rows(f"FROM lost WHERE {in_crawls} AND key IN ({done}) LIMIT 1", ids)
        ends_run = run.crawl in ids or bool(relied_on)
    return Dropped(
        dry_run=dry_run,
        crawls=ids,
        files=len(files),
        bytes=sum((root / name).lstat().st_size for name in files),
        pages=pages,
        examples=examples or [],
        outdated=outdated,
        ends_run=ends_run,
        unlinked=[link for crawl in crawls for link in crawl.links],
        left=[name for crawl in crawls for name in crawl.others],
    )
