"""The controller and the simulator, beside the real HPA controller."""

import contextlib
import itertools
import re
import time
from datetime import datetime

import pytest

from harness.binary import BINARY
from harness.cluster import checked, eventually
from harness.kube_agent import kube_object
from harness.prometheus import serving_inside
from harness.scalers import load_surges, stand_in


@pytest.fixture(scope="module")
def set_load(cluster, tmp_path_factory):
    """Sets the metric that every HPA sees."""
    folder = tmp_path_factory.mktemp("metrics")

    def put(value):
        (folder / "next").write_text(str(value))
        (folder / "next").replace(folder / "load")

    put(10)
    group = {
        "group": "external.metrics.k8s.io",
        "version": "v1beta1",
        "insecureSkipTLSVerify": True,
    }
    group |= {"groupPriorityMinimum": 100, "versionPriority": 100}
    group["service"] = {"namespace": "default", "name": "load", "port": 9443}
    name = "v1beta1.external.metrics.k8s.io"
    local = {"type": "ExternalName", "externalName": "localhost"}
    with stand_in(cluster, folder, "metrics", 9443, folder, cluster.pki):
        cluster.apply(
            [
                kube_object("Service", "load", "default", spec=local),
                kube_object("APIService", name, None, "apiregistration.k8s.io/v1", spec=group),
            ]
        )
        try:
            cluster.kubectl(
                "wait", "--for=condition=Available", f"apiservice/{name}", "--timeout=90s"
            )
            yield put
        finally:
            cluster.kubectl("delete", f"apiservice/{name}", "service/load")


