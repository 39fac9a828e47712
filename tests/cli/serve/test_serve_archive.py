"""It archives Prometheus or a history by itself, and goes on without them."""

import contextlib
import random
import sqlite3
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from fakes.ledger import FakeNode
from fakes.query_frontend import frontend
from harness.billing import MARCH, output_of, report, totals, write_prices
from harness.binary import wait_for
from harness.local_prometheus import serving
from harness.serve import clock_at

STORED = Path(__file__).parents[1] / "stored"
DAY = timedelta(days=1)
NOW = datetime.now(UTC)
# A day is archived ten minutes after its end.
TODAY = (NOW - timedelta(minutes=10)).replace(hour=0, minute=0, second=0, microsecond=0)
DAYS = [f"usage-{TODAY - n * DAY:%Y-%m-%d}.csv" for n in (4, 3, 2, 1)]
PERIOD = {"from": f"{TODAY - 4 * DAY:%Y-%m-%d}", "to": f"{TODAY:%Y-%m-%d}"}


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    life = (TODAY - 4 * DAY + timedelta(hours=6), NOW)
    node = FakeNode("n1", [life]).pod("llm", "search", *life, 200, allocated=0.5)
    with serving(tmp_path_factory.mktemp("prometheus"), node.scraped()) as address:
        yield f"http://{address}"


@pytest.fixture
def flags(tmp_path):
    return [f"--prices={write_prices(tmp_path)}", f"--state={tmp_path / 'state'}", "--last=10d"]


def archived(tmp_path):
    names = sorted(file.name for file in (tmp_path / "state/usage").glob("usage-*"))
    return [name for name in names if name <= DAYS[-1] + "~"]


def direct(prometheus, flags):
    period = [f"--{name}={value}" for name, value in PERIOD.items()]
    return totals(report("bill", f"--prometheus={prometheus}", flags[0], *period))


def test_it_archives_each_day_and_shows_today_so_far(serve, prometheus, flags, tmp_path):
    server = serve(f"--prometheus={prometheus}", *flags)
    assert archived(tmp_path) == DAYS
    assert totals(server.bill(**PERIOD)) == direct(prometheus, flags)
    today = float(totals(server.bill(**{"from": PERIOD["to"]}))["search"])
    assert today == pytest.approx(2 * (NOW - TODAY).total_seconds() / 3600, abs=0.1)
    assert "failing" not in server.get("/data").text


def test_after_kills_at_any_moment_the_archive_is_whole(serve, prometheus, flags, tmp_path):
    chance = random.Random(1)
    for _ in range(8):
        server = serve(f"--prometheus={prometheus}", *flags, waits=False)
        time.sleep(chance.uniform(0, 0.25))
        server.kill()
    serve(f"--prometheus={prometheus}", *flags).kill()
    (tmp_path / "state/usage" / DAYS[0]).unlink(missing_ok=True)  # as if it had been stopped then
    server = serve(f"--prometheus={prometheus}", *flags)
    expected = direct(prometheus, flags)
    wait_for(lambda: server.get("/api/v1/bill", **PERIOD).status == 200, "its first day")
    wait_for(lambda: totals(server.bill(**PERIOD)) == expected, "it to catch up")
    wait_for(lambda: archived(tmp_path) == DAYS, "its last draft to go")


def test_with_prometheus_down_it_serves_what_it_has_and_says_how_old(serve, prometheus, flags):
    with contextlib.ExitStack() as running:
        url = running.enter_context(frontend(prometheus))
        server = serve(f"--prometheus={url}", *flags, "--refresh=1s")
        before = totals(server.bill(**PERIOD))
    wait_for(lambda: "Usage cannot be read" in server.get("/").text, "the banner", 90)
    assert totals(server.bill(**PERIOD)) == before
    server.kill()

    restarted = serve(f"--prometheus={url}", *flags)
    assert totals(restarted.bill(**PERIOD)) == before
    assert restarted.bill(**{"from": PERIOD["to"]})["total"] != "0.00"
    wait_for(lambda: "These figures go up to" in restarted.get("/").text, "the banner", 90)


