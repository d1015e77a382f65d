// The table of instruction forms. Changing it, or the operands, calls for new
// digests.
//
// Code may use the scratch registers p and q (predicates), t, u and r0 to r5
// (32 bits) and w (64 bits), and 8 bytes of its thread's own at `global` and at
// `shared`. (x, y) is a vector and `x' an address.

#include "test/differential/Forms.h"

#include <cmath>
#include <numbers>

#define INTEGERS "s16|u16|s32|u32|s64|u64"
#define ALL_INTEGERS "s8|u8|" INTEGERS
#define ROUND "{.rn|.rz|.rm|.rp}"
#define ROUND_TO_INTEGER "{.rni|.rzi|.rmi|.rpi}"
#define FTZ "{|.ftz}"
#define SAT "{|.sat}"
#define HALVES "{T:f16|f16x2}"
#define BFLOATS "{T:bf16|bf16x2}"
#define ORDERS "{eq|ne|lt|le|gt|ge}"
#define FLOAT_ORDERS "{eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan}"
#define SIGN ".{s32|u32}"
#define ONE " [$T], <$T>"
#define TWO ONE ", <$T>"
#define THREE TWO ", <$T>"
#define CONVERT " [$D], <$S>"
#define WITH_CARRY "; addc.u32 u, 0, 0; mov.b64 [b64], (t, u)"
#define BOTH_PREDICATES                                                        \
  "; selp.b32 t, 1, 0, p; selp.b32 u, 1, 0, q; mov.b64 [b64], (t, u)"
#define ROW_ADDRESS                                                            \
  "mov.u32 t, %laneid; mad.lo.s32 r0, t, -8, shared; and.b32 t, t, 15;"        \
  " mad.lo.s32 r0, t, 16, r0; bar.warp.sync -1;"
#define FRAGMENT(x, y, keep, set)                                              \
  "mov.b64 (" x ", " y "), <b64>; lop3.b32 " x ", " x ", " keep ", " set       \
  ", 0xea;"                                                                    \
  " lop3.b32 " y ", " y ", " keep ", " set ", 0xea; "
#define FRAGMENTS(keep, set)                                                   \
  FRAGMENT("r0", "r1", keep, set)                                              \
  FRAGMENT("r2", "r3", keep, set)                                              \
  FRAGMENT("r4", "r5", keep, set) "mma.sync.aligned.m16n8"
#define FOLD                                                                   \
  "; mad.lo.u32 t, r0, 3, r1; mad.lo.u32 u, r2, 3, r3; mov.b64 [b64], (t, u)"
#define ACCUMULATE                                                             \
  ".f32 (r0, r1, r2, r3), (r0, r1, r2, r3), (r4, r5),"                         \
  " (0f3f000000, 0f3fc00000, 0f40200000, 0f40600000)" FOLD

