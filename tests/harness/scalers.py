"""PredictiveScalers, their targets and their controller, in a test cluster."""

import base64
import contextlib
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

from harness.binary import BINARY, REPOSITORY, Agent, wait_for
from harness.chart import CHART
from harness.cluster import checked, eventually, pod_spec
from harness.kube_agent import AgentInside, kube_object

DEMAND_PORT = 9095
STAND_INS = ["/usr/bin/python3", REPOSITORY / "tests/cluster/stand_ins.py"]


def install_crd(cluster):
    cluster.kubectl(
        "apply", "--server-side", "--force-conflicts", "-f", CHART / "predictivescaler.yaml"
    )
    eventually(
        lambda: cluster.run("kubectl", "get", "pscaler", check=False).returncode == 0, "the CRD"
    )


def load_surges(folder, start, quiet, surge, minutes=60, days=8, ahead=7200):
    """Stores `demand` for the past days and the seconds `ahead`. It surges daily at `start`, and
    with a `quiet` of None it is absent in between."""
    now, noise = int(time.time()) // 60 * 60, random.Random(1)
    lines = []
    for t in range(now - int(days * 86400), now + ahead, 60):
        level = surge if (t - start) % 86400 < 60 * minutes else quiet
        if level is not None:
            lines.append(f"demand {level * noise.uniform(0.98, 1)} {t}")
    (folder / "samples").write_text("\n".join([*lines, "# EOF\n"]))
    create = ["promtool", "tsdb", "create-blocks-from", "--max-block-duration=500h", "openmetrics"]
    checked(*create, "samples", "data", cwd=folder)


def send_signal(wrapper, number):
    """To the command inside, which is the wrapper's last descendant."""
    pid = wrapper.pid
    while children := Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        pid = int(children[0])
    os.kill(pid, number)
    return pid


@contextlib.contextmanager
def stand_in(cluster, folder, *arguments):
    log = folder / f"{arguments[0]}.log"
    with cluster.running(*STAND_INS, *arguments, log=log) as process:
        wait_for(lambda: "listening" in log.read_text(), "the stand-in")
        yield process


@contextlib.contextmanager
def hanging_webhook(shop, folder, names):
    """Changes to these HPAs hang until `folder/shut` is removed. Gives those held so far."""
    cluster, name = shop.cluster, f"{shop.namespace}.hang.example.com"
    rule = {"apiGroups": ["autoscaling"], "apiVersions": ["v2"], "operations": ["UPDATE"]}
    authority = base64.b64encode((cluster.pki / "ca.crt").read_bytes()).decode()
    ours = f"request.namespace == '{shop.namespace}' && request.name in {list(names)}"
    hook = {
        "name": name,
        "clientConfig": {"url": "https://127.0.0.1:9446", "caBundle": authority},
        "rules": [rule | {"resources": ["horizontalpodautoscalers"]}],
        "matchConditions": [{"name": "ours", "expression": ours}],
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 30,
    }
    kind, api = "ValidatingWebhookConfiguration", "admissionregistration.k8s.io/v1"

    def held():
        return {path.name.removeprefix("held-") for path in folder.glob("held-*")}

    def is_in_force():
        shop.kubectl("label", "hpa", names[0], "a=b", "--dry-run=server")
        return held()

    with stand_in(cluster, folder, "webhook", 9446, folder, cluster.pki):
        cluster.apply([kube_object(kind, name, None, api, webhooks=[hook])])
        try:
            eventually(is_in_force, "the webhook")
            (folder / f"held-{names[0]}").unlink()
            (folder / "shut").touch()
            yield held
        finally:
            cluster.kubectl("delete", kind, name)


class ControllerInside(AgentInside):
    scrape = Agent.scrape

    def __init__(self, cluster, folder, *flags, wrapper=()):
        command = [*wrapper, BINARY, "controller", "--web.listen-address=127.0.0.1:0", *flags]
        super().__init__(cluster, command, folder)
        self.wait_until_listening()

    def leave(self):
        """Asks it to end, and kills it if it does not."""
        for number in (signal.SIGCONT, signal.SIGTERM):
            send_signal(self.process, number)
        self.process.send_signal(signal.SIGCONT)
        try:
            self.process.wait(3)
        except subprocess.TimeoutExpired:
            self.kill()

    def figure(self, name, **labels):
        """None if there is no such series."""
        found = self.scrape().series(f"joulectl_{name}", **labels)
        return found[0][1] if found else None

    def await_figure(self, name, value, **labels):
        eventually(lambda: self.figure(name, **labels) == value, f"{name}{labels} to be {value}")

    def threads(self):
        return len(list(Path(f"/proc/{send_signal(self.process, 0)}/task").iterdir()))

    def await_ticks(self, count):
        enough = self.figure("controller_ticks_total") + count
        eventually(lambda: self.figure("controller_ticks_total") >= enough, "more ticks")