def test_one_machine_s_history_needs_no_state(serve, tmp_path):
    history = tmp_path / "history.db"
    with contextlib.closing(sqlite3.connect(history)) as database:
        database.executescript((STORED / "history-format-1.sql").read_text())
    prices = write_prices(tmp_path, electricity={"per_kwh": 1000, "charge": True})
    flags = [f"--history={history}", f"--prices={prices}"]
    expected = totals(report("bill", *flags))
    assert any(float(total) > 0 for total in expected.values())
    server = serve(*flags, "--from=2025-01-01")

    def shown():
        reply = server.get("/api/v1/bill")
        return reply.status == 200 and totals(reply.json())

    wait_for(lambda: shown() == expected, "the history to be read")


def refusing(is_refused):
    """Refuses the queries whose last moment is such a time."""

    def rule(_, form):
        moment = form.get("end", form.get("time"))
        is_hit = moment and is_refused(datetime.fromtimestamp(float(moment), UTC))
        return (422, "too many samples") if is_hit else None

    return rule


def test_a_day_that_is_killed_while_it_is_read_is_finished_however_old(
    serve, prometheus, flags, tmp_path
):
    day, reached, killed = TODAY - 4 * DAY, threading.Event(), threading.Event()
    file = tmp_path / "state/usage" / DAYS[0]

    def hold(*_):
        if file.exists() and not killed.is_set():
            reached.set()
            killed.wait(60)

    morning = [f"--from={day:%Y-%m-%d}", f"--to={day:%Y-%m-%d}T12:00:00Z", "--format=csv"]
    (tmp_path / "state/today").mkdir(parents=True)
    (tmp_path / "state/today" / DAYS[0]).write_text(
        output_of("usage", f"--prometheus={prometheus}", *morning)
    )
    with frontend(prometheus, hold) as url:
        server = serve(f"--prometheus={url}", *flags, waits=False)
        assert reached.wait(60)
        server.kill()
        killed.set()
        server = serve(f"--prometheus={url}", *flags)
        expected = direct(prometheus, flags)
        wait_for(lambda: totals(server.bill(**PERIOD)) == expected, "the day's afternoon")


@pytest.fixture(scope="module")
def month_s_end(tmp_path_factory):
    """From 26 February 2026 to the evening of 1 March."""
    life = (MARCH - 3 * DAY, MARCH + timedelta(hours=20))
    node = FakeNode("n1", [life]).pod("llm", "search", *life, 200, allocated=0.5)
    folder = tmp_path_factory.mktemp("prometheus")
    with serving(folder, node.scraped(), "--storage.tsdb.retention.time=50y") as address:
        yield f"http://{address}"


def test_a_today_that_cannot_be_read_holds_up_no_other_day(serve, month_s_end, flags, tmp_path):
    with frontend(month_s_end, refusing(lambda at: at > MARCH + timedelta(hours=12))) as url:
        clock = clock_at("2026-03-01 20:00:00")
        server = serve(f"--prometheus={url}", *flags, "--refresh=1s", wrapper=clock)
        wait_for((tmp_path / "state/usage/usage-2026-02-27.csv").exists, "the days before")
        assert "Usage cannot be read" in server.get("/").text


def test_a_month_is_not_closed_until_all_its_days_are_copied(serve, month_s_end, flags):
    goes_on = threading.Event()

    def hold(request, form):
        if refusing(lambda at: at < MARCH - 1.5 * DAY)(request, form):
            goes_on.wait(60)

    with frontend(month_s_end, hold) as url:
        today = Path(flags[1].removeprefix("--state=")) / "today"
        today.mkdir(parents=True)  # as after a stop, so that it serves at once
        (today / "usage-2026-03-01.csv").write_text(
            output_of(
                "usage",
                f"--prometheus={url}",
                "--from=2026-03-01",
                "--to=2026-03-01T06:00:00Z",
                "--format=csv",
            )
        )
        server = serve(f"--prometheus={url}", *flags, wrapper=clock_at("2026-03-01 20:00:00"))
        wait_for(lambda: server.get("/api/v1/bill", month="2026-02").status == 200, "some days")
        assert "still being copied" in server.get("/", month="2026-02").text
        waiting = server.get("/api/v1/bill", **{"from": "2026-02-26", "to": "2026-02-27"})
        assert (waiting.status, "still to be copied" in waiting.text) == (404, True)
        refusal = server.post("/close-month", month="2026-02")
        assert (refusal.status, "have not been copied" in refusal.text) == (400, True)
        goes_on.set()
        wait_for(lambda: server.post("/close-month", month="2026-02").status == 303, "the rest")
        assert server.get("/api/v1/statement", month="2026-02").json()["total"] == "288.00"
