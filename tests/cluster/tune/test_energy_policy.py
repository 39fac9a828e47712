"""EnergyPolicies, with the real API server and Prometheus. The tests stand in for the tuner."""

import json
import signal
import time
from datetime import datetime

import pytest
import yaml
from pytest import approx

from harness.binary import BINARY, REPOSITORY
from harness.chart import CHART, NODE_CGROUPS
from harness.cluster import NODE, checked, eventually
from harness.kube_agent import kube_object
from harness.policies import ENERGY_FLAGS, POINTS, Plant, install_energy_crds, labelled_node
from harness.prometheus import serving_inside
from harness.scalers import DEMAND_PORT, load_surges, send_signal


@pytest.fixture
def plant(cluster, namespace, demand):
    install_energy_crds(cluster)
    with labelled_node(cluster):
        yield Plant(cluster, namespace)


def test_the_example_reports_a_saving_in_shadow_and_then_acts_until_it_is_deleted(
    cluster, plant, controller
):
    _, hpa, policy = yaml.safe_load_all((REPOSITORY / "examples/energy-policy.yaml").read_text())
    plant.kubectl("apply", "--dry-run=server", "-f", REPOSITORY / "examples/energy-policy.yaml")
    del policy["spec"]["mode"]
    policy["spec"]["queries"] = {"rate": "vector(20)", "latency": "vector(0.3)"}
    plant.kubectl("apply", "-f-", input=yaml.safe_dump_all([hpa, policy]))
    running = controller(*ENERGY_FLAGS)
    plant.await_reason("Estimated", "sha256")
    plant.report_shape()
    plant.await_reason("Seated", "sha256")

    plan = plant.status("sha256")["plan"]
    assert (plan["watts"], plan["savedWatts"]) == approx(
        (20 * 0.1386 * 7.93, 32 - 20 * 0.1386 * 7.93), abs=0.01
    )
    row = plant.kubectl("get", "epolicy").split("\n")[1].split()
    assert row[:8] == [
        "sha256",
        "sha256",
        "True",
        "Shadow",
        "Seated",
        str(plan["replicas"]),
        "2800",
        "31%",
    ]
    running.await_ticks(3)
    assert (plant.order(), plant.floor("sha256")) == ({}, (2, None))

    plant.patch("epolicy", "sha256", mode="Active")
    plant.await_floor(plan["replicas"], 2, name="sha256")
    plant.await_cap(2800)
    tenant = {"namespace": plant.namespace, "policy": "sha256", "replicas": plan["replicas"]}
    assert plant.order()["domains"] == [{"index": 0, "mhz": 2800, "tenants": [tenant]}]
    plant.await_event("replicas at 2800 MHz")

    plant.kubectl("delete", "epolicy", "sha256")
    plant.await_cap(None)
    plant.await_floor(2, name="sha256")


def test_the_guard_lifts_the_cap_for_a_breach_and_for_latency_that_cannot_be_read(
    cluster, plant, controller, tmp_path
):
    def serve(text):
        (tmp_path / "next").write_text(text)
        (tmp_path / "next").replace(tmp_path / "metrics")

    def await_guard(state, mhz):
        plant.await_cap(mhz)
        eventually(lambda: plant.await_status("guard")["state"] == state, f"a guard {state}")

    serve("rate 30\nlatency 1\n")
    exporter = ["/usr/bin/python3", "-m", "http.server", "-b", "127.0.0.1", "-d", tmp_path, "9101"]
    with (
        cluster.running(*exporter, log=tmp_path / "exporter.log"),
        serving_inside(cluster, tmp_path, "127.0.0.1:9101", 9102, seconds=1) as source,
    ):
        cluster.apply([plant.hpa(), plant.policy(rate="rate", latency="latency")])
        controller(*ENERGY_FLAGS, prometheus=source.url)
        plant.report_shape()
        await_guard("Steady", 2000)
        serve("rate 30\nlatency 6\n")
        await_guard("Tripped", 4000)
        assert plant.floor() == (8, 2)
        plant.await_event("latency is over 5 s")
        serve("rate 30\nlatency NaN\n")
        await_guard("Blind", 4000)
        serve("rate 0\nlatency NaN\n")
        plant.await_reason("NoRequests")
        await_guard("Steady", 2000)
    await_guard("Blind", 4000)