namespace wis::differential {
namespace {

using Real = long double;

Real quotient(Real a, Real b) { return a / b; }
Real reciprocal(Real a, Real) { return 1 / a; }
Real root(Real a, Real) { return std::sqrt(a); }
Real reciprocalRoot(Real a, Real) { return 1 / std::sqrt(a); }
Real sine(Real a, Real) { return std::sin(a); }
Real cosine(Real a, Real) { return std::cos(a); }
Real logarithm(Real a, Real) { return std::log2(a); }
Real power(Real a, Real) { return std::exp2(a); }
Real tangent(Real a, Real) { return std::tanh(a); }

/// The .ftz forms for f64 read only the upper word, where a NaN may look like
/// an infinity.
bool notNaN(Real a, Real) { return !std::isnan(a); }
bool moderateDivisor(Real, Real b) {
  return std::abs(b) >= 0x1p-126L && std::abs(b) <= 0x1p126L;
}
bool withinOneTurn(Real a, Real) {
  return !std::isfinite(a) || std::abs(a) <= 2 * std::numbers::pi;
}

const Pattern table[] = {
    // Integer arithmetic
    {"{add|sub|mul.lo|mul.hi|div|rem|min|max}.{T:" INTEGERS "}" TWO},
    {"{add|sub}.sat.{T:s32}" TWO},
    {"{add|min|max}.{T:s16x2|u16x2}" TWO},
    {"{min|max}.relu.{T:s32|s16x2}" TWO},
    {"{mad.lo|mad.hi|sad}.{T:" INTEGERS "}" THREE},
    {"{mad|mad24}.hi.sat.{T:s32}" THREE},
    {"mul.wide.{T:s16|u16} [b32], <$T>, <$T>"},
    {"mul.wide.{T:s32|u32} [b64], <$T>, <$T>"},
    {"mad.wide.{T:s16|u16} [b32], <$T>, <$T>, <b32>"},
    {"mad.wide.{T:s32|u32} [b64], <$T>, <$T>, <b64>"},
    {"mul24.{lo|hi}.{T:s32|u32}" TWO},
    {"mad24.{lo|hi}.{T:s32|u32}" THREE},
    {"{abs|neg}.{T:s16|s32|s64}" ONE},
    {"dp4a" SIGN SIGN " [b32], <b8x4>, <b8x4>, <b32>"},
    {"dp2a.{lo|hi}" SIGN SIGN " [b32], <b16x2>, <b8x4>, <b32>"},

    // Carry chains
    {"{add|sub}.cc.u32 t, <b32>, <b32>; {addc|subc}.cc" SIGN
     " t, <b32>, <b32>" WITH_CARRY},
    {"{add|sub}.cc.u32 t, <b32>, -1; madc.{lo|hi}.cc" SIGN
     " t, <b32>, <b32>, <b32>" WITH_CARRY},
    {"mad.{lo|hi}.cc" SIGN " t, <b32>, <b32>, <b32>" WITH_CARRY},
    {"{add|sub}.cc.u64 w, <b64>, <b64>; {addc|subc}.cc.u64 w, <b64>, <b64>; "
     "addc.u64 [b64], w, w"},
    {"mad.{lo|hi}.cc.{s64|u64} w, <b64>, <b64>, <b64>; madc.{lo|hi}.u64 [b64], "
     "w, 3, <b64>"},

    // Bits
    {"{and|or|xor}.{T:pred|b16|b32|b64}" TWO},
    {"not.{T:pred|b16|b32|b64}" ONE},
    {"cnot.{T:b16|b32|b64}" ONE},
    {"lop3.{T:b32}" THREE ", {0x00|0x1b|0x80|0x96|0xca|0xe8|0xfe|0xff}"},
    {"shl.{T:b16|b32|b64}" ONE ", <count>"},
    {"shr.{T:" INTEGERS "}" ONE ", <count>"},
    {"shf.{l|r}.{clamp|wrap}.{T:b32}" TWO ", <count>"},
    {"{popc|clz}.{T:b32|b64} [b32], <$T>"},
    {"bfind{|.shiftamt}.{T:s32|u32|s64|u64} [b32], <$T>"},
    {"brev.{T:b32|b64}" ONE},
    {"and.b32 t, <count>, 255; and.b32 u, <count>, 255; "
     "bfe.{T:s32|u32|s64|u64}" ONE ", t, u"},
    {"and.b32 t, <count>, 255; and.b32 u, <count>, 255; bfi.{T:b32|b64}" TWO
     ", t, u"},
    {"szext.{clamp|wrap}.{T:s32|u32}" ONE ", <count>"},
    {"bmsk.{clamp|wrap}.b32 [b32], <count>, <count>"},
    {"and.b32 t, <count>, 31; rem.s32 u, <s32>, 33; fns.b32 [b32], <b32>, t, "
     "u"},
    {"prmt.b32{|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16} [b32], <b32>, <b32>, <b32>"},

    // Comparison and selection
    {"setp." ORDERS ".{T:" INTEGERS "} [pred], <$T>, <$T>"},
    {"setp.{lo|ls|hi|hs}.{T:u16|u32|u64} [pred], <$T>, <$T>"},
    {"setp." FLOAT_ORDERS FTZ ".{T:f16|f32} [pred], <$T>, <$T>"},
    {"setp." FLOAT_ORDERS ".{T:bf16|f64} [pred], <$T>, <$T>"},
    {"setp.lt.{and|or|xor}.{T:s32|f32} p|q, <$T>, <$T>, "
     "{|!}<pred>" BOTH_PREDICATES},
    {"setp.{lt|neu}{|.ftz}.f16x2 p|q, <f16x2>, <f16x2>" BOTH_PREDICATES},
    {"setp.{lt|neu}.bf16x2 p|q, <bf16x2>, <bf16x2>" BOTH_PREDICATES},
    {"set.{eq|lt}.{u32|s32|f32}.{T:s16|u32|s64|f32|f64} [b32], <$T>, <$T>"},
    {"set.gtu.{and|xor}" FTZ ".{u32|f32}.f32 [b32], <f32>, <f32>, <pred>"},
    {"set.{le|neu}" FTZ ".{f16x2|u32}.f16x2 [b32], <f16x2>, <f16x2>"},
    {"set.{le|neu}.{bf16x2|s32}.bf16x2 [b32], <bf16x2>, <bf16x2>"},
    {"set.ge.{f16|bf16}.{T:s32|f16|f32|f64} [b16], <$T>, <$T>"},
    {"set.ge.u16.{T:f16|bf16} [b16], <$T>, <$T>"},
    {"selp.{T:b16|b32|b64|f32|f64}" TWO ", <pred>"},
    {"slct.{T:b16|b32|f64}.{S:s32|f32}" TWO ", <$S>"},
    {"slct.ftz.{T:b32}.f32" TWO ", <f32>"},
    {"testp.{finite|infinite|number|notanumber|normal|subnormal}.{T:f32|f64} "
     "[pred], <$T>"},

    // Float arithmetic
    {"{add|sub|mul}" ROUND FTZ SAT ".{T:f32}" TWO},
    {"{add|sub|mul|div}" ROUND ".{T:f64}" TWO},
    {"{fma|mad}" ROUND FTZ SAT ".{T:f32}" THREE},
    {"{fma|mad}" ROUND ".{T:f64}" THREE},
    {"div" ROUND FTZ ".{T:f32}" TWO},
    {"{rcp|sqrt}" ROUND FTZ ".{T:f32}" ONE},
    {"{rcp|sqrt}" ROUND ".{T:f64}" ONE},
    // These land just below the least normal number, where .ftz must decide
    // whether to flush.
    {"fma" ROUND FTZ ".{T:f32}" TWO ", 0f00800000"},
    {"mov.b32 t, 0x04000400; fma.rn" FTZ ".{T:f16x2}" TWO ", t"},
    {"lop3.b32 t, <b32>, 7, 0x3f7ffff8, 0xea; lop3.b32 u, <b32>, 3, 0x800000, "
     "0xea;"
     " mul" ROUND ".ftz.f32 [f32], t, u"},
    {"lop3.b32 t, <b32>, 3, 0x3f800000, 0xea; lop3.b32 u, <b32>, 3, 0x800000, "
     "0xea;"
     " div" ROUND ".ftz.f32 [f32], u, t"},
    {"lop3.b32 t, <b32>, 3, 0x7e800000, 0xea; rcp" ROUND ".ftz.f32 [f32], t"},
    {"mov.b64 w, (<b32>, 0x380fffff); cvt" ROUND ".ftz.f32.f64 [f32], w"},
    {"{abs|neg}" FTZ ".{T:f16|f16x2|f32}" ONE},
    {"{abs|neg}.{T:bf16|bf16x2|f64}" ONE},
    {"copysign.{T:f32|f64}" TWO},
    {"{min|max}" FTZ "{|.NaN}{|.xorsign.abs}.{T:f16|f16x2|f32}" TWO},
    {"{min|max}{|.NaN}{|.xorsign.abs}." BFLOATS TWO},
    {"{min|max}.{T:f64}" TWO},
    {"{add|sub|mul}.rn" FTZ SAT "." HALVES TWO},
    {"{add|sub|mul}.rn." BFLOATS TWO},
    {"fma.rn" FTZ "{|.sat|.relu}." HALVES THREE},
    {"fma.rn{|.relu}." BFLOATS THREE},

    // Approximations. The manual gives no bound for f64; its .ftz forms fill 20
    // bits of fraction.
    {"div.approx" FTZ ".{T:f32}" TWO,
     {.exact = quotient, .ulps = 2, .applies = moderateDivisor}},
    {"div.full" FTZ ".{T:f32}" TWO, {.exact = quotient, .ulps = 2}},
    {"rcp.approx" FTZ ".{T:f32}" ONE, {.exact = reciprocal, .ulps = 1}},
    {"rcp.approx.ftz.{T:f64}" ONE,
     {.exact = reciprocal, .relative = 0x1p-18, .applies = notNaN}},
    {"sqrt.approx" FTZ ".{T:f32}" ONE, {.exact = root, .relative = 0x1p-23}},
    {"rsqrt.approx" FTZ ".{T:f32}" ONE,
     {.exact = reciprocalRoot, .relative = std::exp2(-22.9)}},
    {"rsqrt.approx" FTZ ".{T:f64}" ONE,
     {.exact = reciprocalRoot, .relative = 0x1p-18, .applies = notNaN}},
    {"sin.approx" FTZ ".{T:f32}" ONE,
     {.exact = sine, .absolute = std::exp2(-20.5), .applies = withinOneTurn}},
    {"cos.approx" FTZ ".{T:f32}" ONE,
     {.exact = cosine, .absolute = std::exp2(-20.5), .applies = withinOneTurn}},
    {"lg2.approx" FTZ ".{T:f32}" ONE,
     {.exact = logarithm, .absolute = 0x1p-22, .relative = 0x1p-22}},
    {"ex2.approx" FTZ ".{T:f32}" ONE, {.exact = power, .ulps = 2}},
    {"ex2.approx." HALVES ONE, {.exact = power, .relative = std::exp2(-9.9)}},
    {"ex2.approx.ftz." BFLOATS ONE, {.exact = power, .relative = 0x1p-7}},
    {"tanh.approx.{T:f32}" ONE, {.exact = tangent, .relative = 0x1p-11}},
    {"tanh.approx." HALVES ONE,
     {.exact = tangent, .absolute = std::exp2(-10.987)}},
    // The hardware is within the manual's 2^-8 of the rounded result, but not
    // of the exact one.
    {"tanh.approx." BFLOATS ONE,
     {.exact = tangent, .absolute = 0x1p-8, .ulps = 1}},

    // Conversions between integers. PTX refuses .sat where it could have no
    // effect.
    {"cvt.{D:" ALL_INTEGERS "}.{S:" ALL_INTEGERS "}" CONVERT},
    {"cvt.sat.{D:s8}.{S:u8|" INTEGERS "}" CONVERT},
    {"cvt.sat.{D:u8}.{S:s8|" INTEGERS "}" CONVERT},
    {"cvt.sat.{D:s16}.{S:u16|s32|u32|s64|u64}" CONVERT},
    {"cvt.sat.{D:u16}.{S:s8|s16|s32|u32|s64|u64}" CONVERT},
    {"cvt.sat.{D:s32}.{S:u32|s64|u64}" CONVERT},
    {"cvt.sat.{D:u32}.{S:s8|s16|s32|s64|u64}" CONVERT},
    {"cvt.sat.{D:s64}.{S:u64}" CONVERT},
    {"cvt.sat.{D:u64}.{S:s8|s16|s32|s64}" CONVERT},
    {"cvt.pack.sat.{u16|s16}.s32 [b32], <s32>, <s32>"},
    {"cvt.pack.sat.{u2|s2|u4|s4|u8|s8}.s32.b32 [b32], <s32>, <s32>, <b32>"},

    // Conversions between integers and floats
    {"cvt" ROUND_TO_INTEGER FTZ SAT ".{D:" ALL_INTEGERS "}.{S:f32}" CONVERT},
    {"cvt" ROUND_TO_INTEGER ".{D:" ALL_INTEGERS "}.{S:f16|f64}" CONVERT},
    {"cvt" ROUND_TO_INTEGER ".{D:" INTEGERS "}.{S:bf16}" CONVERT},
    {"cvt" ROUND ".{D:f16|f32|f64}.{S:" ALL_INTEGERS "}" CONVERT},
    {"cvt" ROUND ".{D:bf16}.{S:" INTEGERS "}" CONVERT},
    {"cvt.rn.sat.{D:f16|f32|f64}.{S:s32|u64}" CONVERT},

    // Conversions between floats
    {"cvt{|.rni|.rzi|.rmi|.rpi}" FTZ SAT ".{T:f32}.f32" ONE},
    {"cvt{|.rni|.rzi|.rmi|.rpi}" SAT ".{T:f16|f64}.$T" ONE},
    {"cvt" ROUND_TO_INTEGER ".{T:bf16}.bf16" ONE},
    {"cvt" ROUND FTZ SAT ".{D:f32}.{S:f64}" CONVERT},
    {"cvt" ROUND FTZ SAT ".{D:f16}.{S:f32}" CONVERT},
    {"cvt" ROUND SAT ".{D:f16}.{S:f64}" CONVERT},
    {"cvt" ROUND FTZ ".{D:bf16}.{S:f32}" CONVERT},
    {"cvt" ROUND ".{D:bf16}.{S:f16|f64}" CONVERT},
    {"cvt" ROUND ".{D:f16}.{S:bf16}" CONVERT},
    {"cvt" FTZ SAT ".{D:f32}.{S:f16}" CONVERT},
    {"cvt" FTZ SAT ".{D:f64}.{S:f32}" CONVERT},
    {"cvt" FTZ ".{D:f32}.{S:bf16}" CONVERT},
    {"cvt.{D:f64}.{S:f16|bf16}" CONVERT},
    {"cvt.{rn|rz}{.relu|.satfinite|.relu.satfinite}.{D:f16|bf16}.{S:"
     "f32}" CONVERT},
    {"cvt.{rn|rz}{|.relu}{|.satfinite}.{D:f16x2|bf16x2}.f32 [$D], <f32>, "
     "<f32>"},
    {"cvt.rna{|.satfinite}.{D:tf32}.{S:f32}" CONVERT},
    {"cvt.{rn|rz}{|.relu}.{D:tf32}.{S:f32}" CONVERT},
    {"cvt.rn.satfinite{|.relu}.{D:e4m3x2|e5m2x2}.f32 [$D], <f32>, <f32>"},
    {"cvt.rn.satfinite{|.relu}.{D:e4m3x2|e5m2x2}.{S:f16x2}" CONVERT},
    {"cvt.rn{|.relu}.{D:f16x2}.{S:e4m3x2|e5m2x2}" CONVERT},

    // Video. NVIDIA emulates the scalar ones, and departs from the manual where
    // an intermediate
    // value needs a 33rd bit or a merge saturates or goes to .h1. These rows
    // keep clear of that.
    {"{vadd|vsub|vabsdiff|vmin|vmax}.{s32.s32|s32.u32|u32.s32}.s32" SAT
     " [b32], <b32>, <b32>"},
    {"{vadd|vabsdiff}" SIGN ".s32.u32" SAT " [b32], <b32>.{b1|h1}, <b32>.b3"},
    {"{vsub.s32|vmax.s32|vmax.u32}.u32.s32" SAT
     ".{add|min|max} [b32], <b32>.h1, <b32>.h0, <b32>"},
    {"vadd" SIGN ".s32.s32 [b32].{b0|b1|b2|b3|h0}, <b32>, <b32>, <b32>"},
    {"{vshl|vshr}" SIGN SIGN ".u32.{clamp|wrap} [b32], <b32>, <count>"},
    {"vshr" SIGN SIGN ".u32.sat.{clamp|wrap} [b32], <b32>, <count>"},
    {"vmad" SIGN SIGN ".s32{|.po}" SAT
     "{|.shr7|.shr15} [b32], <b32>.h0, <b32>, <b32>"},
    {"shr.u32 t, <b32>, 1; vmad.u32.u32.u32" SAT
     "{|.shr7} [b32], <b32>.h0, <b32>.h1, t"},
    {"vmad.s32.s32" SIGN SAT " [b32], -<b32>, <b32>.b1, <b32>"},
    {"vmad.s32.s32.s32" SAT " [b32], <b32>, <b32>, -<b32>"},
    {"vset" SIGN SIGN ".{eq|lt|ge} [b32], <b32>, <b32>"},
    {"vset.u32.u32.gt.{add|max} [b32], <b32>.b2, <b32>.h1, <b32>"},
    {"v{add|sub|avrg|absdiff|min|max}2.{T:s32|u32}.$T" SIGN "{|.sat|.add}"
     " [b32], <b16x2>, <b16x2>, <b32>"},
    {"v{add|sub|avrg|absdiff|min|max}4.{T:s32|u32}.$T" SIGN "{|.sat|.add}"
     " [b32], <b8x4>, <b8x4>, <b32>"},
    {"vsub2.s32.s32.u32{|.sat|.add} [b32].{h0|h1}, <b16x2>.h21, <b16x2>.h03, "
     "<b32>"},
    {"vadd4.u32.s32.u32{|.sat|.add} [b32].{b0|b31}, <b8x4>.b7250, "
     "<b8x4>.b1634, <b32>"},
    {"vset2" SIGN SIGN ".{ne|le}{|.add} [b32], <b16x2>, <b16x2>, <b32>"},
    {"vset4" SIGN SIGN ".{ne|le}{|.add} [b32], <b8x4>, <b8x4>, <b32>"},

    // Loads that widen, and atomics
    {"st.{M:global|shared}.b32 `$M', <b32>; ld.$M.{s8|u8|s16|u16|s32|u32} "
     "[b64], `$M'"},
    {"st.{M:global|shared}.b32 `$M', <b32>; "
     "atom.$M.{add.u32|inc.u32|dec.u32|min.s32|min.u32|"
     "max.s32|max.u32|and.b32|or.b32|xor.b32|exch.b32} t, `$M', <b32>; "
     "ld.$M.b32 u, `$M';"
     " mov.b64 [b64], (t, u)"},
    {"st.{M:global|shared}.b64 `$M', <b64>; "
     "red.$M.{add.u64|min.s64|min.u64|max.s64|max.u64|"
     "and.b64|or.b64|xor.b64} `$M', <b64>; ld.$M.b64 [b64], `$M'"},
    {"st.{M:global|shared}.{T:b16|b32|b64} `$M', <$T>; atom.$M.cas.$T [$T], "
     "`$M', <$T>, <$T>;"
     " ld.$M.$T d, `$M'"},
    {"st.{M:global|shared}.{T:f32|f64} `$M', <$T>; red.$M.add.$T `$M', <$T>; "
     "ld.$M.$T [$T], `$M'"},
    {"st.{M:global|shared}.b32 `$M', <{T:f16x2|bf16x2}>; red.$M.add.noftz.$T "
     "`$M', <$T>;"
     " ld.$M.b32 [$T], `$M'"},

    // Across a warp
    {"shfl.sync.{up|down|bfly|idx}.b32 t|p, <b32>, <count>, <b32>, -1; "
     "selp.b32 u, 1, 0, p;"
     " mov.b64 [b64], (t, u)"},
    {"vote.sync.ballot.b32 [b32], {|!}<pred>, -1"},
    {"match.any.sync.{T:b32|b64} [b32], <$T>, -1"},
    {"redux.sync.{add|min|max}.{T:s32|u32}" ONE ", -1"},
    {"redux.sync.{and|or|xor}.{T:b32}" ONE ", -1"},
    {"movmatrix.sync.aligned.m8n8.trans.b16 [b32], <b32>"},
    {"mma.sync.aligned.m8n8k16.row.col{|.satfinite}.s32.{s8|u8}.{s8|u8}.s32"
     " (t, u), (<b8x4>), (<b8x4>), (<b32>, <b32>); mov.b64 [b64], (t, u)"},
    {"mma.sync.aligned.m8n8k32.row.col.s32.{s4|u4}.{s4|u4}.s32"
     " (t, u), (<b8x4>), (<b8x4>), (<b32>, <b32>); mov.b64 [b64], (t, u)"},
    {"st.shared.b64 `shared', <b64>; " ROW_ADDRESS
     " ldmatrix.sync.aligned.m8n8.x2{|.trans}.shared.b16 (t, u), `r0'; "
     "bar.warp.sync -1;"
     " mov.b64 [b64], (t, u)"},
    {ROW_ADDRESS
     " stmatrix.sync.aligned.m8n8.x2{|.trans}.shared.b16 `r0', (<b32>, <b32>);"
     " bar.warp.sync -1; ld.shared.b64 [b64], `shared'; bar.warp.sync -1"},
    {"mov.b64 (r0, r1), <b64>; mov.b64 (r2, r3), <b64>; mov.b64 (r4, r5), "
     "<b64>;"
     " mma.sync.aligned.m16n8{k32.row.col.s32.s8.u8|k64.row.col.s32.u4.s4}.s32 "
     "(r0, r1, r2, r3),"
     " (r0, r1, r2, r3), (r4, r5), (1, 2, 3, 4)" FOLD},

    // Float products of small whole numbers, whose sums are exact in any order
    {FRAGMENTS("0x86008600",
               "0x40004000") "k16.row.col.f32.f16.f16" ACCUMULATE},
    {FRAGMENTS("0x80c080c0",
               "0x40004000") "k16.row.col.f32.bf16.bf16" ACCUMULATE},
    {FRAGMENTS("0x80c00000",
               "0x40000000") "k8.row.col.f32.tf32.tf32" ACCUMULATE},
    {FRAGMENTS(
        "0x84848484",
        "0x40404040") "k32.row.col.f32.{e4m3|e5m2}.{e4m3|e5m2}" ACCUMULATE},
    {FRAGMENTS("0x86008600",
               "0x40004000") "k16.row.col.f16.f16.f16.f16 (r0, r1),"
                             " (r0, r1, r2, r3), (r4, r5), (r5, r0)" FOLD},
};

} // namespace

std::span<const Pattern> patterns() { return table; }

} // namespace wis::differential
