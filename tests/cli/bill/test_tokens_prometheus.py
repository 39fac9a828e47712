"""tokens, from a real Prometheus that holds what servers and agents would have served."""

import json
import re
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from pytest import approx

from fakes.ledger import FakeNode, gauge
from fakes.llm_metrics import SERVERS, served, with_one_token
from harness import victoria
from harness.billing import HOUR, MARCH, report, stamp, write_prices
from harness.binary import REPOSITORY, fetch
from harness.local_prometheus import serving
from harness.tokens import by_name, counts

START = MARCH + 22 * HOUR  # its four hours pass midnight
END = START + 4 * HOUR
STEADY = list(range(240))
ROLE_LABELS = ["engine_type", "llm_d_ai_role", "llm_isvc_role", "dynamo_component"]
RETENTION = "--storage.tsdb.retention.time=100y"


def fleet():
    """Each case is a model, and each unit of load is 100 tokens in and 10 out."""
    stored = {}

    def add(model, loads, pod=None, start=START, **more):
        stored.update(served(pod or model, start, loads, model_name=model, **more))

    for number, server in enumerate(SERVERS):
        add(server, STEADY, f"kind-{number}", server=server)
    add("restarts", [*range(30), *range(20), *range(70), *range(120)])
    add("restarts-past-its-old-value", [*range(50), *[None] * 10, *range(5, 1000, 10)])
    add("brief", [3000, 5000], start=START + 1.5 * HOUR)
    add("single-sample", [4000], start=START + 2.5 * HOUR)
    add("outage", [*range(50), *[None] * 150, *range(200, 240)])
    add("scraped-late", range(10**7, 10**7 + 60), start=START + 3 * HOUR, job="late")
    for engine in "01":
        add("two-engines", STEADY, engine=engine)
    for label in ROLE_LABELS:
        for pod, role in (("a", "prefill"), ("b", "decode")):
            add(label, STEADY, f"{label}-{pod}", **{label: role})
    for server in ("vllm", "sglang"):
        add(f"unmarked-{server}", STEADY, f"{server}-a", server=server)
        add(f"unmarked-{server}", STEADY, f"{server}-b", growths=with_one_token(server))
    add("split-midway", STEADY, "midway-a")
    add("split-midway", range(1, 121), "midway-b", START + 2 * HOUR, growths=with_one_token("vllm"))
    add("also-classifies", STEADY, "chats")
    add("also-classifies", range(0, 120 * 2, 2), "sorts", growths=with_one_token("vllm"))
    for replica in "ab":
        scrape = {"server": "sglang", "prometheus_replica": replica}
        for custom in ({}, {"tenant": "x"}, {"tenant": "y"}):
            add("custom-labels", STEADY, **scrape, **custom)
        add("custom-labels", STEADY, growths={"sglang:num_queue_reqs tp_rank=0": 0}, **scrape)
    twice = [*range(100), *range(140)]
    add("two-replicas", twice, prometheus_replica="a")
    add(
        "two-replicas", [*twice[:30], *[None] * 100, *twice[130:]], prometheus_replica="b", phase=50
    )
    stored |= gauge("sglang:num_queue_reqs", 0, START, END, **IDLE)
    stored |= served("llm", START, STEADY, "vllm 0.10", model_name="chat")
    node = FakeNode("n1", [(START - timedelta(minutes=5), END + timedelta(minutes=5))])
    for pod, share in (("llm", 0.5), ("idle", 0.25)):
        node.pod(pod, "search", START, END, watts=300, allocated=share)
    return stored | node.scraped()


