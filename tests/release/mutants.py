#!/usr/bin/python3
"""Breaks important lines one by one, in a copy of the tree. A test must fail for each."""

import re
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
COPY = REPOSITORY / "build-mutants"

# What goes wrong, the file, its line, the broken line, and the tests if not the unit tests.
MUTANTS = [
    ("a counter's wrap loses energy", "measure/core/attribution/meter.cpp",
     "after.range - before.value + after.value", "after.value", "tests/cli/measure/test_meters.py"),
    ("parts no longer sum to the whole", "base/apportion.cpp",
     "++parts[i];", "parts[i] += 0;", None),
    ("a bill loses cents", "bill/core/money/money.cpp",
     "result[*next] += unit;", "result[*next] += Money();", None),
    ("a stale claim keeps its floor", "scale/core/reconcile/floor.cpp",
     "now >= expiry ||", "now - now > expiry - expiry ||", None),
    ("a floor passes the HPA's maximum", "scale/core/reconcile/floor.cpp",
     "target.maximum.value_or(replicas)", "replicas", None),
    ("the simulated HPA has no tolerance", "scale/core/simulation/hpa.cpp",
     "is_tolerated(ratio) ?", "is_tolerated(ratio + 9) ?", None),
    ("a cell becomes a formula", "platform/views/csv.cpp", '"=+-@"', '"+-@"', None),
    ("a name becomes markup", "platform/views/html/markup.cpp", '"&<>\\"\'"', '"&>\\"\'"', None),
    ("any password is taken after the right one", "platform/io/http/basic_auth.cpp",
     " && known->second == digest", " && digest", "tests/cli/platform/test_web_config.py"),
    ("YAML aliases expand without bound", "platform/io/yaml/yaml.cpp",
     "size_ > max_size_", "size_ > 64 * max_size_", "tests/cli/platform/test_limits.py"),
    ("a team sees another's rows", "serve/core/viewer.cpp",
     "return std::nullopt;", "continue;", "tests/cli/serve/test_serve_access.py"),
    ("any service account may scrape", "platform/io/kube/token_review.cpp",
     "count(settings.accounts, account) > 0", "count(settings.accounts, account) >= 0",
     "tests/cli/platform/test_scraper_tokens.py"),
]  # fmt: skip


def run(*command, check=False):
    done = subprocess.run(command, cwd=COPY, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def failing_test(tests):
    """The name of the first, or None."""
    run("cmake", "--build", "build", "--target", "joulectl" if tests else "unit_tests", check=True)
    unit = ["ctest", "--test-dir", "build", "--output-on-failure"]
    done = run(*([sys.executable, "-m", "pytest", "-x", tests] if tests else unit))
    named = re.search(r"(?:\[  FAILED  \]|^FAILED) (\S+)", done.stdout, re.MULTILINE)
    return named[1] if named else done.returncode and "(a crash)"


def main():
    COPY.mkdir(exist_ok=True)
    copy = f"git ls-files -z | tar --null -T- -c | tar -xmC {COPY.name}"
    subprocess.run(copy, shell=True, check=True, cwd=REPOSITORY)
    run("cmake", "--preset", "test", "-DJOULECTL_WERROR=ON", check=True)
    for tests in {tests for *_, tests in MUTANTS}:
        assert not failing_test(tests), f"{tests or 'a unit test'} fails with nothing broken"

    survivors = 0
    for fault, name, line, broken, tests in MUTANTS:
        file = COPY / "src" / name
        whole = file.read_text()
        assert whole.count(line) == 1, f"{name} no longer has: {line}"
        file.write_text(whole.replace(line, broken))
        caught = failing_test(tests)
        file.write_text(whole)
        print(f"{fault}: {caught or 'NO TEST FAILS'}", flush=True)
        survivors += not caught
    sys.exit(1 if survivors else 0)


if __name__ == "__main__":
    main()
