"""The tuner on a real node, with orders that the tests write."""

import json
import time
from datetime import datetime

import pytest

from harness.chart import CHART, NODE_CGROUPS, render
from harness.cluster import NODE, eventually, pod_spec
from harness.kube_agent import pid_of, pod
from harness.policies import ENERGY_FLAGS, Plant
from harness.prometheus import serving_inside
from harness.tuners import CPUS, POLICY_LABEL, SLEEP, replica


def start_pod(cluster, made):
    cluster.apply([made])
    return pid_of(cluster, made["metadata"]["namespace"], made["metadata"]["name"])


def test_a_replica_is_pinned_and_capped_and_a_stranger_holds_its_domain(cluster, namespace, tuned):
    web = start_pod(cluster, replica("web", namespace))
    system = pod("system", namespace, SLEEP, priorityClassName="system-node-critical")
    system = start_pod(cluster, system)
    tuner = tuned.start()
    tuned.order(namespace, {0: 3000, 1: 2400})
    tuned.await_mhz(3000, 2400)
    tuned.await_reason("Applied")
    assert (tuned.allowed(web), tuned.allowed(system)) == ({1}, CPUS - {1})
    count = max(CPUS) + 1
    shape = {"cores": count, "domains": count, "reservedCores": 1, "highestMhz": 4000}
    assert (tuned.status()["shape"], tuned.status()["pinnedPods"]) == (shape, 1)

    stranger = start_pod(cluster, pod("stranger", namespace, SLEEP))
    tuned.await_mhz(4000, 2400)
    held = [{"index": 0, "pod": f"{namespace}/stranger"}]
    eventually(lambda: tuned.status().get("held") == held, "the status to name the stranger")
    eventually(lambda: tuned.allowed(stranger) == CPUS - {1}, "the stranger to be moved")
    metrics = tuner.scrape()
    assert metrics.one("joulectl_tuner_cpu_max_hertz", domain=1, node_name=NODE) == 2.4e9
    assert metrics.labels("joulectl_tuner_domain_held", domain=0)
    assert (
        metrics.sum("joulectl_tuner_domain_held") == metrics.one("joulectl_tuner_pinned_pods") == 1
    )
    assert metrics.one("joulectl_tuner_order_expiry_timestamp_seconds") > 1.7e9

    tuner.end()
    assert [*map(tuned.allowed, (web, system, stranger))] == [CPUS] * 3
    assert set(tuned.cpus.mhz()) == {4000}
    tuned.await_reason("Stopped")
    assert tuned.status()["shape"] == shape


def test_the_node_returns_when_its_order_or_label_goes_and_after_kill_9(cluster, namespace, tuned):
    web = start_pod(cluster, replica("web", namespace))
    tuner = tuned.start()

    def await_state(mhz, cpus):
        tuned.await_mhz(4000, mhz)
        eventually(lambda: tuned.allowed(web) == cpus, f"the replica to have {cpus}")

    tuned.order(namespace, {1: 2400})
    await_state(2400, {1})
    tuned.label("-")
    await_state(4000, CPUS)
    tuned.await_reason("NotLabelled")
    tuned.label("=true")
    await_state(2400, {1})

    tuner.kill()
    tuned.order(namespace, {1: 1600})
    tuned.start()
    await_state(1600, {1})
    cluster.kubectl("delete", "nodetuning", NODE)
    await_state(4000, CPUS)


def test_an_order_expires_while_the_api_is_away(cluster, namespace, tuned):
    tuner = tuned.start()
    tuned.order(namespace, {1: 2400})
    tuned.await_mhz(4000, 2400)
    tuned.order(namespace, {1: 1600}, seconds=15)
    tuned.await_mhz(4000, 1600)
    cluster.stop_api()
    try:
        tuned.await_mhz(4000, 4000)
        eventually(lambda: "Expired" in tuner.log, "the tuner to say why")
    finally:
        cluster.start_api()
    tuned.await_reason("Expired")


def test_it_reports_a_rewritten_cap_and_an_order_that_does_not_fit(namespace, tuned):
    tuned.start()
    tuned.order(namespace, {1: 2400})
    tuned.await_mhz(4000, 2400)
    tuned.cpus.set(1, max=3_000_000)
    tuned.await_reason("Differs", "Undisturbed")
    tuned.order(namespace, {0: 3000, 1: 1600})
    tuned.await_mhz(3000)
    vacant = [{"namespace": namespace, "policy": "web", "replicas": 1}]
    eventually(lambda: tuned.status().get("vacant") == vacant, "the status to name the vacancy")
    assert tuned.cpus.mhz()[1] == 3000
    tuned.order(namespace, {4095: 2400})
    tuned.await_reason("Failed")


