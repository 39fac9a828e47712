"""What `tune` sets, against a fake of each cpufreq driver and a fake NVML."""

import errno
import json
import signal
import subprocess
from pathlib import Path

import pytest

from fakes.cpufreq import DRIVERS
from fakes.gpus import NO_PERMISSION

PLAN = Path(__file__).parents[1] / "stored/plan-format-1.json"


@pytest.mark.parametrize("kernel", [{"strict": True}, {"late": 0.05}])
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_cap_below_the_minimum_lowers_that_too_and_both_come_back(tunable, driver, kernel):
    node = tunable(driver, cores=2, **kernel)
    node.cpus.set(min=3_000_000)
    before = node.cpus.state()
    tuner = node.hold("--cpu.max-mhz=1600")
    assert node.cpus.mhz() == node.cpus.mhz("scaling_min_freq") == [1600, 1600]
    assert tuner.stop() == 0
    assert node.cpus.state() == before
    assert not node.journal.exists()


def test_a_range_above_the_present_one_raises_the_maximum_first(tunable):
    node = tunable(cores=1, strict=True)
    node.cpus.set(max=1_000_000)
    assert node.tune("--cpu.min-mhz=2000", "--cpu.max-mhz=3000").returncode == 0
    assert [text for _, text in node.cpus.writes] == ["3000000", "2000000", "800000", "1000000"]


@pytest.mark.parametrize("driver", ["intel_pstate", "amd-pstate-epp"])
@pytest.mark.parametrize(
    ("governor", "flag", "held"),
    [
        ("performance", "--cpu.epp=power", ("powersave", "power")),
        ("powersave", "--cpu.governor=performance", ("performance", "performance")),
    ],
)
def test_the_governor_and_the_epp_that_it_hides_both_come_back(
    tunable, driver, governor, flag, held
):
    node = tunable(driver, cores=1)
    node.cpus.set(governor=governor, epp="balance_power")
    before = node.cpus.state()
    tuner = node.hold(flag)
    assert node.cpus.state()[1][0][2:4] == held
    assert (tuner.stop(), node.cpus.state()) == (0, before)


def test_the_speed_of_the_userspace_governor_comes_back(tunable):
    node = tunable("acpi-cpufreq", cores=1)
    node.cpus.set(governor="userspace", setspeed=1_600_000)
    assert node.tune("--cpu.governor=ondemand").returncode == 0
    assert node.cpus.state()[1][0][2::2] == ("userspace", 1_600_000)


@pytest.mark.parametrize("driver", DRIVERS)
def test_turbo_goes_off_and_on_and_an_admins_cap_survives(tunable, driver):
    node = tunable(driver, cores=2)
    node.cpus.set(0, max=2_400_000)
    before = node.cpus.state()
    tuner = node.hold("--cpu.turbo=off")
    assert (node.cpus.turbo, node.cpus.mhz()) == (False, [2400, 3600])
    assert (tuner.stop(), node.cpus.state()) == (0, before)
    assert "warn" not in tuner.log.lower()


def test_a_table_takes_the_entry_below_and_a_list_takes_only_its_policies(tunable):
    node = tunable("acpi-cpufreq")
    tuner = node.hold("--cpu.max-mhz=2900", "--cpu.list=1-2")
    assert node.cpus.mhz() == [3601, 2400, 2400, 3601]
    assert "CPU 1-2 has no 2900 MHz, so its cap is 2400 MHz" in tuner.log


@pytest.mark.parametrize(
    ("tells_turbo", "asked", "cap"),
    [(True, 3900, 3600), (True, 4000, 3601), (True, 3601, 3601), (False, 3900, 3600)],
)
def test_a_cap_within_turbo_keeps_out_the_entry_that_stands_for_all_of_it(
    tunable, tells_turbo, asked, cap
):
    node = tunable("acpi-cpufreq", cores=1, tells_turbo=tells_turbo)
    tuner = node.hold(f"--cpu.max-mhz={asked}")
    assert node.cpus.mhz() == [cap]
    assert node.cpus.mhz("scaling_cur_freq") == [{3600: 3600, 3601: 4000}[cap]]
    assert ("so its cap is 3600 MHz" in tuner.log) == (cap == 3600) == ("cap is" in tuner.log)


