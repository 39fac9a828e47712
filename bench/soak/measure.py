#!/usr/bin/python3
"""One agent, two scrapers, the web app, and pids, cgroups and pods that never stop changing.

It fails if the ledger is off by a microjoule at any scrape, or if anything grows. It needs root:
    scripts/test-cluster --shell bench/soak/measure.py [--minutes 30] [--faults]
"""

import argparse
import contextlib
import gzip
import itertools
import os
import secrets
import statistics
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))

from fakes.bmc import FakeBmc
from fakes.gpus import GPU_LOST, FakeGpus
from harness.binary import BINARY, Agent
from harness.exposition import Metrics
from harness.memory import resident_mebibytes
from harness.paper_node import PaperNode, on_a_paper_node
from harness.serve import Server

PODS = 30
PERIODS = 6
ROW_KEYS = ("device", "pod_id", "container_id", "vm_id", "service_name")

# How far the last period may lie above the second: a share, and an amount.
SLACK = {
    "MiB": (0.02, 0.5),
    "descriptors": (0, 2),
    "watches": (0.05, 2),
    "series": (0.1, 0),
    "MiB of serve": (0.1, 8),  # it holds each of the day's pods
    "descriptors of serve": (0, 2),
}
PAGES = ("/", "/explore?by=pod", "/gpus", "/savings", "/data", "/api/v1/bill", "/metrics")
PRICES = """
currency: USD
nodes: [{node: "*", per_node_hour: 1, plus_gpus: true}]
gpus: [{model: H100, per_gpu_hour: 2}]
"""


class Auditor:
    """Scrapes, checks the sums, and notes the size of the agent and the web app."""

    def __init__(self, agent: Agent, server: Server) -> None:
        self.agent, self.server = agent, server
        self.rows: dict[tuple[str, ...], Decimal] = {}  # the last value of each that there was
        self.sizes: list[dict[str, float]] = []

    def scrape(self) -> None:
        metrics = self.agent.scrape()
        for labels, joules in metrics.series("joulectl_usage_joules_total"):
            key = tuple(labels.get(name, "") for name in ROW_KEYS)
            assert joules >= self.rows.get(key, 0), f"{labels} has fallen"
            self.rows[key] = joules
        whole, parts = metrics.one("joulectl_node_joules_total"), sum(self.rows.values())
        assert whole == parts, f"the node has {whole} J, and its rows {parts} J"
        self.note_size(metrics)

    def note_size(self, metrics: Metrics) -> None:
        pid = self.agent.process.pid
        sizes = (
            resident_mebibytes(pid),
            len(os.listdir(f"/proc/{pid}/fd")),
            self.agent.watches(),
            len(metrics.values),
            resident_mebibytes(self.server.process.pid),
            len(os.listdir(f"/proc/{self.server.process.pid}/fd")),
        )
        self.sizes.append(dict(zip(SLACK, sizes, strict=True)))

    def report(self, minutes: float) -> list[str]:
        """Prints the medians of each period, and returns what has grown."""
        length = len(self.sizes) // PERIODS
        periods = [self.sizes[n * length : (n + 1) * length] for n in range(PERIODS)]
        medians = [
            {k: statistics.median(one[k] for one in part) for k in SLACK} for part in periods
        ]
        print(f"| Until minute | {' | '.join(SLACK)} |\n|{'---|' * (len(SLACK) + 1)}")
        for number, row in enumerate(medians, 1):
            cells = " | ".join(f"{round(value, 1):g}" for value in row.values())
            print(f"| {minutes * number / PERIODS:g} | {cells} |")
        early, late = medians[1], medians[-1]
        return [k for k, (share, more) in SLACK.items() if late[k] > early[k] * (1 + share) + more]


