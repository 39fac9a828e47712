"""doctor --capture and --replay. Each file in captures/ is a test.

docs/guides/report-a-hardware-problem.md says how to add one.
"""

import json

import pytest
import yaml
from pytest import approx

from fakes import bmc as shapes
from fakes.gpus import H100, MIB
from fakes.host import container_id, write
from harness.binary import REPOSITORY, WITHOUT_PRIVILEGE, run

CAPTURES = REPOSITORY / "tests/cli/captures"
STORED = REPOSITORY / "tests/cli/stored/capture-format-1.json"


def examine(*flags, **options):
    done = run("doctor", "--format=json", *flags, **options)
    assert done.returncode in (0, 1) and done.stderr == "", done.stderr
    return done.returncode, {row.pop("check"): row for row in json.loads(done.stdout)["rows"]}


def replay(file, *flags, **options):
    return examine(f"--replay={file}", *flags, **options)


@pytest.mark.parametrize("file", sorted(CAPTURES.glob("*.json")), ids=lambda file: file.stem)
def test_a_captured_machine_gets_the_right_watts_and_owners(file):
    beside = file.with_suffix(".yaml")
    expected = yaml.safe_load(beside.read_text()) if beside.exists() else {}
    status, found = replay(file)
    assert status == expected.pop("exit", 0), found

    cards = {check: row["watts"] or 0 for check, row in found.items() if check[4:].isdigit()}
    assert found["total"]["watts"] > 0 and found["total"]["watts"] >= sum(cards.values()) - 1e-3
    for card, watts in cards.items():
        parts = [row["watts"] or 0 for check, row in found.items() if check.startswith(f"{card} ")]
        assert sum(parts) <= watts + 1e-3

    for check, facts in expected.items():
        assert (check in found) == (facts is not None), found
        for key, value in (facts or {}).items():
            got = found[check][key]
            assert got == approx(value, abs=0.05) if key == "watts" else value in got, found


def test_one_of_several_acpi_meters_can_be_chosen():
    flag = "--experimental.hwmon.zones=acpi_total_power_socket"
    status, found = replay(CAPTURES / "acpi-unknown-parts.json", flag)
    assert (status, found["total"]["watts"]) == (0, 200)


@pytest.fixture
def machine(host, gpus, bmc):
    """The flags of a machine that has a little of everything. All that is private has "secret"."""
    host.hwmon(
        0, "board", power1_input=90_000_000, power1_label="cpu", power1_serial_number="secret"
    )
    write(host.proc / "sys/kernel/hostname", "secret\n")
    write(host.sys / "class/dmi/id/product_serial", "secret\n")
    write(host.sys / "devices/system/cpu/cpufreq/policy0/scaling_driver", "acpi-cpufreq\n")
    with (host.proc / "cpuinfo").open("a") as cpuinfo:
        cpuinfo.write("Serial\t\t: secret\n")
    for pid in (101, 102, 103, 104):
        cgroup = host.cgroup(f"/secret.slice/docker-{container_id('a')}.scope")
        folder = host.process(pid, "secret", cgroup, ["secret"], environ={"KEY": "secret"}).folder
        (folder / "fd").mkdir()
        (folder / "fd/3").symlink_to("/home/secret")

    whole = gpus.card(H100, uuid="GPU-secret", busy=80, gpm={"sm": 50}, joules=None, watts=400)
    whole.process(101, mib=1024, busy=60)
    whole.process(102, mib=2048, busy=20)
    cut = gpus.card(H100, joules=None, watts=200)
    cut.process(103, slice=cut.slice("3g.40gb", activity=70))
    cut.slices[0].uuid = "MIG-secret"
    gpus.save()

    radeon = host.sys / "class/drm/card0/device"
    write(radeon / "uevent", "DRIVER=amdgpu\nPCI_ID=1002:744C\nPCI_SLOT_NAME=0000:03:00.0\n")
    write(radeon / "hwmon/hwmon5/power1_input", "50000000\n")
    for name in ("unique_id", "serial_number"):
        write(radeon / name, "secret\n")
    kfd = host.sys / "class/kfd/kfd"
    write(kfd / "topology/nodes/1/gpu_id", "7\n")
    write(kfd / "topology/nodes/1/properties", f"location_id {0x300}\nunique_id secret\n")
    write(kfd / "proc/104/vram_7", f"{64 * MIB}\n")
    (host.proc / "104/fd/5").symlink_to("/dev/dri/renderD128")
    usage = "drm-pdev:\t0000:03:00.0\ndrm-client-id:\t1\ndrm-client-name:\tsecret\n"
    write(host.proc / "104/fdinfo/5", usage)

    def shape(watts):
        inputs = [(shapes.ENABLED, {"InputPowerWatts": watts / 2})] * 2
        found = shapes.chassis("secret", "RackMount", shapes.system("secret"), supplies=inputs)
        private = {"SerialNumber": "secret", "Name": "secret", "Oem": {"Model": "secret"}}
        return {path: resource | private for path, resource in found.items()}

    bmc.shape, bmc.watts = shape, 1000
    return [*host.flags, *gpus.flags, *bmc.start().flags(chassis=["secret"])]


def assert_is_that_machine(found):
    watts = {check: row["watts"] for check, row in found.items() if row["watts"] is not None}
    assert watts == approx(
        {
            "zone cpu": 90,
            "zone node": 1000,
            "total": 1000,
            "gpu 0": 400,
            "gpu 0 pid 101": 300,
            "gpu 0 pid 102": 100,
            "gpu 0 pid 104": 50,  # each vendor counts from 0
            "gpu 1": 200,
            "gpu 1 pid 103": 200,
        },
        abs=0.05,
    )
    assert "30% busy" in found["gpu 1 pid 103"]["found"]  # 70% of three slices in seven
    assert found["zone cpu"]["found"].endswith(" at /sys/class/hwmon/hwmon0/power1_input")