class Shop:
    """A namespace with workloads. One replica serves a demand of 10 at the target."""

    def __init__(self, cluster, namespace):
        self.cluster, self.namespace = cluster, namespace

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("--namespace", self.namespace, *arguments, **options)

    def read(self, *arguments):
        return self.cluster.read(*arguments, "--namespace", self.namespace)

    def patch(self, kind, name, **spec):
        self.kubectl("patch", kind, name, "--type=merge", "--patch", json.dumps({"spec": spec}))

    def deployment(self, name="chat", replicas=2):
        """Its pods fit no node, so they cost nothing."""
        labels = {"app": name}
        template = {
            "metadata": {"labels": labels},
            "spec": pod_spec("true", nodeSelector={"no": "node"}),
        }
        spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
        return kube_object("Deployment", name, self.namespace, "apps/v1", spec=spec)

    def hpa(self, name="chat", metadata=None, **fields):
        load = {
            "metric": {"name": "load"},
            "target": {"type": "AverageValue", "averageValue": "10"},
        }
        spec = {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name},
            "minReplicas": 2,
            "maxReplicas": 50,
            "metrics": [{"type": "External", "external": load}],
        }
        kind = "HorizontalPodAutoscaler"
        return kube_object(
            kind, name, self.namespace, "autoscaling/v2", metadata, spec=spec | fields
        )

    def scaler(
        self, name="chat", query="vector(75)", kind="HorizontalPodAutoscaler", inputs=(), **fields
    ):
        """By default it asks for 8 replicas."""
        spec = {
            "targetRef": {"kind": kind, "name": name},
            "demand": {"query": query, "perReplica": 20, "inputs": list(inputs)},
            "targetUtilization": 0.5,
            "maxReplicas": 40,
            "maxPodsPerMinute": 6000,
            "mode": "Active",
            "lead": "10m",
        }
        api = "joulectl.dev/v1alpha1"
        return kube_object("PredictiveScaler", name, self.namespace, api, spec=spec | fields)

    def floor(self, name="chat", kind="hpa"):
        """The minimum, and the owner's if there is a mark."""
        found = self.read(kind, name)
        field = {"hpa": "minReplicas", "scaledobject": "minReplicaCount"}.get(kind, "replicas")
        owners = found["metadata"].get("annotations", {}).get("joulectl.dev/owner-minimum")
        return found["spec"].get(field), owners and int(owners)

    def await_floor(self, minimum, owners=None, **target):
        eventually(
            lambda: self.floor(**target) == (minimum, owners),
            f"{minimum} over {owners} on {target}",
        )

    def status(self, name="chat"):
        return self.read("pscaler", name).get("status", {})

    def await_status(self, field, name="chat"):
        """The status is written after the target, so a floor can be there before it."""
        return eventually(lambda: self.status(name).get(field), f"{name} to have a {field}")

    def await_event(self, text):
        eventually(lambda: text in self.kubectl("get", "events"), f"an event with {text!r}")

    def await_reason(self, reason, name="chat"):
        """The message of the condition that has it."""

        def found():
            return [c for c in self.status(name).get("conditions", []) if c["reason"] == reason]

        return eventually(found, f"{name} to say {reason}")[0]["message"]

    @contextlib.contextmanager
    def watching(self, kind, name, field, folder):
        """Gives a function that returns each value that a field of the spec has had."""
        log = folder / f"{kind}-{name}.watch"
        watch = ["get", kind, name, "--watch", f'--output=jsonpath=is {{.spec.{field}}}{{"\\n"}}']

        def values():
            seen = [
                int(line[3:]) for line in log.read_text().split("\n")[:-1] if line.startswith("is ")
            ]
            return [value for i, value in enumerate(seen) if i == 0 or value != seen[i - 1]]

        with self.cluster.running("kubectl", "--namespace", self.namespace, *watch, log=log):
            wait_for(values, "the watch to begin")
            yield values
