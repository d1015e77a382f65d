"""Runs seeded programs of random branches and guards, and checks them with an interpreter.

Loops may be irreducible, registers may be read before they are written, and the carry flag lives
across blocks, so the programs exercise how registers become SSA values.
"""

import random
import struct
import sys
from dataclasses import dataclass

from driver import Driver

REGISTERS, PREDICATES, LABELS, THREADS, FUEL = 6, 3, 8, 32, 40
MASK = 0xFFFFFFFF
TEMPLATES = {
    "add": "add.u32 r{d}, r{a}, r{b};",
    "mov": "mov.b32 r{d}, r{a};",
    "mix": "mad.lo.u32 r{d}, r{a}, 2654435761, thread;",
    "float": "cvt.rz.f32.u8 r{d}, r{a};",
    "carry": "addc.cc.u32 r{d}, r{a}, r{b};",
    "compare": "setp.lt.u32 p{p}, r{a}, r{b};",
    "call": "call (r{d}), difference, (r{a}, r{b});",
    "branch": "bra L{label};",
    "switch": "brx.idx low, table;",
    "leave": "bra done;",
}


@dataclass
class Step:
    kind: str
    guard: int | None
    inverted: bool
    fields: dict[str, int]

    def text(self) -> str:
        guard = "" if self.guard is None else f"@{'!' * self.inverted}p{self.guard} "
        return guard + TEMPLATES[self.kind].format(**self.fields)


def make_blocks(rng: random.Random) -> list[list[Step]]:
    def step() -> Step:
        kind = rng.choices(list(TEMPLATES), [3, 3, 4, 2, 2, 4, 1, 3, 0.5, 0.2])[0]
        fields = {name: rng.randrange(REGISTERS) for name in "dab"}
        fields |= {"p": rng.randrange(PREDICATES), "label": rng.randrange(LABELS)}
        guard = rng.randrange(PREDICATES) if rng.random() < 0.6 else None
        return Step(kind, guard, rng.random() < 0.5, fields)

    return [[step() for _ in range(rng.randrange(7))] for _ in range(LABELS)]


def kernel_text(name: str, blocks: list[list[Step]]) -> str:
    lines = [
        f".entry {name}(.param .u64 out) {{",
        f".reg .b32 r<{REGISTERS}>, thread, low, used; .reg .pred p<{PREDICATES}>, spent;",
        ".reg .b64 at; mov.u32 thread, %tid.x; and.b32 low, thread, 3;",
        "table: .branchtargets L1, L6, L3, L1;",
    ]
    for label, block in enumerate(blocks):
        lines.append(
            f"L{label}: add.u32 used, used, 1; setp.gt.u32 spent, used, {FUEL};"
        )
        lines += ["@spent bra done;", *(step.text() for step in block)]
    lines.append(
        f"done: ld.param.u64 at, [out]; mad.wide.u32 at, thread, {4 * REGISTERS}, at;"
    )
    lines += [f"st.u32 [at+{4 * index}], r{index};" for index in range(REGISTERS)]
    return "\n".join([*lines, "}\n"])


def interpret(blocks: list[list[Step]], thread: int) -> list[int]:
    r, p, carry, label = [0] * REGISTERS, [False] * PREDICATES, 0, 0
    for _ in range(FUEL):
        if label == LABELS:
            break
        block, label = blocks[label], label + 1
        for step in block:
            if step.guard is not None and p[step.guard] == step.inverted:
                continue
            a, b = r[step.fields["a"]], r[step.fields["b"]]
            jumps = {"branch": step.fields["label"], "switch": [1, 6, 3, 1][thread % 4]}
            if step.kind in jumps or step.kind == "leave":
                label = jumps.get(step.kind, LABELS)
                break
            if step.kind == "compare":
                p[step.fields["p"]] = a < b
                continue
            value = {
                "add": a + b,
                "mov": a,
                "mix": a * 2654435761 + thread,
                "float": struct.unpack("I", struct.pack("f", a % 256))[0],
                "carry": a + b + carry,
                "call": a - b,
            }[step.kind]
            r[step.fields["d"]] = value & MASK
            if step.kind == "carry":
                carry = value >> 32
    return r


def main() -> int:
    rng = random.Random(1)
    programs = {f"program{index}": make_blocks(rng) for index in range(60)}
    text = """.version 8.0 .target sm_75 .address_size 64
        .func (.reg .b32 d) difference(.reg .b32 a, .reg .b32 b) { sub.u32 d, a, b; }\n"""
    text += "".join(kernel_text(name, blocks) for name, blocks in programs.items())
    driver = Driver()
    module = driver.load(text.encode())
    for name, blocks in programs.items():
        values = [
            value for thread in range(THREADS) for value in interpret(blocks, thread)
        ]
        expected = struct.pack(f"{len(values)}I", *values)
        if driver.run(module, name, [bytes(len(expected))], THREADS) != expected:
            print(f"wrong result from\n{kernel_text(name, blocks)}")
            return 1
    print(f"{len(programs)} programs agree")
    return 0


if __name__ == "__main__":
    sys.exit(main())