IDLE = {"namespace": "ns", "pod": "idle", "model_name": "never-asked"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    with serving(folder, fleet(), RETENTION) as address:
        yield [f"--prometheus=http://{address}", f"--prices={write_prices(folder)}"]


def between(start, end):
    return [f"--from={stamp(start)}", f"--to={stamp(end)}"]


@pytest.fixture(scope="module")
def result(source):
    return report("tokens", *source, *between(START, END))


@pytest.mark.parametrize("server", SERVERS)
def test_each_servers_counters_are_read_in_their_own_meaning(result, server):
    model = by_name(result)[server]
    assert (model["input_tokens"], model["output_tokens"]) == (23900, 2390)
    has_cache = server not in ("vllm v0", "tgi", "sglang with underscores")
    assert model["cached_input_ratio"] == (0.25 if has_cache else None)


@pytest.mark.parametrize(
    ("model", "load"),
    [
        ("restarts", 29 + 19 + 69 + 119),
        ("restarts-past-its-old-value", 49 + 995),
        ("brief", 5000),
        ("single-sample", 4000),
        ("outage", 239),
        ("scraped-late", 59),
        ("two-engines", 2 * 239),
        ("two-replicas", 99 + 139),
        ("custom-labels", 3 * 239),
        ("unmarked-vllm", 239),
        ("unmarked-sglang", 239),
        ("split-midway", 239),
        *((label, 239) for label in ROLE_LABELS),
    ],
)
def test_it_counts_exactly_what_the_counters_grew_by(result, model, load):
    assert counts(result)[model] == (100 * load, 10 * load)


def test_a_pod_that_classifies_is_no_prefill_pod(result):
    assert counts(result)["also-classifies"] == (100 * (239 + 238), 10 * 239 + 238)


def test_a_model_costs_what_its_pod_does_in_the_bill(result, source):
    bill = by_name(report("bill", *source, *between(START, END), "--by=pod"))
    chat, idle = by_name(result)["chat"], by_name(result)["never-asked"]
    assert (chat["total"], chat["kwh"]) == (bill["ns/llm"]["total"], bill["ns/llm"]["kwh"])
    assert float(chat["input_cost_per_million_tokens"]) == approx(8 / 4 / 0.0239, rel=0.01)
    assert (idle["total"], idle["input_tokens"]) == (bill["ns/idle"]["total"], 0)


def test_victoria_metrics_gives_the_same(result, source, tmp_path):
    with victoria.serving(tmp_path, fleet()) as address:
        other = report("tokens", f"--prometheus=http://{address}", source[1], *between(START, END))
    assert (counts(other), other["total"]) == (counts(result), result["total"])


def test_periods_that_adjoin_count_each_token_once(result, source):
    cut = START + timedelta(minutes=107)
    parts = [counts(report("tokens", *source, *between(*p))) for p in ((START, cut), (cut, END))]
    for model, (whole, _) in counts(result).items():
        assert sum(part.get(model, (0, 0))[0] for part in parts) == whole, model


def test_an_archive_gives_the_same_and_keeps_what_the_server_has_lost(
    result, source, joulectl, tmp_path
):
    archive = tmp_path / "archive"
    archive.mkdir()
    days = ["usage", source[0], f"--archive={archive}", *between(MARCH, MARCH + 72 * HOUR)]
    assert joulectl(*days).returncode == 1  # no day is whole
    first, _ = files = sorted((archive / "tokens").iterdir())
    assert [file.name for file in files] == ["tokens-2026-03-01.csv", "tokens-2026-03-02.csv"]

    def from_archive():
        return report("tokens", f"--usage={archive}", source[1], *between(START, END))

    assert counts(from_archive()) == counts(result)
    assert from_archive()["total"] == result["total"]
    assert report("bill", f"--usage={archive}", source[1])["rows"]

    kept = [line for line in first.read_text().splitlines() if ",chat," not in line]
    lost = f"{stamp(START)},{stamp(START + HOUR)},,ns,gone,lost,,7,1,,,"
    first.write_text("\n".join([*kept, lost, ""]))
    joulectl(*days)
    assert counts(from_archive()) == counts(result) | {"lost": (7, 1)}

    with_other_roles = first.read_text().replace(",prefill,", ",,")
    first.write_text(with_other_roles)
    joulectl(*days)
    assert first.read_text() == with_other_roles


def test_a_server_with_no_such_series_says_what_to_scrape(source, joulectl):
    done = joulectl("tokens", *source, "--month=2026-01")
    assert done.returncode == 3 and "--enable-metrics" in done.stderr


def test_the_dashboard_agrees_with_the_arithmetic(source):
    variables = {
        "model": "chat|tgi|sglang|llama.cpp",
        "price": "4",
        "cluster": ".*",
        "__range": "1h",
    }
    variables |= {"__rate_interval": "4m", "__interval": "1m", "__interval_ms": "60000"}
    dashboard = json.loads((REPOSITORY / "deploy/helm/joulectl/dashboards/tokens.json").read_text())
    shown = {}
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            promql = re.sub(r"\$([a-z_]+)", lambda match: variables[match[1]], target["expr"])
            form = urlencode({"query": promql, "time": (END - HOUR).timestamp()})
            reply = fetch(f"{source[0].partition('=')[2]}/api/v1/query?{form}")[0]
            for series in json.loads(reply)["data"]["result"]:
                legend = target["legendFormat"].replace("{{", "{").replace("}}", "}")
                shown[panel["title"], legend.format(**series["metric"])] = float(series["value"][1])

    models = variables["model"].split("|")
    millions = 110 * 60 / 1e6  # in an hour, on half a card that draws 300 W for it
    assert shown == approx(
        {
            ("Input tokens", ""): 4 * 6000,
            ("Output tokens", ""): 4 * 600,
            **{("Input tokens a second", model): 100 / 60 for model in models},
            **{("Output tokens a second", model): 10 / 60 for model in models},
            **{("Cached input", model): 0.25 for model in models if model != "tgi"},
            ("Cost of a million tokens", "chat"): 2 / millions,
            ("Energy of a million tokens", "chat"): 300 / millions,
            ("Cost an hour", "chat"): 2,
        },
        rel=0.02,
    )
