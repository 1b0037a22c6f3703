"""Run each lesson's commands as written, and look for its claims in the tables that they print.

COURSE_SEEDS="21 22 23" takes the lessons on those webs in place of their own.
"""

import ast
import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from ccbot_py import simulate
from tests.support.cli import ccbot

ROOT = Path(__file__).parents[2]
COURSE = ROOT / "docs/course"
ANSWERS = COURSE / "answers"
LESSONS = sorted(path.name for path in COURSE.glob("[0-9]*.md"))


@pytest.fixture(params=os.environ.get("COURSE_SEEDS", "").split() or [None])
def seed(request):
    return request.param


def take(name, folder, seed=None):
    """What each of the lesson's commands prints, as it is asked for."""
    text = (COURSE / name).read_text(encoding="utf-8")
    for file, code in re.findall(r"Save it as `(.*?)`:\n\n```python\n(.*?)```", text, re.S):
        (folder / file).write_text(code, encoding="utf-8")
    for command in re.findall(r"```sh\nccbot (.*)\n```", text):
        if seed:
            command = re.sub(r" --seed \d+", "", command) + f" --seed {seed}"
        output = ccbot(*shlex.split(command), cwd=folder, timeout=300).stdout
        for picture in re.findall(r"\(pictures/(.*?)\)", text):
            assert (COURSE / "pictures" / picture).exists()
            assert list(folder.glob(f"*/stats/{picture}"))
        yield output


def follow(name, folder):
    """For a lesson without a simulated picture: what each block's last command prints. It must
    print the code that is quoted in the result below it."""
    text, outputs = (COURSE / name).read_text(encoding="utf-8"), []
    for file in COURSE.glob("*.py"):
        shutil.copy(file, folder)
    for block, result in re.findall(r"```sh\n(.*?)```\n\n\*\*Result\.\*\* (.*?)\n", text, re.S):
        for program, *words in map(shlex.split, block.splitlines()):
            words = [sys.executable if word == "python" else word for word in words]
            if program == "ccbot":
                done = ccbot(*words, cwd=folder, status=None, timeout=300)
            else:
                command = [sys.executable, *words]
                done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
        assert all(quoted in done.stdout for quoted in re.findall("`(.*?)`", result)), done
        outputs.append(done.stdout)
    assert len(outputs) == text.count("```sh")
    return outputs


def table(output, title):
    """The printed numbers, by row and column."""
    lines = output[output.index(title) :].partition("\n\n")[0].splitlines()
    header, *rows = (re.split(r"\s{2,}", line) for line in lines[1:])
    return {
        row[0]: {
            column: float(cell.strip("%").replace(",", ""))
            for column, cell in zip(header[::-1], row[:0:-1], strict=False)
        }
        for row in rows
    }


def winner(output):
    return re.search(r"^Result.*?: (\S+) is", output, re.M)[1]


def mean(run, measure):
    return 100 * sum(getattr(month, measure) for month in run.truth) / len(run.truth)


def test_every_lesson_is_taken_here():
    source = Path(__file__).read_text(encoding="utf-8")
    for lesson in LESSONS:
        assert source.count(f'"{lesson}"')
        assert "\n**Result.** " in (COURSE / lesson).read_text(encoding="utf-8")
        assert f"]({lesson})" in (COURSE / "index.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("lesson", LESSONS)
def test_what_a_lesson_says_to_read_is_there(lesson):
    (line,) = re.findall(r"^\*\*Read\*\* .*", (COURSE / lesson).read_text("utf-8"), re.M)
    readings = re.findall(r"`([\w.]+)` in `(ccbot_py/.*?)`", line)
    assert len(readings) == line.count("ccbot_py/") > 0
    for name, path in readings:
        node = ast.parse((ROOT / path).read_text("utf-8"))
        for part in name.split("."):
            node = {getattr(child, "name", None): child for child in node.body}[part]
        assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)


def test_the_default_scenario_ends_near_common_crawl_on_a_seed_it_was_not_tuned_on(tmp_path, seed):
    (output,) = take("1-funnel.md", tmp_path, seed)
    rows = table(output, "Fetch status")
    theirs, ours = rows["Common Crawl"], rows["CC-MAIN-2026-47"]
    assert {status: ours[status] for status in theirs} == pytest.approx(theirs, abs=3)
    assert rows["CC-MAIN-2026-25"]["redirect"] < 0.5
    for name in "url_protocols_percentage", "tls_protocol_version", "ip_address_version":
        last = (tmp_path / f"ccbot-simulation/stats/{name}.csv").read_text("utf-8").splitlines()[-1]
        assert all(float(count) > 0 for count in last.split(",")[1:])


def test_politeness(tmp_path, seed):
    (output,) = take("2-politeness.md", tmp_path, seed)
    months = table(output, "What only").values()
    assert [month["politeness violations"] for month in months] == [0, 0]
    assert all(month["requests"] > 300 for month in months)


def test_back_off_raises_skipped_and_spares_servers(tmp_path, seed):
    (output,) = take("3-back-off.md", tmp_path, seed)
    rows = table(output, "Means")
    polite, rude = rows["backoff"], rows["no-backoff"]
    assert polite["skipped"] > rude["skipped"] + 5
    assert polite["failed"] < rude["failed"] - 5
    assert polite["requests"] < rude["requests"]
    assert polite["coverage"] == pytest.approx(rude["coverage"], abs=2)
    assert polite["violations"] == rude["violations"] == 0
    assert winner(output) == "backoff"


