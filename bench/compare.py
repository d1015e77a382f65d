#!/usr/bin/env python3
"""Runs the same programs on NVIDIA's plain driver, under MPS and through WIS, and prints the ratios."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

MIB = 1 << 20


@dataclass
class Arrangement:
    """A way to run a CUDA program."""

    root: Path
    prefix: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    server: int | None = None

    def start(self, program: str, *arguments: str) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [*self.prefix, str(self.root / "bench/bin" / program), *arguments],
            env=os.environ | self.variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )


@contextmanager
def plain(root: Path, scratch: Path) -> Iterator[Arrangement]:
    # An empty pipe folder keeps any MPS of the host's out of the baseline.
    yield Arrangement(root, variables={"CUDA_MPS_PIPE_DIRECTORY": str(scratch)})


@contextmanager
def mps(root: Path, scratch: Path) -> Iterator[Arrangement]:
    variables = {
        "CUDA_MPS_PIPE_DIRECTORY": str(scratch),
        "CUDA_MPS_LOG_DIRECTORY": str(scratch),
    }
    control = "nvidia-cuda-mps-control"
    subprocess.run([control, "-d"], env=os.environ | variables, check=True)
    try:
        yield Arrangement(root, variables=variables)
    finally:
        subprocess.run(
            [control], input=b"quit\n", env=os.environ | variables, check=True
        )


@contextmanager
def wis(root: Path, scratch: Path, *options: str) -> Iterator[Arrangement]:
    variables = {
        "WIS_STATE": str(scratch),
        "XDG_CACHE_HOME": str(scratch),
        "WIS_NATIVE": "never",
    }
    with subprocess.Popen(
        [root / "bin/wisd", *options],
        env=os.environ | variables,
        stderr=subprocess.PIPE,
    ) as server:
        assert server.stderr
        server.stderr.readline()
        try:
            yield Arrangement(
                root, [str(root / "bin/wis"), "run"], variables, server.pid
            )
        finally:
            server.terminate()


ARRANGEMENTS: dict[str, Callable[[Path, Path], AbstractContextManager[Arrangement]]] = {
    "plain": plain,
    "MPS": mps,
    "WIS": wis,
}


def output_of(process: "subprocess.Popen[str]") -> str:
    output, _ = process.communicate()
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return output


@contextmanager
def warm(
    how: Arrangement, count: int, *arguments: str
) -> Iterator[list["subprocess.Popen[str]"]]:
    """Processes of one workload that have all said that they are ready."""
    with ExitStack() as stack:
        group = [
            stack.enter_context(how.start("workloads", *arguments))
            for _ in range(count)
        ]
        for process in group:
            assert process.stdout
            if process.stdout.readline() != "ready\n":
                raise subprocess.CalledProcessError(process.wait(), process.args)
        yield group


def together(count: int, *arguments: str) -> Callable[[Arrangement], float]:
    """The sum of the processes' figures over one interval."""

    def measure(how: Arrangement) -> float:
        with warm(how, count, *arguments) as group:
            start = time.monotonic() + 0.1
            for process in group:
                print(start, 0.7, file=process.stdin, flush=True)
            return sum(float(output_of(process)) for process in group)

    return measure


def start_seconds(how: Arrangement) -> float:
    return statistics.median(together(1, "start")(how) for _ in range(5))


def footprint(how: Arrangement) -> float:
    def used() -> int:
        query = [
            "nvidia-smi",
            "--query-gpu=memory.used",
            "--format=csv,noheader,nounits",
        ]
        return sum(map(int, subprocess.check_output(query).split()))

    with warm(how, 1, "idle"):
        before = used()
        with warm(how, 4, "idle"):
            return (used() - before) / 4


def idle_cores(how: Arrangement) -> float:
    """The processor time of the server, its children and eight idle tenants."""
    with warm(how, 8, "idle") as group:
        pids = [process.pid for process in group]
        if how.server:
            pids.append(how.server)
            for children in Path(f"/proc/{how.server}/task").glob("*/children"):
                pids += map(int, children.read_text().split())

        def spent() -> float:
            # The number that clock_getcpuclockid(3) gives for a process.
            return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)

        time.sleep(0.2)
        before = spent()
        time.sleep(2)
        return (spent() - before) / 2


@dataclass
class Row:
    name: str
    measure: Callable[[Arrangement], float]
    unit: str
    scale: float
    baselines: tuple[str, ...]
    target: str = ""
    lower_is_better: bool = False


def copy_row(name: str, workload: str, size: int, target: str = "") -> Row:
    return Row(name, together(1, workload, str(size)), "GB/s", 1e-9, ("plain",), target)


