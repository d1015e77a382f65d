#!/usr/bin/env python3
"""Runs built programs of NVIDIA's cuda-samples through WIS, and checks that none ran native code.

The folder has a folder for each sample, with a program of the same name and its data files. A
sample checks its own results and reports them in its exit status.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# What a sample returns when the device lacks something that it needs.
WAIVED = 2
# A few samples print their verdict and exit with zero whatever it is.
COMPLAINT = re.compile(r"\bFAILED\b|\bFAIL\b|[Tt]est failed|DOES NOT MATCH")


@dataclass
class Outcome:
    name: str
    verdict: str
    seconds: float
    launches: int = 0
    detail: str = ""


def run(program: Path, wis: list[str], timeout: float) -> Outcome:
    """Runs one sample, with the words of a file named `arguments` beside it if there is one."""
    extra = program.with_name("arguments")
    arguments = extra.read_text().split() if extra.exists() else []
    start = time.monotonic()
    with tempfile.NamedTemporaryFile("r", suffix=".json") as stats:
        try:
            done = subprocess.run(
                [*wis, "--stats", stats.name, str(program), *arguments],
                cwd=program.parent,
                env={**os.environ, "WIS_NATIVE": "never"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=timeout,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return Outcome(program.name, "FAIL", timeout, detail="timed out")
        launches = json.loads(stats.read() or "{}").get("launches")

    outcome = Outcome(program.name, "FAIL", time.monotonic() - start)
    if done.returncode == WAIVED:
        outcome.verdict = "waived"
    elif done.returncode != 0 or COMPLAINT.search(done.stdout):
        lines = (done.stdout.splitlines()[-2:] + done.stderr.splitlines())[:6]
        outcome.detail = "\n    ".join([f"exit status {done.returncode}", *lines])
    elif launches is None:
        outcome.detail = "it did not use WIS"
    elif launches["native"] != 0:
        outcome.detail = f"{launches['native']} native launches"
    else:
        outcome.verdict, outcome.launches = "pass", launches["wis"]
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="the built samples")
    parser.add_argument("--wis", default="wis", help="the wis program")
    parser.add_argument("--device", default="auto")
    parser.add_argument(
        "--jobs", type=int, default=1, help="how many samples run at once"
    )
    parser.add_argument(
        "--timeout", type=float, default=120, help="seconds for each sample"
    )
    parser.add_argument("names", nargs="*", help="the samples to run; all by default")
    options = parser.parse_args()

    folder = options.folder.resolve()
    names = options.names or sorted(
        each.name for each in folder.iterdir() if each.is_dir()
    )
    if missing := [name for name in names if not (folder / name / name).is_file()]:
        parser.error(f"{folder} has no program for {', '.join(missing)}")
    wis = [os.path.abspath(options.wis) if os.sep in options.wis else options.wis]
    wis += ["run", "--device", options.device]

    verdicts = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for outcome in pool.map(
            lambda name: run(folder / name / name, wis, options.timeout), names
        ):
            verdicts.append(outcome.verdict)
            detail = outcome.detail or f"{outcome.launches} launches"
            print(
                f"{outcome.verdict:6} {outcome.name:28} {outcome.seconds:6.1f} s  {detail}",
                flush=True,
            )
    passed, failed = verdicts.count("pass"), verdicts.count("FAIL")
    print(
        f"{passed} passed with no native launch, {failed} failed, {verdicts.count('waived')} waived"
    )
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
