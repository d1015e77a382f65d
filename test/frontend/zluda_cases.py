"""Runs ZLUDA's PTX test cases and compares their results with the values that it expects.

    wis run python3 test/frontend/zluda_cases.py ZLUDA/ptx/src/test/spirv_run

The folder is not part of this project. Without `wis run`, NVIDIA's driver runs the cases.
"""

import argparse
import math
import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from driver import CudaError, Driver

FORMATS = {
    "u8": "B",
    "i8": "b",
    "u16": "H",
    "i16": "h",
    "u32": "I",
    "i32": "i",
    "u64": "Q",
}
FORMATS |= {"i64": "q", "f16": "e", "f32": "f", "f64": "d"}
NAMED = {"NAN": math.nan, "INFINITY": math.inf, "NEG_INFINITY": -math.inf}


def parse_value(text: str) -> tuple[float, str | None]:
    """One of the Rust expressions that the cases use, and its type if it states one."""
    text = text.replace("half::", "").replace("std::", "")
    if text.endswith(".to_bits()"):
        return struct.unpack("H", struct.pack("e", parse_value(text[:-10])[0]))[
            0
        ], "u16"
    if match := re.fullmatch(r"(f\d+)::from_(\w+)\((.*)\)", text):
        value = parse_value(match[3])[0]
        if match[2] == "bits":
            value = struct.unpack_from(FORMATS[match[1]], struct.pack("Q", value))[0]
        return value, match[1]
    if match := re.fullmatch(r"(f\d+)::consts::PI(?:/(.*))?", text):
        return math.pi / parse_value(match[2] or "1")[0], match[1]
    if match := re.fullmatch(r"([uif])(\d+)::(.*)", text):
        top = 1 << (int(match[2]) - (match[1] == "i"))
        values = NAMED | {"MIN": -top, "MAX": top - 1, "max_value()": top - 1}
        return values[match[3]], match[1] + match[2]
    suffixes = r"[ui]\d+" if "0x" in text else r"[uif]\d+"
    match = re.fullmatch(rf"(.*?)({suffixes})?", text.replace("_", ""))
    assert match
    return (float(match[1]) if "." in match[1] else int(match[1], 0)), match[2]


def parse_array(text: str) -> tuple[bytes, str]:
    values = [parse_value(item) for item in text.split(",") if item]
    untyped = "f64" if isinstance(values[0][0], float) else "i32"
    kind = next((kind for _, kind in values if kind), untyped)
    if kind == "u128":
        return b"".join(int(value).to_bytes(16, "little") for value, _ in values), "Q"
    return b"".join(struct.pack(FORMATS[kind], value) for value, _ in values), FORMATS[
        kind
    ]


@dataclass
class Case:
    name: str
    inputs: list[bytes]
    expected: bytes
    format: str
    threads: int


def read_cases(folder: Path) -> Iterator[Case]:
    source = re.sub(r"//.*", "", (folder / "mod.rs").read_text())
    for macro, body in re.findall(
        r"^(test_ptx\w*)!\((.*?)\);", source, re.DOTALL | re.MULTILINE
    ):
        body = re.sub(r"\s", "", body)
        if arrays := [parse_array(text) for text in re.findall(r"\[(.*?)\]", body)]:
            inputs = [data for data, _ in arrays[:-1]]
            yield Case(
                body.split(",")[0], inputs, *arrays[-1], 64 if "warp" in macro else 1
            )


def run_case(driver: Driver, case: Case, ptx: Path) -> str | None:
    """What went wrong, if anything."""
    try:
        buffers = [*case.inputs, bytes(len(case.expected))]
        result = driver.run(
            driver.load(ptx.read_bytes()), case.name, buffers, case.threads
        )
    except CudaError as error:
        return str(error)
    got, expected = (
        [*struct.iter_unpack(case.format, data)] for data in (result, case.expected)
    )
    for index, (a, b) in enumerate(zip(got, expected, strict=True)):
        if a != b:
            return f"element {index} is {a[0]}, not {b[0]}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ptxas", help="skip the cases that this assembler refuses")
    parser.add_argument("--skip", nargs="*", default=[], metavar="NAME")
    options = parser.parse_args()
    driver = Driver()
    passed = failed = skipped = 0
    for case in read_cases(options.folder):
        ptx = options.folder / f"{case.name}.ptx"
        assemble = [options.ptxas, "-arch=sm_90", "-O0", "-o", "/dev/null", ptx]
        if case.name in options.skip or (
            options.ptxas
            and subprocess.run(assemble, capture_output=True, check=False).returncode
        ):
            print(f"skipped {case.name}")
            skipped += 1
        elif problem := run_case(driver, case, ptx):
            print(f"FAILED {case.name}: {problem}")
            failed += 1
        else:
            passed += 1
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