def test_replicas_rise_before_a_daily_surge_the_hpa_goes_higher_and_they_fall_with_no_reversal(
    cluster, shop, controller, set_load, tmp_path
):
    """The controller has its usual tick, on a clock that runs 30 times as fast."""
    set_load(18)
    at_once = {
        "scaleUp": {"policies": [{"type": "Pods", "value": 100, "periodSeconds": 1}]},
        "scaleDown": {"stabilizationWindowSeconds": 0},
    }
    scaler = shop.scaler(query="demand", maxPodsPerMinute=20, maxReplicas=46, lead="5m")
    cluster.apply([shop.deployment(), shop.hpa(behavior=at_once), scaler])
    start = time.time() // 60 * 60 + 24 * 60
    load_surges(tmp_path, start, quiet=18, surge=440, minutes=10)

    def changes():
        """From the log, which has the controller's own time, however late it is read."""
        found = re.findall(r"^(\S+) .* went from (\d+) to (\d+),", running.log, re.MULTILINE)
        return [(datetime.fromisoformat(at).timestamp(), int(a), int(b)) for at, a, b in found]

    def time_of_change(condition, what):
        return eventually(lambda: [t for t, *ends in changes() if condition(*ends)], what, 180)[0]

    with (
        serving_inside(cluster, tmp_path, None, 9098) as prometheus,
        shop.watching("deployment", "chat", "replicas", tmp_path) as replicas,
        shop.watching("hpa", "chat", "minReplicas", tmp_path) as floors,
    ):
        patient = ("--staleness=30m", "--kube.timeout=15m", "--prometheus.timeout=15m")
        usual = {"tick": None, "last": None, "model": "light", "lease_duration": "30m"}
        hurried = ["faketime", "-m", "-f", "+0 x30"]
        running = controller(*patient, prometheus=prometheus.url, wrapper=hurried, **usual)

        assert time_of_change(lambda _, new: new >= 44, "the floor to be complete") < start
        assert shop.await_status("proposal")["pastDays"] >= 7

        set_load(500)
        eventually(lambda: replicas()[-1] == 50, "the HPA to go higher")
        fall = time_of_change(lambda old, new: new < min(old, 40), "the descent")
        assert fall >= start + 9 * 60  # the surge's last minute
        set_load(18)
        eventually(lambda: replicas()[-1] <= 5, "the replicas to fall", timeout=180)

        assert all(later - earlier <= 20 for earlier, later in itertools.pairwise(floors()))
        for counts in (floors(), replicas()):
            top = counts.index(max(counts))
            assert counts == sorted(counts[:top]) + sorted(counts[top:], reverse=True)
        # A fall is followed step by step, so only the rise tells whether a minute passed between.
        assert len({at // 60 for at, *_ in changes()[:3]}) == 3


def test_a_launch_keeps_its_replicas_through_a_bad_edit_a_failover_and_an_outage(
    cluster, shop, demand, controller, set_load, tmp_path
):
    set_load(18)
    launch = {"name": "launch", "cron": "* * * * *", "duration": "1h", "factor": 4}
    bad = {"name": "next", "cron": "@monthly", "duration": "1h", "replicas": 9, "timeZone": "PST"}
    scaler = shop.scaler(query="vector(75) # away", events=[launch], lead="2h")
    cluster.apply([shop.deployment(), shop.hpa(), scaler])
    with (
        stand_in(cluster, tmp_path, "prometheus", 9096, tmp_path, demand.url),
        shop.watching("deployment", "chat", "replicas", tmp_path) as replicas,
    ):
        flags = {"prometheus": "http://127.0.0.1:9096", "staleness": "5s"}
        first = controller(**flags)
        eventually(lambda: replicas()[-1] == 4 * 75 / 10, "the launch's replicas")

        shop.patch("pscaler", "chat", events=[launch, bad])
        message = shop.await_reason("InvalidSpec")
        assert '"PST"' in message and "the last valid spec goes on" in message
        first.kill()
        second = controller(**flags)
        second.await_ticks(4)
        assert 'event "launch"' in shop.status()["proposal"]["reason"]

        (tmp_path / "faults").touch()
        shop.await_reason("Distrusted")
        second.await_ticks(2)
        assert replicas()[-1] == 30 and replicas() == sorted(replicas())
        shop.patch("pscaler", "chat", mode="Disabled")
        shop.await_floor(2)


def test_applying_an_unchanged_manifest_again_and_again_costs_no_floor(
    cluster, shop, controller, set_load
):
    set_load(18)
    cluster.apply([shop.deployment(), shop.hpa(), shop.scaler()])
    controller(tick="1m", staleness="10m")
    for _ in range(4):
        shop.await_floor(8, 2)
        cluster.apply([shop.hpa()])
    shop.await_floor(8, 2)
    eventually(lambda: shop.read("deployment", "chat")["spec"]["replicas"] == 8, "the replicas")
    shop.await_reason("Active")


def test_replicas_held_for_an_event_yield_a_quota_to_present_demand(
    cluster, shop, controller, set_load
):
    def with_gpu(name):
        deployment = shop.deployment(name)
        (container,) = deployment["spec"]["template"]["spec"]["containers"]
        container["resources"] = {"limits": {"nvidia.com/gpu": 1}}
        return deployment

    def pods():
        return [shop.read("deployment", n)["status"].get("replicas") for n in ("chat", "search")]

    set_load(18)
    hard = {"hard": {"requests.nvidia.com/gpu": 20}}
    cluster.apply([kube_object("ResourceQuota", "gpus", shop.namespace, spec=hard)])
    eventually(lambda: shop.read("quota", "gpus").get("status"), "the quota to be in force")
    launch = {"name": "launch", "cron": "* * * * *", "duration": "1h", "replicas": 18}
    for name, events in (("chat", [launch]), ("search", [])):
        cluster.apply(
            [with_gpu(name), shop.hpa(name), shop.scaler(name, "vector(18)", events=events)]
        )
    controller()
    eventually(lambda: pods() == [18, 2], "the event to take the quota")

    shop.patch("pscaler", "search", demand={"query": "vector(130)"})
    eventually(lambda: pods() == [20 - 13, 13], "the event to yield", timeout=180)
    assert "held at 7" in shop.await_reason("Yielding")
    assert "floor of chat" in shop.await_reason("OthersYield", "search")

    shop.patch("pscaler", "search", mode="Disabled")
    shop.patch("hpa", "search", minReplicas=2, maxReplicas=2)
    shop.await_floor(18, 2)


def test_the_simulators_hpa_gives_the_replicas_of_the_real_one(cluster, shop, set_load, tmp_path):
    def rate(kind, value):
        return {"type": kind, "value": value, "periodSeconds": 1}

    rates = {
        "scaleUp": {"policies": [rate("Pods", 2), rate("Percent", 50)]},
        "scaleDown": {"policies": [rate("Percent", 50)], "stabilizationWindowSeconds": 0},
    }
    names, needs = ("plain", "rates"), (9, 9.5, 2)
    model = BINARY.parent / "tests/hpa_model"

    def modelled(name, count):
        return [1, *map(int, checked(model, name, *needs[:count]).stdout.split())]

    def has_settled(name, count):
        status = shop.read("hpa", name).get("status", {})
        (metric,) = status.get("currentMetrics") or [{}]
        mean = metric.get("external", {}).get("current", {}).get("averageValue", "0")
        mean = float(mean[:-1]) / 1000 if mean.endswith("m") else float(mean)
        replicas = modelled(name, count)[-1]
        return (
            status.get("currentReplicas") == replicas
            and abs(mean * replicas - 10 * needs[count - 1]) < 0.1
        )

    set_load(10 * needs[0])
    cluster.apply([shop.deployment(name, replicas=1) for name in names])
    with contextlib.ExitStack() as stack:
        seen = {
            n: stack.enter_context(shop.watching("deployment", n, "replicas", tmp_path))
            for n in names
        }
        cluster.apply(
            [shop.hpa("plain", minReplicas=1), shop.hpa("rates", minReplicas=1, behavior=rates)]
        )
        for count, need in enumerate(needs, 1):
            set_load(10 * need)
            eventually(
                lambda n=count: all(has_settled(name, n) for name in names), f"{need} to be seen"
            )
        assert {name: seen[name]() for name in names} == {name: modelled(name, 3) for name in names}