BOTH = ("plain", "MPS")
ROWS = [
    Row("tiny, 1 process", together(1, "tiny"), "M/s", 1e-6, ("plain",), "2.5x"),
    Row("tiny mixed, 1 process", together(1, "mixed"), "M/s", 1e-6, ("plain",), "2x"),
    Row("tiny shuffled, 1 process", together(1, "shuffled"), "M/s", 1e-6, ("plain",)),
    Row("tiny, 8 processes", together(8, "tiny"), "M/s", 1e-6, ("MPS",), "3.5x"),
    Row("tiny mixed, 8 processes", together(8, "mixed"), "M/s", 1e-6, ("MPS",), "2.5x"),
    Row("tiny shuffled, 8 processes", together(8, "shuffled"), "M/s", 1e-6, ("MPS",)),
    Row(
        "farm, 8 processes",
        together(8, "farm"),
        "k/s",
        1e-3,
        BOTH,
        "8x plain, 0.97x MPS",
    ),
    Row("start", start_seconds, "ms", 1e3, BOTH, "5x MPS", True),
    Row("footprint", footprint, "MiB", 1, ("plain",), "16x", True),
    copy_row("upload, 1 GiB pageable", "upload", 1024 * MIB, "2x"),
    copy_row("upload, 16 MiB pageable", "upload", 16 * MIB),
    copy_row("upload, 256 KiB pageable", "upload", MIB // 4),
    copy_row("download, 1 GiB pageable", "download", 1024 * MIB),
    copy_row("download, 4 KiB pageable", "download", 4096),
    copy_row("upload, 1 GiB pinned", "pinned", 1024 * MIB, "0.97x"),
    Row("ping", together(1, "ping"), "µs", 1e6, ("plain",), "0.87x", True),
    Row("idle, 8 tenants", idle_cores, "% of a core", 100, (), "under 1%", True),
]


def kernel_times(how: Arrangement) -> dict[str, tuple[float, str]]:
    """Each kernel's microseconds and checksum."""
    lines = map(str.split, output_of(how.start("kernels")).splitlines())
    return {
        name: (float(microseconds), checksum) for name, microseconds, checksum in lines
    }


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    for cells in [heads, ["---"] * len(heads), *rows]:
        print("|", " | ".join(cells), "|")
    print()


def describe(row: Row, figures: dict[str, float]) -> list[str]:
    ratios = []
    for name in row.baselines:
        if name in figures and figures.get("WIS"):
            ratio = figures["WIS"] / figures[name]
            ratios.append(f"{1 / ratio if row.lower_is_better else ratio:.2f}x {name}")
    values = [
        f"{figures[name] * row.scale:.3g}" if name in figures else ""
        for name in ARRANGEMENTS
    ]
    return [row.name, row.unit, *values, ", ".join(ratios), row.target]


def print_kernels(runs: dict[str, dict[str, tuple[float, str]]]) -> None:
    theirs = runs.pop("plain")
    rows = [[name, f"{microseconds:.1f}"] for name, (microseconds, _) in theirs.items()]
    means = ["geometric mean", ""]
    for ours in runs.values():
        speeds = []
        for row, (name, (microseconds, checksum)) in zip(
            rows, theirs.items(), strict=True
        ):
            if ours[name][1] != checksum:
                raise SystemExit(f"the kernel {name} gives another result through WIS")
            speeds.append(microseconds / ours[name][0])
            row.append(f"{speeds[-1]:.2f}x")
        means.append(f"{statistics.geometric_mean(speeds):.2f}x")
    print_table(
        ["Kernel", "plain, µs", *(f"Speed of {name}" for name in runs)], [*rows, means]
    )


def main() -> None:
    here = Path(__file__).resolve().parent.parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--root",
        type=Path,
        default=here if (here / "bin/wis").exists() else here / "build",
        help="the build tree or bundle",
    )
    parser.add_argument(
        "--under", nargs="+", choices=ARRANGEMENTS, default=list(ARRANGEMENTS)
    )
    parser.add_argument(
        "only", nargs="*", help="run the rows that start with these, or `kernels`"
    )
    options = parser.parse_args()
    wanted = tuple(options.only) or ("",)
    rows = [row for row in ROWS if row.name.startswith(wanted)]

    figures: dict[str, dict[str, float]] = {row.name: {} for row in rows}
    kernels = {}
    for name in options.under:
        with (
            tempfile.TemporaryDirectory() as scratch,
            ARRANGEMENTS[name](options.root, Path(scratch)) as how,
        ):
            # Servers make their context for the first client.
            together(1, "idle")(how)
            for row in rows:
                if name == "WIS" or name in row.baselines:
                    figures[row.name][name] = row.measure(how)
            if name != "MPS" and "kernels".startswith(wanted):
                kernels[name] = kernel_times(how)

    print_table(
        ["Workload", "Unit", *ARRANGEMENTS, "WIS is better by", "Target"],
        [describe(row, figures[row.name]) for row in rows],
    )
    if len(kernels) == 2:
        with (
            tempfile.TemporaryDirectory() as scratch,
            wis(options.root, Path(scratch), "--specialise=false") as how,
        ):
            kernels["WIS's general code"] = kernel_times(how)
        print_kernels(kernels)


if __name__ == "__main__":
    main()
