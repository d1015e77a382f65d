"""Writes a WIS module that holds the forms of every op, in several kernels.

Each result is stored, so that the op reaches the assembler.
"""

import argparse
import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass

FLOATS = ["f16", "bf16", "f32", "f64"]
PAIRS = ["vector<2xf16>", "vector<2xbf16>"]
INTEGERS = ["i8", "i16", "i32", "i64"]
WORDS = ["i32", "i64"]
ROUNDINGS = ["", "zero", "down", "up"]
SIGNS = ["signed", "unsigned"]
SCOPES = ["block", "device", "cluster", "system"]
ORDERS = ["relaxed", "acquire", "release", "acq_rel", "seq_cst"]
HINTS = ["all_levels", "global_level", "streaming", "last_use", "bypass"]
INTEGER_COMBINERS = ["add", "and", "or", "xor", "min_s", "max_s", "min_u", "max_u"]
HALVES = FLOATS[:2] + PAIRS
APPROXIMATED = {"rcp": ["f64"], "rsqrt": ["f64"], "exp2": HALVES, "tanh": HALVES}
ELEMENT_BITS = {"f16": 16, "bf16": 16, "tf32": 32, "f32": 32, "f64": 64, "s32": 32}
ELEMENT_BITS |= {"e4m3": 8, "e5m2": 8, "s8": 8, "u8": 8, "s4": 4, "u4": 4}


@dataclass
class Form:
    """`text` has a `{}` for each operand."""

    text: str
    operands: list[str]
    results: list[str]


def flag_sets(*names: str) -> Iterator[str]:
    for size in range(len(names) + 1):
        for chosen in itertools.combinations(names, size):
            yield " ".join(chosen)


def modes(*names: str) -> Iterator[str]:
    return (f"{r} {f}" for r in ROUNDINGS for f in flag_sets(*names))


def uniform(name: str, count: int, mode: str, type_: str) -> Form:
    holes = ", ".join(["{}"] * count)
    return Form(f"{name} {holes} {mode} : {type_}", [type_] * count, [type_])


def integer_forms() -> Iterator[Form]:
    for sign, t in itertools.product(SIGNS, INTEGERS[1:]):
        yield from (
            uniform(f"{n} {sign}", 2, "", t) for n in ["div", "rem", "mul_high"]
        )
        yield Form(f"shr {sign} {{}}, {{}} : {t}", [t, "i32"], [t])
    for t in WORDS:
        yield from (uniform(n, 1, "", t) for n in ["popcount", "clz", "bit_reverse"])
        yield Form(f"shl {{}}, {{}} : {t}", [t, "i32"], [t])
        yield Form(f"add_carry {{}}, {{}}, %p : {t}", [t, t], [t, "i1"])
        yield Form(
            f"bit_insert {{}}, {{}}, {{}}, {{}} : {t}", [t, t, "i32", "i32"], [t]
        )
        for sign in SIGNS:
            yield Form(
                f"bit_extract {sign} {{}}, {{}}, {{}} : {t}", [t, "i32", "i32"], [t]
            )
    for name in ["permute", "funnel_left", "funnel_right"]:
        yield Form(f"{name} {{}}, {{}}, {{}}", ["i32"] * 3, ["i32"])
    for name, a, b in itertools.product(["dot2", "dot4"], SIGNS, SIGNS):
        yield Form(f"{name} {a} {{}}, {b} {{}}, {{}}", ["i32"] * 3, ["i32"])


def float_forms() -> Iterator[Form]:
    rounded = [
        ("fadd", 2, "sat"),
        ("fsub", 2, "sat"),
        ("fmul", 2, "sat"),
        ("fdiv", 2, ""),
    ]
    rounded += [("fma", 3, "sat relu"), ("fsqrt", 1, ""), ("fround", 1, "sat")]
    for t in FLOATS + PAIRS:
        for name, count, flags in rounded:
            yield from (
                uniform(name, count, m, t) for m in modes("ftz", *flags.split())
            )
        for name, flags in itertools.product(["fneg", "fabs"], flag_sets("ftz")):
            yield uniform(name, 1, flags, t)
        extremum = flag_sets("ftz", "keep_nan", "xorsign_abs")
        for name, flags in itertools.product(["fmin", "fmax"], extremum):
            yield uniform(name, 2, flags, t)
    for flags in flag_sets("ftz"):
        for t, relation in itertools.product(FLOATS, ["oeq", "ord", "ult", "uno"]):
            yield Form(f"fcmp {relation} {{}}, {{}} {flags} : {t}", [t, t], ["i1"])
        for name in ["rcp", "sqrt", "rsqrt", "sin", "cos", "log2", "exp2", "tanh"]:
            others = APPROXIMATED.get(name, [])
            yield from (
                uniform(f"approx {name}", 1, flags, t) for t in ["f32", *others]
            )
        yield from (
            uniform(f"approx_div {full}", 2, flags, "f32") for full in ["", "full"]
        )


