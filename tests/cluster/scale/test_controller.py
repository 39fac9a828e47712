"""Scalers, with the real API server and Prometheus."""

import itertools
import json
import time

from harness.binary import BINARY
from harness.chart import CHART
from harness.cluster import eventually
from harness.kube_agent import kube_object
from harness.policies import ENERGY_FLAGS, Plant, install_energy_crds
from harness.prometheus import serving_inside
from harness.scalers import load_surges


def test_from_shadow_through_limited_to_active_and_back(cluster, shop, controller):
    launch = {"name": "launch", "cron": "* * * * *", "duration": "1h", "replicas": 20}
    queue = {"name": "queue", "query": "vector(1)"}
    common = {"mode": "Shadow", "events": [launch]}
    cluster.apply([shop.hpa(), shop.scaler(inputs=[queue], **common)])
    cluster.apply([shop.hpa("gauge"), shop.scaler("gauge", actuation="Metric", **common)])
    running = controller()
    for name in ("chat", "gauge"):
        running.await_figure("scaler_proposed_replicas", 20, scaler=name)
    running.await_figure("scaler_info", 1, scaler="chat", model="ets")
    running.await_ticks(4)
    assert running.figure("scaler_floor_replicas", scaler="gauge") == 0
    assert running.figure("controller_target_writes_total") == 0
    eventually(lambda: shop.await_status("record")["shadowReplicaHours"], "what it would change")
    assert shop.kubectl("get", "pscaler", "chat").split("\n")[1].split()[:6] == [
        "chat",
        "chat",
        "True",
        "Shadow",
        "20",
        "0",
    ]

    for mode, floor in (("Limited", 8 + 2), ("Active", 20), ("Disabled", 0)):
        for name in ("chat", "gauge"):
            shop.patch("pscaler", name, mode=mode)
        shop.await_floor(*((floor, 2) if floor else (2,)))
        for name in ("chat", "gauge"):
            running.await_figure("scaler_floor_replicas", floor, scaler=name)
        assert shop.floor("gauge") == (2, None)
    shop.await_event("The floor went from 10 to 20")


def test_each_mistake_is_refused_or_gets_a_condition_that_says_what_to_do(
    cluster, shop, controller
):
    both = {"name": "x", "duration": "1h", "replicas": 2, "cron": "@daily", "start": "2030-01-01"}
    for fields, named in (
        ({"lead": "3h"}, "must be auto"),
        ({"events": [both]}, "one of start and cron"),
    ):
        done = cluster.run(
            "kubectl", "apply", "-f-", input=json.dumps(shop.scaler(**fields)), check=False
        )
        assert done.returncode != 0 and named in done.stderr

    two = 'vector(1) or label_replace(vector(2), "a", "b", "", "")'
    never = {"name": "x", "duration": "1h", "replicas": 2, "cron": "61 * * * *"}
    cases = {
        "NoSeries": (shop.scaler("none", "no_such_series"), "absent: Zero"),
        "Counter": (shop.scaler("counter", "time()"), "rate()"),
        "SeveralSeries": (shop.scaler("several", two), "sum()"),
        "BadQuery": (shop.scaler("broken", "sum("), "parse error"),
        "InputUnread": (shop.scaler("input", inputs=[{"name": "q", "query": two}]), "input q"),
        "InvalidSpec": (shop.scaler("cron", events=[never]), "61"),
        "ShortHistory": (shop.scaler("one"), "two days"),
    }
    hpas = [shop.hpa(scaler["metadata"]["name"]) for scaler, _ in cases.values()]
    cases |= {
        "TargetShared": (
            shop.scaler("two", targetRef={"kind": "HorizontalPodAutoscaler", "name": "one"}),
            "one",
        ),
        "TargetMissing": (shop.scaler("lost"), "spec.targetRef"),
        "TargetManaged": (
            shop.scaler("beside", targetRef={"kind": "Deployment", "name": "one"}),
            "HorizontalPodAutoscaler one",
        ),
    }
    cluster.apply([shop.deployment("one"), *hpas, *(scaler for scaler, _ in cases.values())])
    controller("--workloads", last="3h")
    for reason, (scaler, advice) in cases.items():
        assert advice in shop.await_reason(reason, scaler["metadata"]["name"])
    shop.await_floor(8, 2, name="input")
    assert shop.floor("several") == (2, None)


