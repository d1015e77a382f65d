// PTX that compilers have been known to get wrong, with the hardware's results.

#include "test/conformance/Harness.h"
#include "test/conformance/PtxModule.h"

#include <cstdint>

using namespace wis::conformance;

namespace {

/// The code reads `a` and `b` (64 bits) or their low halves `x` and `y`, and
/// writes one of `h`, `r` and `d` (16, 32 and 64 bits).
struct Row {
  const char *code;
  uint64_t a, b, expected;
};

/// Runs each row twice: on operands from memory, and on literals, which a
/// compiler may fold.
void checkRows(const std::vector<Row> &rows) {
  std::string text =
      ".visible .entry rows(.param .u64 memory) {\n"
      ".reg .b64 cells, a, b, d, wide; .reg .b32 x, y, r, t; .reg .b16 h;\n"
      "ld.param.u64 cells, [memory];\n";
  std::vector<uint64_t> operands;
  for (const Row &row : rows) {
    operands.insert(operands.end(), {row.a, row.b});
    std::string literals = "mov.b64 a, " + std::to_string(row.a) +
                           "U; mov.b64 b, " + std::to_string(row.b) + "U;";
    for (const char *load :
         {"ld.global.v2.b64 {a, b}, [cells];", literals.c_str()})
      text += std::string(load) +
              "cvt.u32.u64 x, a; cvt.u32.u64 y, b; mov.b16 h, 0; mov.b32 r, 0; "
              "mov.b64 d, 0;\n" +
              row.code +
              "\ncvt.u64.u16 wide, h; or.b64 d, d, wide; cvt.u64.u32 wide, r; "
              "or.b64 d, d, wide;"
              "st.global.b64 [cells], d; add.u64 cells, cells, 8;\n";
  }
  DeviceArray<uint64_t> cells(operands);
  PtxModule module(text + "}\n");
  module.launch("rows", 1, cells.get());
  std::vector<uint64_t> results = cells.read();
  std::string wrong;
  for (size_t i = 0; i < results.size(); ++i)
    if (const Row &row = rows[i / 2]; results[i] != row.expected)
      wrong += std::string("\n  ") + row.code +
               (i % 2 ? " on literals " : " on ") + show(row.a) + ", " +
               show(row.b) + ": " + show(results[i]) + " is not " +
               show(row.expected);
  if (!wrong.empty())
    fail(WIS_SITE("the rows"), wrong);
}

constexpr uint64_t ones = 0xffffffff, one = 0x3f800000, two = 0x40000000,
                   three = 0x40400000;
constexpr uint64_t quietNaN = 0x7fc00000, canonicalNaN = 0x7fffffff,
                   minusZero = 0x80000000;

} // namespace

// A subtraction adds the complement, so it leaves the flag set when it does not
// borrow.
CASE("ptx/one-carry-flag") {
  checkRows({
      {"add.cc.u32 t, x, y; addc.u32 r, 5, 0;", ones, 1, 6},
      {"sub.cc.u32 t, x, y; subc.u32 r, 5, 0;", 0, 1, 4},
      {"sub.cc.u32 t, x, y; addc.u32 r, 5, 0;", 0, 1, 5},
      {"sub.cc.u32 t, x, y; addc.u32 r, 5, 0;", 1, 1, 6},
      {"add.cc.u32 t, x, y; subc.u32 r, 5, 0;", ones, 1, 5},
      {"add.cc.u32 t, x, y; subc.u32 r, 5, 0;", 1, 1, 4},
      {"mad.hi.cc.u32 t, x, x, y; addc.u32 r, 5, 0;", ones, 2, 6},
      {"mad.hi.cc.u32 t, x, x, y; subc.cc.u32 t, y, y; madc.lo.u32 r, y, y, 0;",
       ones, 2, 5},
      {"sub.cc.u32 t, x, y; madc.hi.cc.u32 t, x, x, 1; addc.u32 r, t, 7;", ones,
       2, 8},
      {"add.cc.u64 wide, a, b; addc.u32 t, 0, 0; addc.u32 r, t, 0;", ~0ull, 1,
       2},
  });
}

CASE("ptx/rounding-of-denormals") {
  checkRows({
      {"div.rn.f32 r, x, y;", 3, two, 2},
      {"div.rz.f32 r, x, y;", 3, two, 1},
      {"div.rp.f32 r, x, y;", 1, three, 1},
      {"div.rm.f32 r, x, y;", minusZero | 1, three, minusZero | 1},
      {"div.rn.f32 r, x, y;", 6, 2, three},
      {"div.rn.ftz.f32 r, x, y;", 0x00800000, two, 0},
      {"div.rn.ftz.f32 t, x, y; div.rn.f32 r, x, y; add.u32 r, r, t;", 8, two,
       4},
      {"div.rp.f64 d, a, b;", 1, 0x4008000000000000, 1},
      {"sqrt.rn.f32 r, x;", 2, 0, 0x1a800000},
      {"sqrt.rz.f32 r, x;", 1, 0, 0x1a3504f3},
      {"sqrt.rp.f32 r, x;", 1, 0, 0x1a3504f4},
      {"sqrt.rp.ftz.f32 r, x;", 1, 0, 0},
      {"sqrt.rm.f64 d, a;", 2, 0, 0x1e66a09e667f3bcc},
  });
}