def test_a_new_leader_changes_nothing_and_restore_ends_the_order(
    cluster, plant, controller, tmp_path
):
    cluster.apply([plant.hpa(), plant.policy()])
    flags = [*ENERGY_FLAGS, "--energy.expiry=20s"]
    first = controller(*flags)
    plant.report_shape()
    plant.await_cap(2000)
    eventually(lambda: plant.await_status("guard")["state"] == "Steady", "the status to tell")
    with plant.watching("nodetuning", NODE, "domains[0].mhz", tmp_path) as caps:
        send_signal(first.process, signal.SIGKILL)
        expiry = plant.order()["validUntil"]
        assert datetime.fromisoformat(expiry).timestamp() <= time.time() + 21
        second = controller(*flags)
        second.await_ticks(3)
        eventually(lambda: plant.order()["validUntil"] > expiry, "the order to be renewed")
        assert caps() == [2000]
    assert second.figure("controller_target_writes_total") == 0

    assert (
        f"NodeTuning,{NODE}"
        in cluster.run(BINARY, "restore", "--all", "--dry-run", "--format=csv").stdout
    )
    assert plant.order() != {}
    cluster.run(BINARY, "restore", "--all")
    plant.await_reason("Paused")
    assert (plant.order(), plant.floor()) == ({}, (2, None))


def test_it_shares_the_floor_with_a_scaler_and_leaves_a_node_that_loses_its_label(
    cluster, plant, controller
):
    cluster.apply([plant.hpa(), plant.policy(), plant.scaler(query="vector(115)")])
    controller(*ENERGY_FLAGS)
    plant.report_shape()
    plant.await_cap(2000)
    plant.await_floor(12, 2)
    plant.kubectl("delete", "pscaler", "chat")
    plant.await_floor(8, 2)
    cluster.kubectl("label", "node", NODE, "joulectl.dev/tune=false", "--overwrite")
    plant.await_cap(None)
    assert "joulectl.dev/tune=true" in plant.await_reason("NoNodes")
    plant.await_floor(4, 2)


def test_each_mistake_is_refused_or_gets_a_condition_that_says_what_to_do(
    cluster, plant, controller
):
    for fields, named in (
        ({"name": "x" * 64}, "at most 63"),
        ({"lead": "3h"}, "from 1s to 2h"),
        ({"queries": {"rate": "r"}}, "queries.preset"),
        ({"profile": {"points": POINTS + POINTS[:1]}}, "the same mhz"),
        ({"profile": {"points": [POINTS[0] | {"borrowed": True}]}}, "must be measured"),
    ):
        done = cluster.run(
            "kubectl", "apply", "-f-", input=json.dumps(plant.policy(**fields)), check=False
        )
        assert done.returncode != 0 and named in done.stderr

    partial = {"points": [POINTS[0] | {"cold_start_seconds": 1}, POINTS[1]]}
    cases = {
        "NoSeries": (plant.policy("none", rate="no_such_series"), "check its names"),
        "BadQuery": (plant.policy("broken", latency="sum("), "parse error"),
        "NoLatency": (plant.policy("negative", latency="vector(-1)"), "no number of seconds"),
        "SloOutOfReach": (plant.policy("strict", slo={"seconds": 0.1}), "loosen"),
        "OverMaximum": (plant.policy("small", maxReplicas=3), "spec.maxReplicas"),
        "InvalidSpec": (plant.policy("partial", profile=partial), "cold_start_seconds"),
        "NoRoom": (plant.policy("large", rate="vector(100)"), "label more nodes"),
    }
    hpas = [plant.hpa(policy["metadata"]["name"]) for policy, _ in cases.values()]
    cases["TargetMissing"] = (plant.policy("lost", "KnativeService"), "--energy.knative")
    cluster.apply([*hpas, *(policy for policy, _ in cases.values())])
    controller(*ENERGY_FLAGS)
    plant.report_shape()
    for reason, (policy, advice) in cases.items():
        assert advice in plant.await_reason(reason, policy["metadata"]["name"])


