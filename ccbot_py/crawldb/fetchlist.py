"""The fetch list on disk: what generate chose, in the order in which the fetcher takes it up."""

import numpy as np

from ccbot_py.crawldb.generate import CHOSEN, SLICE_ROWS, Selection
from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.manifest import FetchList, Run
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.frontier.supply import KeySet
from ccbot_py.outcomes import FetchItem


def write_fetch_list(store: Store, run: Run, selection: Selection) -> None:
    """The caller commits."""
    kept = [(each, each.cut == CHOSEN) for each in selection.candidates]
    kept = [(each, chosen) for each, chosen in kept if chosen.any()]
    store.manifest.fetch_list = fetch_list = FetchList([])
    if not kept:
        return
    # Every host's best URL, then every host's second: a part of the list keeps all hosts busy.
    order = np.lexsort(
        (
            np.concatenate([-each.value[chosen] for each, chosen in kept]),
            np.concatenate([each.turn[chosen] for each, chosen in kept]),
        )
    )
    positions = np.empty(len(order), dtype=np.int32)
    positions[order] = np.arange(len(order), dtype=np.int32)
    del order
    for each, chosen in kept:
        rows = each.row[chosen]
        own, positions = positions[: len(rows)], positions[len(rows) :]
        most = store.rows_at_once(store.crawldb(each.part), SLICE_ROWS)
        for start in range(0, each.part.rows, most):
            inside = (rows >= start) & (rows < start + most)
            if not inside.any():
                continue
            store.db.register("chosen", {"row": rows[inside], "position": own[inside]})
            select = f"""
                SELECT position, url, {schema.features(run.started)},
                       hops, server, server_time, content_time
                FROM {store.crawldb(each.part)} JOIN chosen ON row = file_row_number
                WHERE file_row_number >= {start} AND file_row_number < {start + most}
                ORDER BY position"""
            fetch_list.parts.append(store.write("fetchlist", select, group_rows=20_000))
            store.db.unregister("chosen")


def read_fetch_list(store: Store, start: int, limit: int) -> list[FetchItem]:
    fetch_list = store.manifest.fetch_list
    if not fetch_list or start >= fetch_list.size:
        return []
    rows = store.rows(f"""
        SELECT * EXCLUDE (position) FROM {store.table(fetch_list.parts, {})}
        WHERE position >= {start} AND position < {start + limit} ORDER BY position""")
    return [FetchItem(*row) for row in rows]


def key_set(store: Store, table: str, condition: str = "true") -> KeySet:
    keys = store.columns(f"SELECT key FROM {table} WHERE {condition}")["key"]
    return KeySet(np.sort(np.asarray(keys, dtype=np.uint64)).data)