def conversion_forms() -> Iterator[Form]:
    def convert(name: str, mode: str, source: str, target: str) -> Form:
        return Form(f"{name} {{}} {mode} : {source} to {target}", [source], [target])

    for a, b in itertools.product(FLOATS, FLOATS):
        yield from (
            convert("fconvert", m, a, b) for m in modes("ftz", "sat", "relu", "finite")
        )
    for sign, real, whole in itertools.product(SIGNS, FLOATS, INTEGERS):
        yield from (
            convert(f"float_to_int {sign}", m, real, whole) for m in modes("ftz")
        )
        yield from (
            convert(f"int_to_float {sign}", m, whole, real) for m in modes("sat")
        )
    for rounding, flags in itertools.product(
        ["", "zero", "away"], flag_sets("relu", "finite")
    ):
        yield convert("to_tf32", f"{rounding} {flags}", "f32", "i32")
    for format_, flags in itertools.product(["e4m3", "e5m2"], flag_sets("relu")):
        yield Form(f"to_fp8 {format_} {{}}, {{}} {flags} : i16", ["f32"] * 2, ["i16"])
        yield Form(f"from_fp8 {format_} {{}} {flags} : {PAIRS[0]}", ["i16"], [PAIRS[0]])


def memory_forms() -> Iterator[Form]:
    shapes = [["i8"], ["i8"] * 4, ["f16"] * 8, [PAIRS[0]] * 2, ["f32"] * 4, ["f32"] * 8]
    shapes += [["f64"] * 2, ["i64"] * 4, ["i128"]]
    for space, a in [("generic", "i64"), ("global", "i64"), ("shared", "i32")]:
        plain = ["", "volatile", "relaxed system", *HINTS]
        for types in shapes:
            listed, holes = ", ".join(types), ", ".join(["{}"] * len(types))
            for how in [*plain, "acquire block", "invariant", "invariant streaming"]:
                yield Form(f"load {space} {{}} {how} : {a} -> {listed}", [a], types)
            for how in [*plain, "release block"]:
                yield Form(
                    f"store {space} {{}}, {holes} {how} : {a}, {listed}",
                    [a, *types],
                    [],
                )
        updates = list(
            itertools.product([*INTEGER_COMBINERS, "exchange", "inc", "dec"], WORDS)
        )
        updates += itertools.product(["fadd", "fmin", "fmax"], FLOATS + PAIRS)
        for name, t in updates:
            yield Form(f"atomic {name} {space} {{}}, {{}} : {a}, {t}", [a, t], [t])
        for order, scope, t in itertools.product(ORDERS, SCOPES, INTEGERS[1:]):
            text = f"compare_swap {space} {{}}, {{}}, {{}} {order} {scope} : {a}, {t}"
            yield Form(text, [a, t, t], [t])
    yield from (Form(f"fence {o} {s}", [], []) for o in ORDERS[1:] for s in SCOPES)
    for size, hint in itertools.product([4, 8, 16], ["", "global_level"]):
        yield Form(
            f"async_copy {{}}, {{}}, {{}} size {size} {hint}", ["i32", "i64", "i32"], []
        )
    yield from (Form(text, [], []) for text in ["async_commit", "async_wait 2"])


