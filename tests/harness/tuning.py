"""`tune` and `restore` on one node, and real cpusets for them."""

import os
from pathlib import Path

from harness import binary
from harness.cgroups import TOP, Cgroups


class Node:
    """Runs the commands with a journal of its own. `cpus` is a FakeCpufreq, if there is one."""

    def __init__(self, folder: Path, flags, cpus=None):
        self.folder, self.cpus, self.journal = folder, cpus, folder / "state/journal"
        self.flags = [*flags, f"--journal={self.journal}"]
        self.kubelet_state = folder / "cpu_manager_state"
        self.started = []

    @property
    def wrapper(self):
        return self.cpus.wrapper if self.cpus else []

    def _words(self, flags):
        return ["tune", *self.flags, f"--kubelet.cpu-manager-state={self.kubelet_state}", *flags]

    def tune(self, *flags):
        """Applies, and puts back at once."""
        return binary.run(*self._words(flags), "--duration=0", wrapper=self.wrapper)

    def hold(self, *flags, wrapper=()):
        """Returns the running tuner, once it has applied all."""
        command = [*wrapper, *self.wrapper, binary.BINARY, *self._words(flags)]
        tuner = binary.Agent(command, self.folder / f"tuner-{len(self.started)}")
        self.started.append(tuner)
        self.await_log(tuner, "holding until")
        return tuner

    @staticmethod
    def await_log(tuner, text):
        binary.wait_for(lambda: text in tuner.log or tuner.process.poll() is not None, repr(text))
        assert text in tuner.log

    def restore(self, *flags):
        return binary.run("restore", *self.flags, *flags, wrapper=self.wrapper)

    def close(self):
        for tuner in self.started:
            tuner.stop()


def own_cpuset():
    """The caller's cgroup in a v1 cpuset hierarchy, if it can be written and has two CPUs."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        folder = TOP / "cpuset" / path.lstrip("/")
        if "cpuset" in controllers.split(",") and os.access(folder, os.W_OK):
            return folder if len(os.sched_getaffinity(0)) > 1 else None
    return None


class Cpusets(Cgroups):
    """Real ones below the caller's own. In `sys` they are the whole hierarchy."""

    def __init__(self, parent: Path, sys: Path):
        super().__init__([parent])
        (sys / "fs/cgroup").mkdir(parents=True, exist_ok=True)
        (sys / "fs/cgroup/cpuset").symlink_to(self.roots[0])

    def make(self, path):
        """As a runtime does, it copies the parent's CPUs."""
        folder = self.roots[0] / super().make(path)
        for name in ("cpuset.mems", "cpuset.cpus"):
            (folder / name).write_text((folder.parent / name).read_text())
        return path

    def cpus(self, path):
        return (self.roots[0] / path / "cpuset.cpus").read_text().strip()