def test_the_firmwares_limit_is_not_taken_for_the_original(tunable):
    node = tunable("acpi-cpufreq", cores=1)
    node.cpus.set(bios_limit=3_000_000)
    assert node.tune("--cpu.max-mhz=1600").returncode == 0
    node.cpus.set(bios_limit=None)
    assert node.cpus.mhz() == [3601]


def test_a_cap_that_the_hardware_ignores_is_a_warning_and_stays(tunable):
    node = tunable(cores=1, ignores_caps=True)
    node.await_log(node.hold("--cpu.max-mhz=1100"), "the hardware ignores the cap of policy0")
    assert node.cpus.mhz() == [1100]


def test_it_does_not_fight_tuned_and_leaves_what_that_has_set(tunable):
    node = tunable(cores=2)
    tuner = node.hold("--cpu.max-mhz=1600")
    node.cpus.set(0, max=3_000_000)
    node.await_log(tuner, "policy0's maximum was changed from 1600 MHz to 3000 MHz")
    assert tuner.stop() == 0
    assert node.cpus.mhz() == [3000, 4000]
    assert len(node.cpus.writes) == 3


def test_heat_that_hides_the_cap_does_not_leave_it_behind(tunable):
    node = tunable(cores=1)
    tuner = node.hold("--cpu.max-mhz=2400")
    node.cpus.set(limit=1_200_000)
    assert tuner.stop() == 0
    node.cpus.set(limit=None)
    assert node.cpus.mhz() == [4000]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGQUIT])
def test_any_signal_to_stop_puts_it_back(tunable, number):
    node = tunable(cores=1)
    # The tests themselves may run under nohup, and the tuner would inherit that.
    tuner = node.hold("--cpu.max-mhz=1600", wrapper=["env", "--default-signal"])
    tuner.process.send_signal(number)
    assert (tuner.process.wait(30), node.cpus.mhz()) == (0, [4000])


def test_under_nohup_it_holds_through_a_hangup(tunable):
    node = tunable(cores=1)
    tuner = node.hold("--cpu.max-mhz=1600", wrapper=["nohup"])
    tuner.process.send_signal(signal.SIGHUP)
    with pytest.raises(subprocess.TimeoutExpired):
        tuner.process.wait(1)
    assert node.cpus.mhz() == [1600]
    assert (tuner.stop(), node.cpus.mhz()) == (0, [4000])


@pytest.mark.parametrize(
    "file", ["policy2/scaling_max_freq", "policy3/scaling_governor", "no_turbo"]
)
def test_a_refusal_midway_rolls_back(tunable, file):
    node = tunable()
    node.cpus.refusals[file] = errno.EPERM
    before = node.cpus.state()
    done = node.tune("--cpu.max-mhz=1600", "--cpu.governor=performance", "--cpu.turbo=off")
    assert (done.returncode, node.cpus.state()) == (3, before)
    assert f"{file}: Operation not permitted" in done.stderr
    assert not node.journal.exists()


def test_a_dry_run_prints_the_writes_of_a_real_one_and_makes_none(tunable):
    node = tunable("amd-pstate-epp", cores=2)
    flags = ["--cpu.max-mhz=1600", "--cpu.epp=power", "--cpu.turbo=off", "--format=json"]
    planned = json.loads(node.tune(*flags, "--dry-run").stdout)["rows"]
    assert not node.cpus.steps
    assert not node.journal.parent.exists()
    node.hold(*flags)
    assert [row["to"] for row in planned] == [text for _, text in node.cpus.writes]
    assert len(planned) == 1 + 2 * 2