def test_a_capture_replays_as_its_machine_and_holds_nothing_private(machine, bmc, tmp_path):
    file = tmp_path / "machine.json"
    examine(*machine, f"--capture={file}")
    text = file.read_text()
    for private in ("secret", container_id("a"), "127.0.0.1", str(tmp_path)):
        assert private not in text
    assert "acpi-cpufreq" in text and not bmc.tokens

    (scratch := tmp_path / "scratch").mkdir()
    assert_is_that_machine(replay(file, env={"TMPDIR": str(scratch)})[1])
    assert not list(scratch.iterdir())


def test_a_capture_of_format_1_opens():
    assert_is_that_machine(replay(STORED)[1])


def test_what_was_refused_is_refused_in_the_replay(host, gpus, tmp_path):
    host.rapl("intel-rapl:0", "package-0").path.chmod(0)
    gpus.set(status=18)
    flags = [*host.flags, *gpus.flags, f"--capture={tmp_path}/c.json"]
    live = examine(*flags, wrapper=WITHOUT_PRIVILEGE)[1]
    status, found = replay(tmp_path / "c.json")
    assert (status, found["gpu"]) == (1, live["gpu"])
    assert found["meter"]["found"] == live["meter"]["found"].replace(str(host.sys), "/sys")


def test_an_ipmi_tools_answer_is_captured(host, tmp_path):
    tool = tmp_path / "ipmitool"
    write(tool, "#!/bin/sh\necho 'Host: secret'; echo 'Instantaneous power reading: 215 Watts'\n")
    tool.chmod(0o755)
    flags = ["--platform.meter=ipmi", f"--platform.ipmi-tool={tool}"]
    examine(*host.flags, *flags, f"--capture={tmp_path}/c.json")
    assert "secret" not in (tmp_path / "c.json").read_text()
    assert replay(tmp_path / "c.json")[1]["total"]["watts"] == 215


def test_this_machine_can_be_captured_and_replayed(tmp_path):
    live = examine(f"--capture={tmp_path}/c.json")[1]
    found = replay(tmp_path / "c.json")[1]
    assert found.keys() - {"cgroups", "processes"} >= live.keys() - {"cgroups", "processes"}
    assert found["cpu"]["found"].rpartition(",")[0] == live["cpu"]["found"].rpartition(",")[0]
    assert found.get("energy") == live.get("energy")


def changed(tmp_path, change):
    capture = json.loads((CAPTURES / "gh200.json").read_text())
    change(capture)
    write(tmp_path / "c.json", json.dumps(capture))
    return tmp_path / "c.json"


def with_files(files):
    return lambda capture: capture["frames"][1]["files"].update(files)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda capture: capture.clear(), "this is no capture"),
        (lambda capture: capture.update(version=2), "replay it with a newer joulectl"),
        (lambda capture: capture.update(frames=capture["frames"][:1]), "2 to 16 frames"),
        (lambda capture: capture["frames"][1].update(seconds=0), "frame 2 needs its seconds"),
        (lambda capture: capture["frames"][1].update(files=[]), "a frame needs its files"),
        (lambda capture: capture["frames"][0]["files"].pop("proc/stat"), "the file proc/stat"),
        (with_files({"sys/../../outside": "x"}), "no path that a capture can have"),
        (with_files({"sys/class/hwmon/hwmon9": {"link": "../../.."}}), "no path that a capture"),
        (
            with_files({"proc/1/fd/1": {"link": "../../../.."}, "proc/1/fd/1/outside": "x"}),
            "lay out",
        ),
    ],
)
def test_a_broken_capture_is_refused_and_leaves_nothing_behind(tmp_path, change, complaint):
    (scratch := tmp_path / "scratch").mkdir()
    done = run("doctor", f"--replay={changed(tmp_path, change)}", env={"TMPDIR": str(scratch)})
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("odd", ["text", -1, 1e300, [], [[]], {}, {"status": "x"}, True])
def test_answers_of_the_wrong_type_cost_only_those_answers(tmp_path, odd):
    def change(capture):
        card = capture["frames"][0]["nvml"]["cards"]["0"]
        card.update(dict.fromkeys([*card.keys() - {"uuid"}, "slices", "mig_mode", "gpm"], odd))
        capture["bmc"] = {"meter": "redfish", "resources": odd, "chassis": odd}

    assert replay(changed(tmp_path, change))[1]["zone grace"]["watts"] == 80


@pytest.mark.parametrize("odd", [-1, 0.5, 5e45])
def test_an_impossible_count_is_a_failed_answer(tmp_path, odd):
    def with_answer(answer):
        def change(capture):
            for frame in capture["frames"]:
                frame["nvml"]["cards"]["0"] |= {"millijoules": answer, "milliwatts": answer}

        return replay(changed(tmp_path, change))[1]["gpu 0"]

    assert with_answer(odd) == with_answer({"status": 999})


def test_a_capture_is_not_written_over_the_file_of_bmcs(host, bmc):
    done = run("doctor", *host.flags, *bmc.flags(), f"--capture={bmc.write_file()}")
    assert done.returncode == 2 and "bmc-1" in (bmc.folder / "bmcs.yaml").read_text()