@pytest.mark.slow
def test_the_answers_on_delay_and_back_off():
    def month(**changes):
        run = simulate("classroom", months=1, changes=changes)
        return run.crawls[0], run.truth[0]

    (usual, _), (hasty, judged), (slow, _) = month(), month(delay=1), month(delay=30)
    assert hasty.status["success"] <= usual.status["success"]
    assert judged.violations > 200
    assert "too-many-requests" in usual.reasons["failed"].keys() - slow.reasons["failed"].keys()
    assert slow.reasons["skipped"]["time-limit"] > usual.reasons["skipped"]["time-limit"]

    tuned, _ = month(backoff_base=20, max_errors=2)
    assert tuned.status["success"] >= usual.status["success"]
    assert tuned.status["failed"] < 0.7 * usual.status["failed"]
    told, _ = month(**{"web.retry_after": 1, "backoff_on": "never"})
    assert (
        told.reasons["failed"]["too-many-requests"] < usual.reasons["failed"]["too-many-requests"]
    )
    assert told.reasons["failed"]["server-error"] > usual.reasons["failed"]["server-error"]


def test_a_farm_fools_pagerank_more_than_harmonic_centrality(tmp_path, seed):
    commands = take("4-ranking.md", tmp_path, seed)
    output = next(commands)
    rows = table(output, "Means")
    assert rows["pagerank"]["spam"] > 1.2 * rows["harmonic"]["spam"]
    for unranked in "breadth-first", "random":
        assert rows["harmonic"]["coverage"] > rows[unranked]["coverage"] + 3
    harmonic, pagerank = re.search(r"(\d+) by harmonic centrality, (\d+) by", output).groups()
    assert 1 <= int(harmonic) < int(pagerank)
    assert winner(output) == "harmonic"
    if seed:
        return

    # The exercise starts short of its finish, and the answer reaches it.
    rows = table(next(commands), "Means")
    assert rows["default"]["spam"] * 2 / 3 < rows["Wary"]["spam"] < rows["default"]["spam"]
    answer = simulate("link-farms", policy=ANSWERS / "wary.py", trials=1).summary[0]
    assert 100 * answer.spam.mean < rows["default"]["spam"] * 2 / 3
    assert 100 * answer.coverage.mean > rows["default"]["coverage"] - 1


@pytest.mark.slow
def test_forty_domains_buy_the_farm_the_first_place_and_no_other():
    ranks = simulate("link-farms", months=4, changes={"web.farm_domains": 40}).ranks
    assert [domain.harmonic for domain in ranks if domain.farm and domain.harmonic <= 10] == [1]


def test_adaptive_revisits_are_fresher_and_waste_less(tmp_path, seed):
    (output,) = take("5-revisits.md", tmp_path, seed)
    rows = table(output, "Means")
    adaptive, fixed = rows["adaptive"], rows["fixed"]
    assert adaptive["freshness"] > fixed["freshness"]
    assert adaptive["wasted"] < fixed["wasted"] - 5
    assert winner(output) == "adaptive"
    if seed:
        return

    answer = simulate("revisits", policy=ANSWERS / "patient.py")
    assert mean(answer, "wasted") < adaptive["wasted"] - 5
    assert mean(answer, "freshness") < adaptive["freshness"]


def test_a_simulated_release_holds_the_successes_and_can_be_looked_up(tmp_path, seed):
    commands = take("6-warc.md", tmp_path, seed)
    month = table(next(commands), "Fetch status")["CC-MAIN-2026-25"]

    def responses(subset):
        files = tmp_path.glob(f"release/crawl-data/*/segments/*/{subset}/*")
        return sum(gzip.decompress(f.read_bytes()).count(b"WARC-Type: response") for f in files)

    assert (month["total"], month["success"]) == pytest.approx((500, 66), abs=10)
    assert responses("warc") == round(month["total"] * month["success"] / 100)
    others = month["redirect"] + month["failed"] + month["denied"]
    assert 0 < responses("crawldiagnostics") < month["total"] * others / 100
    if seed:  # the exercise names a host of the first web
        return

    capture = json.loads(next(commands).splitlines()[0])
    capture = capture[0] if isinstance(capture, list) else capture
    assert capture["urlkey"] == "test,wacuqo)/"
    place = tmp_path / "release" / capture["filename"], capture["offset"], capture["length"]
    record = subprocess.check_output([sys.executable, ANSWERS / "read_record.py", *place])
    assert f"WARC-Target-URI: {capture['url']}".encode() in record and b"<title>" in record

    (query,) = re.findall(r"```sql\n(.*?)```", (COURSE / "6-warc.md").read_text("utf-8"), re.S)
    rows = duckdb.sql(query.replace("'release/", f"'{tmp_path}/release/")).fetchall()
    assert capture["url"] in [row[0] for row in rows]


@pytest.mark.parametrize(
    "lesson", ["7-urls.md", "8-robots.md", "9-frontier.md", "10-duplicates.md", "11-loop.md"]
)
def test_a_lesson_ends_in_its_stated_result(tmp_path, lesson):
    assert follow(lesson, tmp_path)


def test_the_reference_crawler_is_polite_on_the_wire(tmp_path):
    verdict, _ = follow("12-crawler.md", tmp_path)
    requests, _, _, violations = verdict.splitlines()[2].split()
    assert int(requests) > 10 and violations == "0"


def test_few_links_cross_machines_if_hosts_are_hashed(tmp_path):
    (output,) = follow("13-distribution.md", tmp_path)
    by_url, by_host = map(float, output.splitlines()[1].split())
    assert by_url == pytest.approx(75, abs=5) and by_host < 35
