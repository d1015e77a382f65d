"""Multiplies matrices with each shape, type and layout of `wmma`, and checks the products."""

import itertools
import random
import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from driver import Driver

Matrix = list[list[int]]
BITS = {
    "f16": 16,
    "bf16": 16,
    "tf32": 32,
    "f32": 32,
    "f64": 64,
    "s32": 32,
    "s8": 8,
    "s4": 4,
}
REGISTERS = {"f32": "f", "f64": "d"}
STRIDE = 64
MATRIX_BYTES = 32 * STRIDE * 8


def encode(value: int, kind: str) -> int:
    if kind.startswith("s"):
        return value % (1 << BITS[kind])
    packed = struct.pack({"f16": "e", "f64": "d"}.get(kind, "f"), value)
    return int.from_bytes(packed, "little") >> (16 if kind == "bf16" else 0)


def lay_out(matrix: Matrix, kind: str, layout: str) -> bytes:
    bits = 0
    for row, values in enumerate(matrix):
        for column, value in enumerate(values):
            index = row * STRIDE + column if layout == "row" else column * STRIDE + row
            bits |= encode(value, kind) << index * BITS[kind]
    return bits.to_bytes(MATRIX_BYTES, "little")


@dataclass
class Product:
    m: int
    n: int
    k: int
    factor: str
    addend: str
    result: str
    layouts: tuple[str, ...]

    def fragment(self, name: str, size: int, kind: str) -> str:
        repeated = name in "ab" and kind == "f16"
        count = 8 if repeated else size * min(BITS[kind], 32) // 1024
        letter = REGISTERS.get(kind, "r")
        return "{" + ",".join(f"{name}{letter}{index}" for index in range(count)) + "}"

    def text(self) -> str:
        shape = f"m{self.m}n{self.n}k{self.k}"
        kinds = [self.factor, self.factor, self.addend, self.result]
        sizes = [self.m * self.k, self.k * self.n, self.m * self.n, self.m * self.n]
        a, b, c, d = map(self.fragment, "abcd", sizes, kinds)
        forms = [
            f"sync.aligned.{layout}.{shape}.{kind}"
            for layout, kind in zip(self.layouts, kinds, strict=True)
        ]
        types = [self.result, *([] if self.factor == "f16" else kinds[:2]), self.addend]
        registers = "".join(
            f".reg .b32 {name}r<8>; .reg .f32 {name}f<8>; .reg .f64 {name}d<2>;"
            for name in "abcd"
        )
        return f""".version 8.0 .target sm_80 .address_size 64
            .entry product(.param .u64 in, .param .u64 out) {{
            {registers} .reg .b64 p, q;
            ld.param.u64 p, [in]; ld.param.u64 q, [out];
            wmma.load.a.{forms[0]} {a}, [p], {STRIDE};
            wmma.load.b.{forms[1]} {b}, [p+{MATRIX_BYTES}], {STRIDE};
            wmma.load.c.{forms[2]} {c}, [p+{2 * MATRIX_BYTES}], {STRIDE};
            wmma.mma.sync.aligned.{".".join([*self.layouts[:2], shape, *types])} {d}, {a}, {b}, {c};
            wmma.store.d.{forms[3]} [q], {d}, {STRIDE};
            }}"""


def products() -> Iterator[Product]:
    kinds = [("f16", "f16", "f16"), ("f16", "f32", "f32"), ("f16", "f16", "f32")]
    kinds += [("f16", "f32", "f16"), ("bf16", "f32", "f32"), ("s8", "s32", "s32")]
    for layouts in ("row", "col", "row", "col"), ("col", "row", "col", "row"):
        for (m, n), types in itertools.product([(16, 16), (8, 32), (32, 8)], kinds):
            yield Product(m, n, 16, *types, layouts)
        yield Product(16, 16, 8, "tf32", "f32", "f32", layouts)
        yield Product(8, 8, 4, "f64", "f64", "f64", layouts)
        yield Product(8, 8, 32, "s4", "s32", "s32", ("row", "col", *layouts[2:]))


def is_right(driver: Driver, rng: random.Random, product: Product) -> bool:
    def matrix(rows: int, columns: int, least: int) -> Matrix:
        return [[rng.randint(least, 5) for _ in range(columns)] for _ in range(rows)]

    # Small whole numbers, so that every sum is exact.
    m, n, k = product.m, product.n, product.k
    a, b, c = matrix(m, k, -5), matrix(k, n, -5), matrix(m, n, 1)
    d = [
        [c[i][j] + sum(a[i][x] * b[x][j] for x in range(k)) for j in range(n)]
        for i in range(m)
    ]
    kinds = [product.factor, product.factor, product.addend, product.result]
    *inputs, expected = map(lay_out, [a, b, c, d], kinds, product.layouts)
    module = driver.load(product.text().encode())
    return (
        driver.run(module, "product", [b"".join(inputs), bytes(MATRIX_BYTES)], 32)
        == expected
    )


def main() -> int:
    driver, rng = Driver(), random.Random(1)
    wrong = [product for product in products() if not is_right(driver, rng, product)]
    print(*wrong, f"{len(wrong)} wrong of {len([*products()])}", sep="\n")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
