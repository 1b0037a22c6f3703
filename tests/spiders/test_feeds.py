"""Crawled text stays text in a CSV feed, and the items themselves are left alone."""

import csv
import json

from tests.spiders.test_spiders import A, Chain, site
from tests.support.webs import crawl

ITEM = {
    "=name": "=HYPERLINK(1)",
    "list": ["@SUM(1)", "b"],
    "cells": "a;+cmd|x\n-2+3",
    "tab": "\t=1+1",
    "number": -5,
    "price": "-1,200.50",
    "prose": 'Two\r\nlines,\t"quoted" \u202b茶',
}


def feeds_of(tmp_path, **settings):
    class Odd(Chain):
        custom_settings = settings

        def parse(self, response):
            yield ITEM

    files = [tmp_path / "items.csv", tmp_path / "items.jsonl"]
    result = crawl(site(), as_=A, dir=tmp_path / "d", spider=Odd, overwrite_output=files)
    with files[0].open(encoding="utf-8", newline="") as file:
        [row] = csv.DictReader(file)
    return row, json.loads(files[1].read_bytes()), result.spider


def test_only_what_a_spreadsheet_would_run_is_escaped(tmp_path):
    row, item, summary = feeds_of(tmp_path)
    assert summary.guarded_cells == 5 and "5 CSV cells" in " ".join(summary.lines())
    assert item == ITEM
    assert row == {
        "'=name": "'=HYPERLINK(1)",
        "list": "'@SUM(1),b",
        "cells": "a;'+cmd|x\n'-2+3",
        "tab": "\\t=1+1",
        "number": "-5",
        "price": ITEM["price"],
        "prose": ITEM["prose"],
    }


def test_scrapys_own_exporter_can_be_asked_for(tmp_path):
    row, _, summary = feeds_of(tmp_path, FEED_EXPORTERS={"csv": "scrapy.exporters.CsvItemExporter"})
    assert row["=name"] == ITEM["=name"] and not summary.guarded_cells