def thread_forms() -> Iterator[Form]:
    for name in ["thread_id_y", "block_dim_z", "block_id_x", "lane_id", "subgroup_id"]:
        yield Form(f"special {name}", [], ["i32"])
    yield from (
        Form(f"clock {name}", [], ["i64"]) for name in ["cycles", "nanoseconds"]
    )
    yield from (
        Form(f"{name} {{}}", ["i32"], [])
        for name in ["sleep", "subgroup_sync", "barrier"]
    )
    for tally in ["all", "any", "count"]:
        yield Form(f"barrier_reduce {tally} %p, {{}} aligned", ["i32"], ["i32"])
    yield Form("active_mask", [], ["i32"])
    yield Form("ballot {}, %p", ["i32"], ["i32"])
    yield Form("elect {}", ["i32"], ["i32", "i1"])
    for mode in ["index", "up", "down", "xor"]:
        yield Form(f"shuffle {mode} {{}}, {{}}, {{}}, {{}}", ["i32"] * 4, ["i32", "i1"])
    yield from (
        Form(f"vote {q} {{}}, %p", ["i32"], ["i1"]) for q in ["all", "any", "uniform"]
    )
    for name, t in itertools.product(["match_any", "match_all"], WORDS):
        yield Form(f"{name} {{}}, {{}} : {t}", ["i32", t], ["i32"])
    yield from (
        Form(f"reduce {c} {{}}, {{}}", ["i32"] * 2, ["i32"]) for c in INTEGER_COMBINERS
    )


def matrix_forms() -> Iterator[Form]:
    def registers(elements: int, element: str) -> list[str]:
        bits = ELEMENT_BITS[element]
        held = element if element in ("f32", "f64") else "i32"
        return [held] * (elements // 32 * bits // max(32, bits))

    for count, how in itertools.product([1, 2, 4], ["", "transposed"]):
        tiles = ["i32"] * count
        yield Form(f"matrix_load {how} {{}} : {', '.join(tiles)}", ["i32"], tiles)
        yield Form(f"matrix_store {how} {{}}{', {}' * count}", ["i32", *tiles], [])
    yield Form("matrix_transpose {}", ["i32"], ["i32"])
    shapes = {
        "f16 f16 f16": [(16, 8), (16, 16)],
        "f16 f16 f32": [(16, 8), (16, 16)],
        "bf16 bf16 f32": [(16, 8), (16, 16)],
        "tf32 tf32 f32": [(16, 4), (16, 8)],
        "f64 f64 f64": [(8, 4), (16, 4), (16, 8), (16, 16)],
        "e4m3 e5m2 f16": [(16, 16), (16, 32)],
        "e5m2 e5m2 f32": [(16, 16), (16, 32)],
        "s8 u8 s32 saturate": [(8, 16), (16, 16), (16, 32)],
        "u4 s4 s32": [(8, 32), (16, 32), (16, 64)],
    }
    for elements, sizes in shapes.items():
        a, b, c = elements.split()[:3]
        for m, k in sizes:
            results = registers(m * 8, c)
            operands = registers(m * k, a) + registers(k * 8, b) + results
            holes = ", ".join(["{}"] * len(operands))
            types = f"({', '.join(operands)}) -> ({', '.join(results)})"
            yield Form(
                f"mma m {m} k {k} {elements} ({holes}) : {types}", operands, results
            )


def print_kernel(name: str, forms: list[Form]) -> None:
    print(f"wis.func kernel @{name}() attributes {{params = array<i32: 0, 8>}} {{")
    print("  %zero = arith.constant 0 : i32")
    print("  %at = wis.load param %zero : i32 -> i64")
    print("  %word = wis.load global %at : i64 -> i32")
    print("  %p = arith.cmpi eq, %word, %zero : i32")
    for n, form in enumerate(forms):
        operands = [f"%in{n}_{i}" for i in range(len(form.operands))]
        for operand, type_ in zip(operands, form.operands, strict=True):
            print(f"  {operand} = wis.load global %at volatile : i64 -> {type_}")
        results = [f"%out{n}_{i}" for i in range(len(form.results))]
        assignment = ", ".join(results) + " = " if results else ""
        print(f"  {assignment}wis.{form.text.format(*operands)}")
        for result, type_ in zip(results, form.results, strict=True):
            if type_ == "i1":
                print(f"  {result}_wide = arith.extui {result} : i1 to i32")
                print(f"  wis.store global %at, {result}_wide volatile : i64, i32")
            else:
                print(f"  wis.store global %at, {result} volatile : i64, {type_}")
    print("  wis.return\n}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sample", type=int, help="so many forms of each subject, not all"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--per-kernel", type=int, default=50)
    options = parser.parse_args()
    generator = random.Random(options.seed)
    subjects = [integer_forms, float_forms, conversion_forms, memory_forms]
    for subject in [*subjects, thread_forms, matrix_forms]:
        forms = list(subject())
        if options.sample:
            forms = generator.sample(forms, min(options.sample, len(forms)))
        for first in range(0, len(forms), options.per_kernel):
            print_kernel(
                f"{subject.__name__}_{first}", forms[first : first + options.per_kernel]
            )


if __name__ == "__main__":
    main()