def test_with_no_cpufreq_it_says_so(joulectl, host, tmp_path):
    done = joulectl("tune", *host.flags, "--cpu.max-mhz=1600", "--journal", tmp_path / "journal")
    assert done.returncode == 3
    assert "no cpufreq" in done.stderr


def test_gpus_get_a_limit_and_clocks_and_return_to_the_admins_limit(tunable, gpus):
    node, cards = tunable(), [gpus.card(), gpus.card()]
    (gpus.folder / "limit-1").write_text("650000")
    tuner = node.hold("--gpu.max-watts=300", "--gpu.max-mhz=1200", "--gpu.device=1")
    assert [(card.limit, card.clocks) for card in cards] == [(700, None), (300, [0, 1200])]
    assert tuner.stop() == 0
    assert [(card.limit, card.clocks) for card in cards] == [(700, None), (650, None)]


def test_a_card_that_refuses_rolls_back_the_cpus_and_the_other_card(tunable, gpus):
    node, first = tunable(cores=1), gpus.card()
    gpus.card(errors={"lock_clocks": NO_PERMISSION})
    done = node.tune("--cpu.max-mhz=1600", "--gpu.max-watts=300", "--gpu.max-mhz=1200")
    assert (done.returncode, first.limit, first.clocks, node.cpus.mhz()) == (3, 700, None, [4000])
    assert "run as root" in done.stderr
    assert not node.journal.exists()


def test_it_applies_what_plan_writes(joulectl, tunable, gpus, tmp_path):
    node, card = tunable(), gpus.card()
    points = [
        {"mhz": 4000, "seconds": 0.1, "watts": 16},
        {"mhz": 2400, "seconds": 0.12, "watts": 6},
    ]
    limits = [(700, 1, 690), (400, 1.05, 395)]
    limits = [dict(zip(("limit_watts", "seconds", "watts"), one, strict=True)) for one in limits]
    scenario = {
        "nodes": [{"name": "n", "cores": 4, "idle_watts": 12, "domains": 2, "reserved_cores": 2}],
        "workloads": [
            {"name": "w", "rate": 1, "slo": {"quantile": 0.9, "seconds": 2}, "profile": points}
        ],
        "gpus": [{"name": "train", "profile": limits}],
    }
    (tmp_path / "scenario.yaml").write_text(json.dumps(scenario))
    joulectl("plan", tmp_path / "scenario.yaml", "--output", tmp_path / "plan.json")
    node.hold("--plan", tmp_path / "plan.json", "--plan.gpu-job=train")
    assert (node.cpus.mhz(), card.limit) == ([4000, 4000, 2400, 2400], 400)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "say what to set"),
        (["--kube.node-name=n", "--cpu.max-mhz=2000"], "the NodeTuning says what to set"),
        (["--cpu.max-mhz=200"], "give at least 800"),
        (["--cpu.min-mhz=3000", "--cpu.max-mhz=2000"], "the minimum is above"),
        (["--cpu.governor=ondemand"], "give one of performance, powersave"),
        (["--cpu.epp=256"], "or 0 to 255"),
        (["--cpu.epp=power", "--cpu.governor=performance"], "use powersave"),
        (["--cpu.max-mhz=2000", "--cpu.list=3-5"], "CPU 4-5 is offline or absent"),
        (["--cpu.max-mhz=2000", "--gpu.max-watts=100"], "give 200 to 700"),
        (["--gpu.max-mhz=3000"], "give at most 1980"),
        (["--gpu.max-watts=300", "--gpu.device=7"], 'no GPU "7"'),
        (["--pin=/a/../b=1"], "is not a cgroup"),
        (["--pin=/a"], "names no CPUs"),
        ([f"--plan={PLAN}"], "say which is meant here, with --plan.node"),
        ([f"--plan={PLAN}", "--plan.node=worker-1", "--plan.cgroup=x=/x"], 'puts no "x" on'),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_write(tunable, gpus, flags, message):
    node = tunable()
    gpus.card()
    done = node.tune(*flags)
    assert (done.returncode, node.cpus.writes) == (2, [])
    assert message in done.stderr
