"""Runs clang-format, ruff, mypy and clang-tidy on the whole tree or on some of it."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".env/bin"


@dataclass(frozen=True)
class Batch:
    """Sources of one folder that are compiled with the same flags."""

    flags: tuple[str, ...]
    sources: tuple[Path, ...]


def project_files(paths: list[str]) -> list[Path]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output([*listing, "--", *paths], cwd=ROOT, text=True)
    return [ROOT / name for name in names.split("\0") if (ROOT / name).is_file()]


def run(tool: str, options: list[str], files: list[Path]) -> bool:
    command = [str(TOOLS / tool), *options, *map(str, files)]
    return not files or subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def batches(files: list[Path]) -> list[Batch]:
    wanted = set(files)
    groups: dict[tuple[Path, tuple[str, ...]], list[Path]] = defaultdict(list)
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source in wanted:
            wanted.remove(source)
            words = shlex.split(entry["command"])
            groups[source.parent, tuple(words[1 : words.index("-o")])].append(source)
    found = [Batch(flags, tuple(sources)) for (_, flags), sources in groups.items()]
    return sorted(found, key=lambda batch: -len(batch.sources))


def diagnostics(batch: Batch) -> list[str]:
    """Runs clang-tidy once, on one file that includes all of the batch."""
    with tempfile.NamedTemporaryFile("w", suffix=batch.sources[0].suffix) as unit:
        for source in batch.sources:
            unit.write(f'#include "{source}" // NOLINT(bugprone-suspicious-include)\n')
        unit.flush()
        options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}", unit.name]
        command = [
            str(TOOLS / "clang-tidy"),
            *options,
            "--",
            *batch.flags,
            "-ferror-limit=0",
        ]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return []
    found = re.split(r"(?m)^(?=/.*:\d+:\d+: error: )", result.stdout)
    return list(filter(None, found)) or [f"{batch.sources[0]}: {result.stderr}\n"]


def tidy(batch: Batch) -> list[str]:
    """Gives the findings.

    clang-tidy spends nearly all its time in LLVM's headers, so sources are checked
    together. Those whose names clash with an earlier source's are checked again.
    """

    def place(diagnostic: str) -> Path:
        return Path(diagnostic.split(":")[0])

    found = diagnostics(batch)
    broken = {place(each) for each in found if "[clang-diagnostic-" in each}
    if not broken or len(batch.sources) == 1:
        return found
    if broken < set(batch.sources):
        again = tuple(source for source in batch.sources if source in broken)
        kept = [each for each in found if place(each) not in broken]
        return kept + tidy(replace(batch, sources=again))
    middle = len(batch.sources) // 2
    halves = batch.sources[:middle], batch.sources[middle:]
    return [each for half in halves for each in tidy(replace(batch, sources=half))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", help="relative to the root; default: all")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--format", action="store_true", help="only reformat")
    arguments = parser.parse_args()

    files = project_files(arguments.paths)
    code = [
        file for file in files if file.suffix in {".c", ".cpp", ".cu", ".cuh", ".h"}
    ]
    python = [file for file in files if file.suffix == ".py"]
    if arguments.format:
        done = [run("clang-format", ["-i"], code), run("ruff", ["format"], python)]
        return not all(done)

    typed = [file for file in python if not file.is_relative_to(ROOT / "test")]
    passed = [
        run("clang-format", ["--dry-run", "--Werror"], code),
        run("ruff", ["format", "--check"], python),
        run("ruff", ["check"], python),
        run("mypy", ["--strict"], typed),
    ]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for findings in pool.map(tidy, batches(code)):
            print(*findings, sep="", end="", flush=True)
            passed.append(not findings)
    print("The linters found " + ("nothing." if all(passed) else "problems."))
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