def test_the_owner_edits_remakes_and_reverts_the_hpa(cluster, shop, controller):
    cluster.apply([shop.hpa(), shop.scaler()])
    controller()
    shop.await_floor(8, 2)
    shop.patch("hpa", "chat", minReplicas=12)
    shop.await_floor(12)
    shop.patch("hpa", "chat", minReplicas=3)
    shop.await_floor(8, 3)

    shop.kubectl("delete", "hpa", "chat")
    shop.await_reason("TargetMissing")
    cluster.apply([shop.hpa(minReplicas=4, maxReplicas=6)])
    for _ in range(8):
        shop.await_floor(6, 4)
        shop.patch("hpa", "chat", minReplicas=4)
    assert "RespectIgnoreDifferences" in shop.await_reason("Reverted")
    shop.await_floor(4)

    shop.patch("pscaler", "chat", maxReplicas=5)
    shop.await_floor(5, 4)
    shop.kubectl("delete", "pscaler", "chat")
    shop.await_floor(4)


def test_a_scaled_object_rises_from_zero_and_the_hpa_of_keda_is_left_alone(
    cluster, shop, controller
):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "keda.sh",
        "scope": "Namespaced",
        "names": {"kind": "ScaledObject", "plural": "scaledobjects"},
    }
    spec["versions"] = [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}]
    crd = "scaledobjects.keda.sh"
    cluster.apply(
        [kube_object("CustomResourceDefinition", crd, None, "apiextensions.k8s.io/v1", spec=spec)]
    )
    eventually(lambda: cluster.run("kubectl", "get", crd, check=False).returncode == 0, "the CRD")
    scaled = {"scaleTargetRef": {"name": "chat"}, "maxReplicaCount": 7}
    cluster.apply(
        [
            kube_object("ScaledObject", "chat", shop.namespace, "keda.sh/v1alpha1", spec=scaled),
            shop.scaler(kind="ScaledObject"),
        ]
    )
    pause = ("annotate", "--overwrite", "scaledobject", "chat")
    shop.kubectl(*pause, "autoscaling.keda.sh/paused-replicas=0")
    running = controller()
    for old, new in itertools.pairwise(("paused-replicas", "paused", "paused-scale-out")):
        eventually(lambda old=old: shop.await_reason("TargetPaused").endswith(old), old)
        shop.kubectl(*pause, f"autoscaling.keda.sh/{old}-", f"autoscaling.keda.sh/{new}=true")
    eventually(lambda: shop.await_reason("TargetPaused").endswith("paused-scale-out"), "the last")
    running.await_figure("scaler_proposed_replicas", 8)
    running.await_ticks(2)
    assert running.figure("controller_target_writes_total") == 0
    shop.kubectl(*pause, "autoscaling.keda.sh/paused-scale-out=false")
    shop.await_floor(7, 0, kind="scaledobject")

    # KEDA's own HPA gets a copy of the annotations.
    of_keda = shop.read("scaledobject", "chat")["metadata"]
    owner = {
        "apiVersion": "keda.sh/v1alpha1",
        "kind": "ScaledObject",
        "name": "chat",
        "uid": of_keda["uid"],
    }
    copied = {k: v for k, v in of_keda["annotations"].items() if k.startswith("joulectl")}
    cluster.apply(
        [
            shop.hpa(
                "keda",
                {
                    "annotations": copied | {"joulectl.dev/owner-minimum": "1"},
                    "ownerReferences": [owner],
                },
                minReplicas=7,
            )
        ]
    )
    shop.kubectl("delete", "pscaler", "--all")
    shop.await_floor(0, kind="scaledobject")
    assert shop.floor("keda") == (7, 1)


def test_a_workload_with_no_autoscaler_is_scaled_through_its_scale(cluster, shop, controller):
    stateful = shop.deployment("store") | {"kind": "StatefulSet"}
    scalers = [shop.scaler(kind="Deployment"), shop.scaler("store", kind="StatefulSet")]
    cluster.apply([shop.deployment(), stateful, *scalers])
    controller("--workloads")
    targets = ({"kind": "deployment", "name": "chat"}, {"kind": "statefulset", "name": "store"})
    for target in targets:
        shop.await_floor(8, 2, **target)
        writers = shop.read(*target.values(), "--show-managed-fields")["metadata"]["managedFields"]
        of_replicas = [w for w in writers if "f:replicas" in w["fieldsV1"].get("f:spec", {})]
        assert [writer.get("subresource") for writer in of_replicas] == ["scale"]

    # A rollback takes a Deployment's annotations away.
    marks = ("owner-minimum", "written-minimum", "floor-source")
    shop.kubectl("annotate", "deployment", "chat", *(f"joulectl.dev/{key}-" for key in marks))
    shop.kubectl("delete", "pscaler", "chat")
    shop.await_floor(2, **targets[0])
    # Or it brings old ones back, which must not make the owner's count look like ours.
    shop.patch("deployment", "chat", replicas=8)
    stale = ("joulectl.dev/owner-minimum=2", "joulectl.dev/written-minimum=8")
    shop.kubectl("annotate", "deployment", "chat", *stale)
    cluster.run(BINARY, "restore", "--all")
    shop.await_floor(2, **targets[1])
    assert shop.floor(**targets[0])[0] == 8
    assert "joulectl.dev/next-minimum" not in str(shop.read("statefulset", "store")["metadata"])