class Churn:
    def __init__(self, node: PaperNode) -> None:
        self.node = node
        for _ in range(PODS):
            node.add_pod()

    def step(self) -> None:
        """A pod goes and one comes, and a container outside pods. Both run a few commands."""
        node, cgroups = self.node, self.node.cgroups
        node.remove_oldest_pod()
        node.add_pod()
        pod = cgroups.roots[0] / node.pods[-1][1]
        container = next(child for child in pod.iterdir() if child.is_dir())
        brief = cgroups.make(f"docker/{secrets.token_hex(32)}")
        for path in (container.relative_to(cgroups.roots[0]), brief):
            cgroups.start(path, "sh", "-c", "for n in 1 2 3 4; do sleep 0.1; done").wait()
        cgroups.remove(brief)


def failing_sources(
    node: PaperNode, stack: contextlib.ExitStack
) -> tuple[list[str], Callable[[], None]]:
    """Flags for two GPUs and a BMC, and a step that makes each fail and recover in turn."""
    gpus, bmc = FakeGpus(node.cluster.folder / "nvml"), FakeBmc(node.cluster.folder / "bmc").start()
    stack.callback(bmc.close)
    lost, hung = gpus.card(busy=50), gpus.card(busy=50)
    for card in (lost, hung):
        card.draw(200)
        card.process(os.getpid(), busy=40)
    turns = itertools.count()

    def step() -> None:
        turn = next(turns)
        lost.set(status=GPU_LOST if turn % 3 == 0 else 0)
        hung.set(hung=turn % 8 > 4)
        (bmc.awake.clear if turn % 7 > 4 else bmc.awake.set)()
        bmc.tokens.clear()

    return [
        *gpus.flags,
        *bmc.flags(),
        "--platform.timeout=1s",
        "--audit.enable",
        "--audit.interval=2s",
    ], step


def serve_history(folder: Path) -> Server:
    (folder / "prices.yaml").write_text(PRICES)
    flags = [f"--history={folder}/history.db", f"--prices={folder}/prices.yaml"]
    flags += [f"--state={folder}/state", "--refresh=5s", "--unknown-share=compute"]
    return Server(folder / "serve", *flags)


def soak(node: PaperNode, options: argparse.Namespace) -> int:
    folder, over = node.cluster.folder, threading.Event()

    def repeat(step: Callable[[], object], pause: float) -> None:
        try:
            while not over.wait(pause):
                step()
        finally:
            over.set()

    with contextlib.ExitStack() as stack:
        flags, faults = failing_sources(node, stack) if options.faults else ([], lambda: None)
        flags += ["--web.listen-address=127.0.0.1:0", "--monitor.interval=1s"]
        flags += ["--monitor.keep-terminated=30s", f"--history.file={folder}/history.db"]
        agent = Agent([BINARY, "agent", *node.flags, *flags], folder / "agent")
        stack.callback(agent.stop)
        agent.wait_until_listening()
        server = stack.enter_context(serve_history(folder))
        auditor, churn = Auditor(agent, server), Churn(node)

        def browse() -> None:
            gzip.decompress(agent.get("/metrics", {"Accept-Encoding": "gzip"})[0])
            agent.snapshot()
            agent.get("/")

        def browse_costs() -> None:
            for page in PAGES:
                reply = server.get(page)
                is_early = "there is no usage" in reply.text  # the history is written each minute
                assert reply.status == 200 or is_early, f"{page}: {reply.text}"

        jobs = [(auditor.scrape, 2.0), (browse, 1.0), (churn.step, 0.1), (faults, 1.0)]
        jobs += [(browse_costs, 2.0), (browse_costs, 3.0)]
        with ThreadPoolExecutor(len(jobs)) as pool:
            running = [pool.submit(repeat, *job) for job in jobs]
            over.wait(60 * options.minutes)
            over.set()
            for job in running:
                job.result()
        assert Decimal(server.bill()["total"]) > 0, "the web app has billed nothing"
        for one in (server, agent):
            assert one.stop() == 0, one.log

    grown = auditor.report(options.minutes)
    print(
        f"{node.made} pods; {len(auditor.sizes)} scrapes summed exactly; grown: {grown or 'none'}"
    )
    return 1 if grown and not options.faults else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--faults", action="store_true", help="GPUs and a BMC fail; sizes may vary")
    options = parser.parse_args()
    on_a_paper_node(lambda node: soak(node, options))


if __name__ == "__main__":
    main()
