"""`profile`, with real commands and a real endpoint, on fake cpufreq, RAPL and NVML."""

import json
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml

from fakes.llm_server import FAILURES, OPENINGS
from harness import binary
from harness.plans import cluster, curve, workload

BRISK = ["--rest-time=100ms", "--warm-up=0", "--work-time=100ms", "--repeat=2"]
JOULES = {4000: 1.6, 3600: 1.25, 800: 2}
# A request's seconds at the highest setting, and at the others. They are far apart, since a plan
# leaves out a setting that seems faster than a higher one, as it can when the machine stalls.
FAST, SLOW = 0.02, 0.5


class Rig:
    """A node, and an endpoint on it that calls `work` for each request."""

    def __init__(self, node, folder):
        self.node, self.file = node, folder / "profile.yaml"
        self.requests, self.status, self.work = [], 200, lambda: None
        self.reply, self.content_types = b"", set()
        self.seconds = {4000: FAST, 3600: FAST, 800: FAST}
        rig = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                rig.requests.append((node.cpus.mhz()[0], self.headers["X-Team"], body))
                rig.content_types.add(self.headers["Content-Type"])
                rig.work()
                self.send_response(rig.status)
                self.end_headers()
                self.wfile.write(rig.reply)

            def do_POST(self):
                self.do_GET()

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.url = f"--url=http://127.0.0.1:{self.server.server_port}/"

    def words(self, *words):
        return ["profile", *self.node.flags, f"--output={self.file}", *BRISK, *words]

    def run(self, *words, status=0):
        before = self.node.cpus.state()
        done = binary.run(*self.words(*words), wrapper=self.node.wrapper)
        assert done.returncode == status, done.stderr
        assert self.node.cpus.state() == before
        assert not self.node.journal.exists()
        return done

    def __call__(self, *words):
        return json.loads(self.run("--format=json", *words).stdout)


@pytest.fixture
def meterless(tunable, tmp_path):
    made = Rig(tunable(cores=1), tmp_path)
    yield made
    made.server.shutdown()


@pytest.fixture
def rig(meterless, host):
    package = host.rapl("intel-rapl:0", "package-0", joules=1000)

    def work():
        mhz = meterless.node.cpus.mhz()[0]
        time.sleep(meterless.seconds[mhz])
        package.add(JOULES[mhz])

    meterless.work = work
    return meterless


def test_an_endpoints_curve_is_measured_in_rounds_and_planned_with(rig, plan):
    rig.seconds = {4000: FAST, 3600: SLOW, 800: SLOW}
    points = rig(rig.url, "--points=3")["rows"]
    assert {row["mhz"]: row["joules"] for row in points} == pytest.approx(JOULES, abs=1e-4)
    assert all(row["seconds"] >= rig.seconds[row["mhz"]] for row in points)
    assert all(row["seconds_stddev"] is not None for row in points)
    assert len(rig.requests) == sum(
        row["requests"] + 2 for row in points
    )  # the first of each visit

    scenario = cluster(workload(rate=1, seconds=30, profile=str(rig.file)))
    assert plan(scenario)["workloads"][0]["mhz"] == 3600


def test_requests_have_their_header_and_body(rig, tmp_path):
    (body := tmp_path / "body").write_bytes(b"a\0b")
    rig(rig.url, "--cpu.mhz=3600", f"--request.body={body}", "--request.header=X-Team: a, b")
    assert set(rig.requests) == {(3600, "a, b", b"a\0b")}


@pytest.mark.parametrize(
    ("content", "flags", "content_type"),
    [
        ('{"a": "b=c"}', [], "application/json"),
        ("a=1&b=2", [], "application/x-www-form-urlencoded"),
        ("\0=", [], "application/octet-stream"),
        ("{}", ["--request.header=content-type: text/x-own"], "text/x-own"),
    ],
)
def test_a_body_is_sent_as_what_it_is(rig, tmp_path, content, flags, content_type):
    (body := tmp_path / "body").write_text(content)
    rig(rig.url, "--quick", f"--request.body={body}", *flags)
    assert rig.content_types == {content_type}