def test_all_get_the_light_blend_and_the_largest_the_full_one_while_ticks_go_on(
    cluster, shop, controller
):
    for name, most in (("large", 40), ("small", 30)):
        cluster.apply([shop.hpa(name), shop.scaler(name, "demand", maxReplicas=most)])
    running = controller("--full-blends=1", model=None, last="4d", tick="2s")
    # Training has a low priority, so it is slow on a busy machine.
    eventually(lambda: running.figure("scaler_info", scaler="large", model="auto"), "training", 400)
    running.await_ticks(2)
    assert running.figure("scaler_info", scaler="small", model="light") == 1
    assert running.figure("controller_missed_ticks_total") == 0


def test_a_series_that_is_absent_at_night_is_warm_for_the_sixth_morning(
    cluster, shop, controller, tmp_path
):
    load_surges(tmp_path, time.time() + 8 * 60, quiet=None, surge=76, days=5.5, ahead=0)
    scaler = shop.scaler(query="demand")
    scaler["spec"]["demand"]["absent"] = "Zero"
    cluster.apply([shop.hpa(), scaler])
    with serving_inside(cluster, tmp_path, None, 9098) as prometheus:
        controller(prometheus=prometheus.url, last="8d")
        shop.await_floor(8, 2)
        assert shop.await_status("proposal")["demand"] == 0


def test_victoria_metrics_at_its_defaults_gives_the_present_demand_and_latency(
    cluster, shop, controller, tmp_path
):
    url, now = "http://127.0.0.1:8428", int(time.time())
    lines = (f"demand 75 {1000 * t}\n" for t in range(now - 3600, now + 900, 15))
    (tmp_path / "samples").write_text("".join(lines))
    server = ["victoria-metrics", f"-storageDataPath={tmp_path}/data"]
    with cluster.running(*server, "-httpListenAddr=127.0.0.1:8428", log=tmp_path / "victoria.log"):
        eventually(lambda: cluster.get(f"{url}/health"), "VictoriaMetrics")
        cluster.get(f"{url}/api/v1/import/prometheus", "--data-binary", f"@{tmp_path}/samples")
        eventually(lambda: '"75"' in cluster.get(f"{url}/api/v1/query?query=demand"), "the import")
        for name, query in (("plain", "sum(demand)"), ("or", "sum(demand) or vector(0)")):
            cluster.apply([shop.hpa(name), shop.scaler(name, query)])
        install_energy_crds(cluster)
        policy = Plant(cluster, shop.namespace).policy("guarded", latency="sum(demand) / 50")
        cluster.apply([shop.hpa("guarded"), policy])
        controller(*ENERGY_FLAGS, prometheus=url)
        eventually(
            lambda: shop.read("epolicy", "guarded").get("status", {}).get("latencySeconds") == 1.5,
            "the guard to read latency",
        )
        for name in ("plain", "or"):
            shop.await_floor(8, 2, name=name)
            shop.await_reason("Read", name)
            assert shop.await_status("proposal", name)["demand"] == 75


def test_each_query_of_the_dashboard_has_data(cluster, shop, controller, tmp_path):
    cluster.apply([shop.hpa(), shop.scaler()])
    record = {"status": {"record": {"forecasts": 8, "closeForecasts": 6}}}
    shop.kubectl(
        "patch", "pscaler", "chat", "--subresource=status", "--type=merge", "-p", json.dumps(record)
    )
    running = controller()
    shop.await_floor(8, 2)
    panels = json.loads((CHART / "dashboards/scaling.json").read_text())["panels"]
    with serving_inside(cluster, tmp_path, f"127.0.0.1:{running.port}", 9097, seconds=1) as scraper:
        found = {}
        for panel in panels:
            for target in panel["targets"]:
                query = (
                    target["expr"]
                    .replace("$namespace", shop.namespace)
                    .replace("$scaler", "chat")
                    .replace("$cluster", ".*")
                )
                ((_, value),) = scraper.wait_for(query.replace("offset 10m", "offset 1s"))
                found[target["legendFormat"] or panel["title"]] = value
    assert (found["Forecasts within 10%"], found["Lead"], found["Demand"]) == (0.75, 600, 75)