def test_under_the_static_cpu_manager_it_sets_only_frequency(cluster, namespace, tuned, tmp_path):
    tuned.kubelet_state = tmp_path / "cpu_manager_state"
    tuned.kubelet_state.write_text(json.dumps({"policyName": "static", "defaultCpuSet": "0"}))
    web = start_pod(cluster, replica("web", namespace))
    tuned.start()
    tuned.order(namespace, {1: 2400})
    tuned.await_reason("FrequencyOnly")
    tuned.await_mhz(2400, 2400)  # wherever its container may run
    assert tuned.allowed(web) == CPUS


@pytest.mark.parametrize("cgroups", ["v2", "hybrid"])
def test_only_the_tuner_can_write_to_a_node_and_only_to_a_labelled_one(cgroups):
    assert "tuner" not in json.dumps([one["metadata"] for one in render({})])
    tuner = {"enabled": True, "nodeSelector": {"joulectl.dev/tune": "false"}}
    objects = render({"cgroups": cgroups, "tuner": tuner, "serviceMonitor": {"enabled": True}})
    pods = [one["spec"]["template"]["spec"] for one in objects if one["kind"] == "DaemonSet"]
    agent, tuner = sorted(pods, key=lambda spec: spec["containers"][0]["name"])
    assert all(mount["readOnly"] for mount in agent["containers"][0]["volumeMounts"])
    assert tuner["nodeSelector"]["joulectl.dev/tune"] == "true"
    assert tuner["containers"][0]["securityContext"]["capabilities"] == {"drop": ["ALL"]}


def test_in_the_chart_it_pins_with_no_capability_and_uninstalling_puts_back(
    cluster, namespace, tuned, own_release
):
    web = start_pod(cluster, replica("web", namespace))
    tuner = {"enabled": True, "kubeletDir": str(cluster.folder / "kubelet")}
    own_release.install({"cgroups": NODE_CGROUPS, "tuner": tuner})
    tuned.order(namespace, {1: 100_000})  # this /sys is real, so no cap must bind
    eventually(lambda: tuned.status().get("pinnedPods") == 1, "the replica to be pinned")
    assert tuned.allowed(web) < CPUS
    account = f"--as=system:serviceaccount:{own_release.namespace}:{own_release.name}-tuner"
    assert "no" in cluster.kubectl("auth", "can-i", "patch", "nodetunings", account, check=False)
    own_release.uninstall()
    assert tuned.allowed(web) == CPUS


def test_a_policys_replica_is_pinned_at_the_planned_frequency_until_the_controller_dies(
    cluster, namespace, tuned, controller, agent_inside, tmp_path
):
    plant = Plant(cluster, namespace)
    workload = plant.deployment(replicas=1)
    workload["spec"]["template"]["metadata"]["labels"] = {"app": "chat", POLICY_LABEL: "chat"}
    workload["spec"]["template"]["spec"] = pod_spec(SLEEP)
    # One request a second needs one replica at any frequency, and costs least at 2000 MHz.
    cluster.apply([workload, plant.hpa(minReplicas=1), plant.policy(rate="vector(1)")])
    pods = eventually(lambda: plant.read("pods")["items"], "the replica")
    pid = pid_of(cluster, namespace, pods[0]["metadata"]["name"])
    tuner = tuned.start()
    running = controller(*ENERGY_FLAGS, "--energy.expiry=15s")

    def state():
        return tuned.allowed(pid), tuned.cpus.mhz()[1]

    eventually(lambda: state() == ({1}, 2000), "the replica to be pinned and capped")
    assert tuned.cpus.mhz()[0] == 4000

    parts = [f"127.0.0.1:{one.port}" for one in (running, tuner, agent_inside())]
    panels = json.loads((CHART / "dashboards/energy.json").read_text())["panels"]
    queries = [
        target["expr"].replace("$cluster", ".*") for panel in panels for target in panel["targets"]
    ]
    with serving_inside(cluster, tmp_path, parts, 9106, seconds=1) as scraper:
        for query in queries:
            if "joulectl_tuner_" in query or "joules_total" in query:
                found = scraper.wait_for(query.replace("$__rate_interval", "1m"))
                assert found[0][1] > 0 or "domain_held" in query, query
    running.kill()
    expiry = datetime.fromisoformat(plant.order()["validUntil"]).timestamp()
    eventually(lambda: state() == (CPUS, 4000), "the node to put itself back")
    assert time.time() >= expiry
    tuned.await_reason("Expired")
    assert tuner.scrape().one("joulectl_tuner_pinned_pods") == 0
    assert not (tuned.folder / "journal").exists()