def test_a_command_runs_under_each_cap_and_its_cpu_time_counts(rig, host, tmp_path):
    cap = host.sys / "devices/system/cpu/cpufreq/policy0/scaling_max_freq"
    script = (
        f"cat {cap} >>{tmp_path}/caps; echo noise; i=0; while [ $i -lt 9999 ]; do i=$((i+1)); done"
    )
    result = rig("--cpu.mhz=800", "--cpu.mhz=4000", "--", "sh", "-c", script)
    assert set((tmp_path / "caps").read_text().split()) == {"800000", "4000000"}
    assert 0 < result["cpu_use"] < 1.5


def test_a_server_is_started_for_each_visit_and_its_cold_start_is_timed(rig, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = f"exec {sys.executable} -m http.server -b 127.0.0.1 -d {tmp_path} {port}"
    script = f"echo $$ >>{tmp_path}/pids; sleep 0.4; {serve}"
    result = rig(f"--url=http://127.0.0.1:{port}/", "--cpu.mhz=4000", "--", "sh", "-c", script)
    assert result["rows"][0]["cold_start_seconds"] > 0.3
    pids = (tmp_path / "pids").read_text().split()
    assert [Path("/proc", pid).exists() for pid in pids] == [False, False]


def test_a_gpus_curve_is_measured_and_its_limit_comes_back(meterless, gpus, plan):
    gpus.card()
    card = gpus.card()
    seen = set()

    def work():
        seen.add(card.limit)
        time.sleep(FAST if card.limit == 700 else SLOW)
        card.use(joules={700: 12, 450: 2, 200: 8}[card.limit])

    meterless.work = work
    assert "--gpu.device" in meterless.run(meterless.url, "--gpu", status=2).stderr
    points = meterless(meterless.url, "--gpu.device=1", "--points=3")["rows"]
    assert [row["limit_watts"] for row in points] == sorted(seen, reverse=True) == [700, 450, 200]
    assert min(points, key=lambda row: row["joules"])["limit_watts"] == 450
    assert [one.limit for one in gpus.cards] == [700, 700]
    job = {"name": "train", "profile": str(meterless.file), "max_slowdown": 100}
    assert plan({"gpus": [job]})["gpus"][0]["limit_watts"] == 450


def test_a_gpus_curve_by_clock_is_planned_and_applied(meterless, gpus, plan, tmp_path):
    card = gpus.card()

    def work():
        time.sleep(FAST if card.clocks[1] == 1980 else SLOW)
        card.use(joules={1980: 12, 1200: 2}[card.clocks[1]])

    meterless.work = work
    points = meterless(meterless.url, "--gpu.mhz=1200,1980")["rows"]
    assert ([row["gpu_mhz"] for row in points], card.clocks) == ([1980, 1200], None)
    job = {"name": "train", "profile": str(meterless.file), "max_slowdown": 100}
    result = plan({"gpus": [job]}, f"--output={tmp_path}/plan.json")
    assert (result["format"], result["gpus"][0]["limit_watts"]) == (2, None)
    meterless.node.hold(f"--plan={tmp_path}/plan.json")
    assert card.clocks == [0, 1200]


def test_no_curve_is_built_from_estimates(meterless):
    assert "cannot tell frequencies apart" in meterless.run(meterless.url, status=3).stderr
    assert not meterless.requests
    assert not meterless.node.cpus.writes
    assert meterless(meterless.url, "--quick")["estimated"]
    assert len(yaml.safe_load(meterless.file.read_text())["points"]) == 1


def test_a_quick_run_borrows_the_curve_with_the_nearest_cpu_use(rig, tmp_path):
    lenders = {"it's: idle": (0, 0.11), "busy": (50, 0.2)}
    for name, (use, seconds) in lenders.items():
        points = curve((4000, 0.1, 16), (3600, seconds, 8))
        (tmp_path / name).write_text(json.dumps({"format": 1, "cpu_use": use, "points": points}))
    borrow = [f"--borrow={tmp_path / name}" for name in lenders]
    rig(rig.url, "--quick", *borrow)
    file = yaml.safe_load(rig.file.read_text())
    own, borrowed = file["points"]
    assert (file["borrowed_from"], borrowed["borrowed"]) == ("it's: idle", True)
    assert borrowed["seconds"] / own["seconds"] == pytest.approx(1.1, rel=1e-3)
    assert borrowed["watts"] / own["watts"] == pytest.approx(0.5, rel=1e-3)
    assert {mhz for mhz, *_ in rig.requests} == {4000}

    rig.requests.clear()
    assert "can lend" in rig.run(rig.url, "--quick", "--cpu.mhz=800", *borrow, status=2).stderr
    assert not rig.requests


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ([], 2, "say what to profile"),
        (["--url=file:///etc/hostname"], 2, "http://"),
        (["URL", "--cpu.mhz=9000"], 2, "9000"),
        (["URL", "--quick", "--gpu"], 2, "GPU"),
        (["URL", "--gpu"], 3, "GPU"),
        (["URL", "--", "true"], 2, "answers before"),
        (["--", "no-such-program"], 3, "no-such-program"),
        (["--", "sh", "-c", "echo out of cheese >&2; exit 7"], 3, "status 7: out of cheese"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_the_old_file(rig, words, status, cause):
    rig.file.write_text("old")
    words = [rig.url if word == "URL" else word for word in words]
    assert cause in rig.run("--points=3", *words, status=status).stderr
    assert rig.file.read_text() == "old"


def test_errors_of_the_endpoint_are_not_measured(rig):
    rig.status = 503
    assert "status 503" in rig.run(rig.url, "--points=3", status=3).stderr


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        *(
            (OPENINGS["vllm"] + FAILURES[kind]("no memory"), "no memory")
            for kind in ("vllm", "tgi")
        ),
        (OPENINGS["vllm"], "cut off"),
        ("event: error\r\ndata: overloaded\r\n\r\n", "gave an error"),
        ('{"done": false}\n{"error": "no memory"}\n', "no memory"),
        ('{\n  "errors": [{"message": "no field"}]\n}', "no field"),
    ],
)
def test_an_error_after_a_status_of_200_is_not_measured(rig, reply, cause):
    rig.reply = reply.encode()
    assert cause in rig.run(rig.url, "--quick", status=3).stderr
    assert not rig.file.exists()


