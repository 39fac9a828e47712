#!/usr/bin/python3
"""Each command on a usual input and on one ten times as large: its CPU time and peak memory.

Usage: bench/tenfold/measure.py [COMMAND...]
All inputs are made up. The agent, the controller and the extender have benchmarks of their own.
"""

import contextlib
import json
import math
import random
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))

from fakes.cpufreq import FakeCpufreq
from fakes.gpus import FakeGpus
from fakes.host import FakeHost, write
from fakes.meter import cpu_watts, moments, readings, stepped, write_table
from harness import billing, exhaustive, tokens
from harness.binary import BINARY, REPOSITORY

START = datetime(2026, 3, 2, tzinfo=UTC)

# Writes an input of that size to the folder, and returns the arguments that name it.
Maker = Callable[[Path, int], list[str]]


def machine(folder: Path, processes: int) -> list[str]:
    """Ten processes to a container."""
    host, gpus = FakeHost(folder / "host"), FakeGpus(folder / "nvml")
    gpus.card()
    host.rapl("intel-rapl:0", "package-0")
    for group in range(processes // 10):
        cgroup = host.cgroup(f"/system.slice/docker-{group:064x}.scope")
        for pid in range(10 * group + 10, 10 * group + 20):
            made = host.process(pid, "app", cgroup, cpu=1).folder
            (made / "root/dev").mkdir(parents=True)
            (made / "fd").mkdir()
    return [*host.flags, *gpus.flags]


def children(_: Path, count: int) -> list[str]:
    return ["--", "sh", "-c", f"for n in $(seq {count}); do sleep 3 & done; wait"]


def recording(folder: Path, minutes: int) -> list[str]:
    loads = stepped(60 * minutes)
    write_table(folder / "run.csv", moments(loads, cpu_watts=cpu_watts))
    write_table(folder / "pdu.csv", readings([cpu_watts(load) / 0.55 for load in loads]))
    return ["run.csv", "--meter.file=pdu.csv"]


def history(folder: Path, days: int) -> list[str]:
    """Hours of eight cards, with a pod on each."""
    hour, start = 3600 * 10**9, int(START.timestamp()) * 10**9
    with contextlib.closing(sqlite3.connect(folder / "history.db")) as file:
        file.executescript((REPOSITORY / "tests/cli/stored/history-format-1.sql").read_text())
        for number in range(8 * 24 * days):
            begin = start + number // 8 * hour
            stretch = file.execute(
                "INSERT INTO stretches SELECT NULL, ?, ?, node, ?, model, sharing, 8, in_cluster, "
                "node_uid, node_created, instance_type, capacity_type, 1 FROM stretches LIMIT 1",
                (begin, begin + hour, f"GPU-{number % 8}"),
            ).lastrowid
            file.execute(
                "INSERT INTO amounts SELECT ?, owner, estimated, 2 * observed, allocated, memory, "
                "compute, energy, idle FROM amounts WHERE stretch = 1",
                (stretch,),
            )
        file.commit()
    return ["--history=history.db"]


def usage(folder: Path, days: int) -> list[str]:
    with (folder / "usage.csv").open("w") as file:
        command = [str(BINARY), "usage", *history(folder, days), "--format=csv"]
        subprocess.run(command, cwd=folder, stdout=file, stderr=subprocess.DEVNULL, check=True)
    return ["--usage=usage.csv", f"--prices={REPOSITORY}/examples/prices.yaml"]


def served(folder: Path, days: int) -> list[str]:
    """Hours of eight cards, each with a model of its own."""
    rows, records = [], []
    for number in range(8 * 24 * days):
        name, hours = f"llm-{number % 8}", (number // 8, number // 8 + 1)
        card = {"device": f"GPU-{name}", "hours": hours}
        rows += [billing.row(**card), billing.row(name, "chat", allocated=1, **card)]
        records.append(tokens.record(name, name, hours, input_tokens=9000, output_tokens=3000))
    return [
        f"--usage={billing.write_usage(folder / 'usage.csv', rows)}",
        f"--tokens={tokens.write_tokens(folder / 'tokens.csv', records)}",
        f"--prices={billing.write_prices(folder)}",
    ]


def latencies(folder: Path, days: int) -> list[str]:
    """Minutes of ten replicas, each an M/M/1 queue that serves 10 requests a second."""
    chance = random.Random(1)
    rows = []
    for n in range(days * 1440):
        load = 5 + 4 * math.sin(n / 1440 * math.tau)
        p95 = math.log(20) / (10 - load) * chance.gauss(1, 0.05)
        rows.append(f"{(START + timedelta(minutes=n)).isoformat()},{10 * load:.1f},10,{p95:.3f}\n")
    write(folder / "latency.csv", "timestamp,demand,replicas,latency\n" + "".join(rows))
    return ["latency.csv"]


def trace(folder: Path, days: int) -> list[str]:
    chance = random.Random(1)
    rows = (
        f"{(START + timedelta(minutes=n)).isoformat()},"
        f"{500 * (2 + math.sin(n / 1440 * math.tau)) * chance.gauss(1, 0.05):.0f}\n"
        for n in range(days * 1440)
    )
    write(folder / "trace.csv", "timestamp,value\n" + "".join(rows))
    return ["trace.csv"]


def scenario(folder: Path, size: int) -> list[str]:
    nodes = [{"name": "a", "count": size, "cores": 16, "idle_watts": 60}]
    frequencies = list(range(4000, 1100, -400))
    made = exhaustive.random_scenario(random.Random(1), nodes, size, frequencies, 0.6, 0)
    write(folder / "scenario.yaml", json.dumps(made))
    return ["scenario.yaml"]


def processors(folder: Path, cores: int) -> list[str]:
    """The files are plain ones here, and take any write."""
    host = FakeHost(folder / "host")
    host.rapl("intel-rapl:0", "package-0")
    with FakeCpufreq(host.sys, cores=cores):
        return [*host.flags, "--journal=journal"]


def profiled(folder: Path, cores: int) -> list[str]:
    brisk = ["--points=2", "--repeat=1", "--rest-time=1s", "--warm-up=0", "--work-time=1s"]
    return [*processors(folder, cores), *brisk, "--output=profile.yaml", "--", "sleep", "0.5"]


CASES: list[tuple[str, Maker, int, str]] = [
    ("top --once --interval=200ms", machine, 1000, "processes"),
    ("doctor", machine, 1000, "processes"),
    ("audit", machine, 1000, "processes"),
    ("run", children, 100, "children"),
    ("validate", recording, 20, "minutes"),
    ("model train --output=model.yaml", recording, 20, "minutes"),
    ("usage --format=csv", history, 30, "days of 8 GPUs"),
    ("bill", usage, 30, "days of 8 GPUs"),
    ("tokens", served, 30, "days of 8 GPUs"),
    ("capacity --slo=1s", latencies, 7, "days of minutes"),
    ("backtest --model=light", trace, 7, "days of minutes"),
    ("simulate --model=light --capacity=100", trace, 7, "days of minutes"),
    ("plan", scenario, 100, "workloads and nodes"),
    ("tune --cpu.max-mhz=2400 --duration=0", processors, 64, "cores"),
    ("profile", profiled, 64, "cores"),
]


def cost(command: str, make: Maker, size: int) -> str:
    """By GNU time, since a child of this process would begin with this one's peak."""
    with tempfile.TemporaryDirectory() as folder:
        words = ["time", "-f", "%U %S %M", str(BINARY), *command.split(), *make(Path(folder), size)]
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return f"{user + system:.2f} s, {kibibytes / 1024:.0f} MiB"


def main() -> None:
    print("| Command | Usual size | At that | At ten times |\n|---|---|---|---|")
    for command, make, size, unit in CASES:
        name = command.split(" --")[0]
        if name in sys.argv[1:] or len(sys.argv) == 1:
            costs = " | ".join(cost(command, make, size * times) for times in (1, 10))
            print(f"| `{name}` | {size:,} {unit} | {costs} |", flush=True)


if __name__ == "__main__":
    main()