def test_it_plans_for_a_surge_that_past_days_announce(cluster, plant, controller, tmp_path):
    load_surges(tmp_path, time.time() + 1200, quiet=10, surge=30)
    with serving_inside(cluster, tmp_path, None, 9103) as source:
        cluster.apply([plant.hpa(), plant.policy(rate="demand", lead="30m")])
        controller(*ENERGY_FLAGS, prometheus=source.url, last="8d", model=None)
        plant.report_shape(cores=16)
        eventually(lambda: plant.floor()[0] >= 8, "replicas for the surge")
        demand = plant.await_status("demand")
    assert (demand["rate"], demand["peak"]) == approx((10, 30), rel=0.15)


def stand_in_crd(cluster, group, kind):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": f"{kind.lower()}s"},
    }
    spec["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    name = f"{kind.lower()}s.{group}"
    cluster.apply(
        [kube_object("CustomResourceDefinition", name, None, "apiextensions.k8s.io/v1", spec=spec)]
    )
    eventually(lambda: cluster.run("kubectl", "get", name, check=False).returncode == 0, "the CRD")


def load_histograms(folder, histograms, target_info):
    """Each has 30 requests a second, which take from 1 to 2 s, from an hour ago until one ahead."""
    now, lines = int(time.time()), []
    for name, labels in histograms.items():
        series = {f"_count{{{labels}}}": 30}
        series |= {
            f'_bucket{{{labels},le="{le}"}}': n for le, n in (("1", 0), ("2", 30), ("+Inf", 30))
        }
        for tail, rate in series.items():
            lines += [f"{name}{tail} {rate * t} {t}" for t in range(now - 3600, now + 3600, 15)]
    lines += [f"target_info{{{target_info}}} 1 {t}" for t in range(now - 3600, now + 3600, 15)]
    (folder / "samples").write_text("\n".join([*lines, "# EOF\n"]))
    checked("promtool", "tsdb", "create-blocks-from", "openmetrics", "samples", "data", cwd=folder)


def test_knative_and_openfaas_are_read_by_their_presets_and_scaled_by_their_own_minimum(
    cluster, plant, controller, tmp_path
):
    space, knative = plant.namespace, "serving.knative.dev"
    stand_in_crd(cluster, knative, "Revision")
    stand_in_crd(cluster, "openfaas.com", "Function")
    routed = {"service": "web", "routingState": "active", "configurationGeneration": "1"}
    metadata = {"labels": {f"{knative}/{key}": value for key, value in routed.items()}}
    metadata["annotations"] = {"autoscaling.knative.dev/minScale": "2"}
    objects = [
        kube_object("Revision", "web-1", space, f"{knative}/v1", metadata),
        kube_object("Function", "hash", space, "openfaas.com/v1", spec={"name": "hash"}),
        plant.policy("web", "KnativeService", queries=None),
        plant.policy("hash", "OpenFaaSFunction", queries=None),
    ]
    plant.kubectl("create", "-f-", input=yaml.safe_dump_all(objects))
    scraped = 'job="queue-proxy",instance="10.0.0.1:9091"'
    load_histograms(
        tmp_path,
        {
            "kn_serving_invocation_duration_seconds": scraped,
            "gateway_functions_seconds": f'function_name="hash.{space}"',
        },
        f'{scraped},k8s_namespace_name="{space}",kn_service_name="web"',
    )

    def annotations():
        return plant.read("revision", "web-1")["metadata"]["annotations"]

    def minimums():
        labels = plant.read("function", "hash")["spec"].get("labels", {})
        return annotations().get("autoscaling.knative.dev/min-scale"), labels.get(
            "com.openfaas.scale.min"
        )

    with serving_inside(cluster, tmp_path, None, 9104) as source:
        controller(*ENERGY_FLAGS, "--energy.knative", "--energy.openfaas", prometheus=source.url)
        plant.report_shape(cores=16)
        eventually(lambda: minimums() == ("8", "8"), "both minimums to rise")
        for name in ("web", "hash"):
            plant.await_reason("Measured", name)
            assert plant.status(name)["latencySeconds"] == approx(1.95)
        # Knative would copy any other to the pods.
        assert all(key.startswith("autoscaling.knative.dev/") for key in annotations())
        plant.kubectl("annotate", "revision", "web-1", "autoscaling.knative.dev/activation-scale=5")
        # Five replicas need a higher frequency, and the node has one for both workloads.
        eventually(lambda: minimums() == ("5", "5"), "a minimum that Knative would accept")
        plant.kubectl("delete", "epolicy", "web")
        eventually(lambda: minimums() == ("2", "8"), "the revision to be given back")
        cluster.run(BINARY, "restore", "--all")
    assert minimums() == ("2", "1")
    assert "joulectl" not in str(annotations())


def test_the_dashboards_queries_of_the_controller_have_data(cluster, plant, controller, tmp_path):
    cluster.kubectl("annotate", "node", NODE, "joulectl.dev/idle-watts=12", "--overwrite")
    cluster.apply([plant.hpa(), plant.policy()])
    running = controller(*ENERGY_FLAGS)
    plant.report_shape()
    running.await_figure("policy_saved_watts", 18)
    running.await_figure("node_tuning_predicted_watts", 12 + 30)
    cluster.kubectl("annotate", "node", NODE, "joulectl.dev/idle-watts-")
    found = {}
    with serving_inside(cluster, tmp_path, f"127.0.0.1:{running.port}", 9105, seconds=1) as scraper:
        for panel in json.loads((CHART / "dashboards/energy.json").read_text())["panels"]:
            for target in panel["targets"]:
                query = (
                    target["expr"]
                    .replace("$namespace", plant.namespace)
                    .replace("$policy", "chat")
                    .replace("$cluster", ".*")
                    .replace("$__rate_interval", "1m")
                )
                if "joulectl_tuner_" not in query and "joules_total" not in query:  # test_tuner.py
                    ((_, found[target["legendFormat"] or panel["title"]]),) = scraper.wait_for(
                        query
                    )
    assert (found["Share of busy power saved"], found["Planned"], found["Cores planned"]) == (
        0.375,
        2e9,
        8,
    )


def test_in_the_chart_it_acts_with_few_rights_and_uninstalling_ends_the_order(
    cluster, plant, own_release
):
    controller = {
        "enabled": True,
        "replicas": 1,
        "prometheus": f"http://10.244.0.1:{DEMAND_PORT}",
        "namespaces": [plant.namespace],
        "energy": {"enabled": True},
        "extraArgs": ["--tick=1s", "--last=1h", "--energy.calm=1s"],
    }
    cluster.kubectl(
        "patch",
        "crd",
        "energypolicies.joulectl.dev",
        "--type=json",
        "--field-manager=helm",
        "-p",
        json.dumps([{"op": "remove", "path": "/spec/versions/0/additionalPrinterColumns"}]),
    )
    values = json.dumps({"cgroups": NODE_CGROUPS, "controller": controller})
    own_release.helm(
        "upgrade",
        CHART,
        "--install",
        "--take-ownership",
        "--force-conflicts",
        "--values=-",
        input=values,
    )
    cluster.apply([plant.hpa(), plant.policy()])
    plant.report_shape()
    plant.await_cap(2000)
    plant.await_floor(8, 2)
    assert "SAVING" in plant.kubectl("get", "epolicy")

    account = f"--as=system:serviceaccount:{own_release.namespace}:{own_release.name}-controller"
    for verb, *kind in (
        ("patch", "nodes"),
        ("patch", "epolicy"),
        ("patch", "nodetunings", "--subresource=status"),
    ):
        assert plant.kubectl("auth", "can-i", verb, *kind, account, check=False).startswith("no")
    own_release.uninstall()
    assert (plant.order(), plant.floor()) == ({}, (2, None))