@pytest.mark.parametrize(
    "reply",
    [
        '{"error": null, "errors": []}',
        '{"log": {"error": "old"}}',
        "<pre>\nerror: quoted\n\n",
        "data: 1\n\n",
    ],
)
def test_a_reply_that_only_mentions_errors_is_measured(rig, reply):
    rig.reply = reply.encode()
    assert rig(rig.url, "--quick")["rows"][0]["requests"] > 0


def test_a_cap_that_another_rewrites_spoils_the_run(rig):
    rig.work = lambda: rig.node.cpus.set(max=4_000_000)
    assert "tuned or thermald" in rig.run(rig.url, "--cpu.mhz=800", status=3).stderr


def test_without_cpufreq_it_says_so(joulectl, host, tmp_path):
    files = [f"--output={tmp_path}/profile.yaml", f"--journal={tmp_path}/journal"]
    done = joulectl("profile", *host.flags, *files, "--", "true")
    assert (done.returncode, "cpufreq" in done.stderr) == (3, True)


def test_a_signal_ends_the_command_and_puts_the_node_back(rig, tmp_path):
    script = f"echo $$ >{tmp_path}/pid; kill -INT $PPID; exec sleep 600"
    assert "stopped" in rig.run("--cpu.mhz=800", "--", "sh", "-c", script, status=3).stderr
    assert not Path("/proc", (tmp_path / "pid").read_text().strip()).exists()
    assert not rig.file.exists()