CASE("ptx/saturating-and-widening") {
  checkRows({
      {"cvt.sat.u8.s32 r, x;", 300, 0, 255},
      {"cvt.sat.u8.s32 r, x;", ones, 0, 0},
      {"cvt.sat.s8.s32 r, x;", 0xffffff00, 0, 0xffffff80},
      {"cvt.sat.s16.u32 h, x;", ones, 0, 0x7fff},
      {"cvt.sat.s32.s64 r, a;", 1ull << 63, 0, 0x80000000},
      {"cvt.sat.u64.s32 d, x;", ones, 0, 0},
      {"cvt.s8.u32 r, x;", 0x180, 0, 0xffffff80},
      {"cvt.u32.s8 r, x;", 0x180, 0, 0xffffff80},
      {"cvt.u64.s32 d, x;", ones, 0, ~0ull},
      {"cvt.s64.u32 d, x;", ones, 0, ones},
      {"cvt.rzi.s32.f32 r, x;", 0x7f000000, 0, 0x7fffffff},
      {"cvt.rzi.u32.f32 r, x;", minusZero | three, 0, 0},
      {"cvt.rzi.s32.f32 r, x;", quietNaN, 0, 0},
      {"cvt.rni.u8.f32 r, x;", 0x43960000, 0, 255},
      {"cvt.rni.s32.f32 r, x;", 0x40200000, 0, 2},
      {"cvt.sat.f32.f32 r, x;", three, 0, one},
      {"cvt.sat.f32.f32 r, x;", quietNaN, 0, 0},
      {"cvt.rz.f16.f32 h, x;", 0x7f000000, 0, 0x7bff},
      {"cvt.rn.f16.f32 h, x;", 0x7f000000, 0, 0x7c00},
  });
}

CASE("ptx/min-and-max-of-nan") {
  checkRows({
      {"min.f32 r, x, y;", quietNaN, two, two},
      {"max.f32 r, x, y;", two, 0x7f800001, two},
      {"min.f32 r, x, y;", 0, minusZero, minusZero},
      {"max.f32 r, x, y;", minusZero, 0, 0},
      {"min.NaN.f32 r, x, y;", two, quietNaN, canonicalNaN},
      {"max.NaN.f32 r, x, y;", quietNaN, two, canonicalNaN},
      {"max.f64 d, a, b;", 0x7ff8000000000000, 5, 5},
      {"min.f16x2 r, x, y;", 0x7e003c00, 0x40007e00, 0x40003c00},
      {"max.NaN.f16x2 r, x, y;", 0x7e003c00, 0x40004000, 0x7fff4000},
  });
}

CASE("ptx/bit-counts-and-long-shifts") {
  checkRows({
      {"clz.b64 r, a;", 1, 0, 63},
      {"clz.b64 r, a;", 0, 0, 64},
      {"popc.b64 r, a;", ~0ull, 0, 64},
      {"bfind.u64 r, a;", 0, 0, ones},
      {"shl.b32 r, x, y;", 1, 32, 0},
      {"shr.s32 r, x, y;", minusZero, 100, ones},
      {"shr.u64 d, a, y;", ~0ull, 64, 0},
  });
}

CASE("ptx/function-keeps-its-float-modes") {
  auto kernelWith = [](const std::string &mode) {
    return ".visible .entry " + mode.substr(0, 2) + R"((.param .u64 memory) {
  .reg .b64 p; .reg .b32 x, y, before, inside, after, tiny;
  ld.param.u64 p, [memory];
  ld.global.v2.b32 {x, y}, [p];
  add.)" + mode +
           R"(.f32 before, y, y;
  call (inside), addUp, (x, y);
  call (tiny), addUp, (y, y);
  add.)" + mode +
           R"(.f32 after, inside, y;
  st.global.v4.b32 [p], {before, inside, tiny, after};
})";
  };
  PtxModule module(".func (.reg .b32 sum) addUp(.reg .b32 x, .reg .b32 y) { "
                   "add.rp.f32 sum, x, y; ret; }\n" +
                   kernelWith("rz.ftz") + kernelWith("rn"));
  for (const char *kernel : {"rz", "rn"}) {
    DeviceArray<unsigned> cells(std::vector<unsigned>{one, 1, 0, 0});
    module.launch(kernel, 1, cells.get());
    CHECK_EQ(cells.read(), std::vector<unsigned>{kernel[1] == 'z' ? 0u : 2u,
                                                 one + 1, 2, one + 1});
  }
}

CASE("ptx/as-clang-writes-it") {
  PtxModule module(R"(
.visible .global .align 4 .b8 unset[8];
.visible .entry kernel(.param .u64 .ptr .global .align 4 memory) {
  .reg .b64 %rd<2>; .reg .b32 %r<3>; .reg .pred %p<2>;
  ld.param.u64 %rd1, [memory];
  ld.global.u32 %r1, [unset+4];
  setp.ne.u32 %p1, %r1, 0;
  @%p1 bra $L__BB0_2;
  add.s32 %r2, %r1, 9;
  st.global.u32 [%rd1], %r2;
  ret;
  st.global.u32 [%rd1], 1;
$L__BB0_2:
  trap;
  st.global.u32 [%rd1], 2;
  exit;
})");
  DeviceArray<unsigned> cell(1);
  module.launch("kernel", 1, cell.get());
  CHECK_EQ(cell.read()[0], 9);
}

CASE("ptx/indexed-branch") {
  PtxModule module(R"(
.visible .entry kernel(.param .u64 memory) {
  .reg .b64 p; .reg .b32 i, x;
  ld.param.u64 p, [memory];
  mov.u32 x, %tid.x;
  mad.wide.u32 p, x, 4, p;
  rem.u32 i, x, 3;
  targets: .branchtargets twice, once, done;
  brx.idx i, targets;
twice:
  add.u32 x, x, 100;
once:
  add.u32 x, x, 100;
done:
  st.global.u32 [p], x;
})");
  DeviceArray<unsigned> cells(40);
  module.launch("kernel", 40, cells.get());
  CHECK_EACH(cells.read(), [](unsigned i) { return i + 200 - i % 3 * 100; });
}
