"""Runs clang-format, ruff, mypy and clang-tidy on the whole tree or on some of it."""

import argparse
import json
import os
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


def tidy(batch: Batch) -> str:
    """Gives the findings.

    clang-tidy spends nearly all its time in LLVM's headers, so a batch is checked as
    one file. If its sources do not compile together, each half is checked alone.
    """
    suffix = batch.sources[0].suffix
    with tempfile.NamedTemporaryFile("w", suffix=suffix) as unit:
        for source in batch.sources:
            unit.write(f'#include "{source}" // NOLINT(bugprone-suspicious-include)\n')
        unit.flush()
        options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
        command = [str(TOOLS / "clang-tidy"), *options, unit.name, "--", *batch.flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return ""
    middle = len(batch.sources) // 2
    if middle == 0 or "[clang-diagnostic-" not in result.stdout:
        return result.stdout + result.stderr
    halves = batch.sources[:middle], batch.sources[middle:]
    return "".join(tidy(replace(batch, sources=half)) for half in halves)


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
            print(findings, end="", flush=True)
            passed.append(not findings)
    print("The linters found " + ("nothing." if all(passed) else "problems."))
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
