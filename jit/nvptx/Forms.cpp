// Which forms of each instruction exist, and since which architecture. An op
// whose form is not here is expanded.

#include "jit/nvptx/Instruction.h"

#include "llvm/Support/Regex.h"

using namespace llvm;

namespace wis::jit::nvptx {
namespace {

struct Form {
  unsigned since;
  /// A regular expression in which a dot is a dot.
  StringLiteral pattern;
};

} // namespace

#define ROUND ".r[nzmp]"
#define FTZ "(.ftz)?"
#define SAT "(.sat)?"
#define RELU "(.relu)?"
#define FINITE "(.satfinite)?"
#define HALF ".f16(x2)?"
#define BRAIN ".bf16(x2)?"
#define INT ".[su](8|16|32|64)"
#define FP8 "(e4m3|e5m2)"
#define ORDERED ".[a-z_]+.[a-z]+(.global|.shared)?"
#define MMA "mma.sync.aligned."
#define BYTES ".row.col" FINITE ".s32.[su]8.[su]8.s32"
#define NIBBLES ".row.col" FINITE ".s32.[su]4.[su]4.s32"
#define HALVES ".row.col.f(16|32).f16.f16.f(16|32)"

// clang-format off
static constexpr Form forms[] = {
    {75, "(shl|shr|div|rem|mul.hi|bfe|bfi).[bsu](32|64)"},
    {75, "(prmt|shf|dp4a|dp2a)[.a-z0-9]*"},

    {75, "(add|sub|mul|fma)" ROUND "(" FTZ SAT ".f32|.f64)"},
    {75, "(add|sub|mul|fma).rn" FTZ SAT HALF},
    {80, "fma.rn(" FTZ ".relu" HALF "|" RELU BRAIN ")"},
    {90, "(add|sub|mul).rn" BRAIN},
    {75, "(div|sqrt|rcp)" ROUND "(" FTZ ".f32|.f64)"},
    {75, "(neg|abs)(" FTZ "(.f32|" HALF ")|.f64)"},
    {80, "(neg|abs)" BRAIN},
    {75, "(min|max)(" FTZ ".f32|.f64)"},
    {80, "(min|max)(" FTZ "(.NaN)?(.f32|" HALF ")|(.NaN)?" BRAIN ")"},
    {86, "(min|max)(" FTZ "(.NaN)?.xorsign.abs(.f32|" HALF ")|(.NaN)?.xorsign.abs" BRAIN ")"},
    {75, "setp.[a-z]+(" FTZ ".f(16|32)|.f64)"},
    {90, "setp.[a-z]{2,3}.bf16"},

    {75, "(rcp|sqrt|rsqrt|sin|cos|lg2|ex2|div).approx" FTZ ".f32"},
    {75, "div.full" FTZ ".f32|rcp.approx.ftz.f64|rsqrt.approx" FTZ ".f64"},
    {75, "tanh.approx.f32|(tanh|ex2).approx" HALF},
    {90, "(tanh.approx|ex2.approx.ftz)" BRAIN},

    {75, "cvt" ROUND "i(" FTZ SAT ".f32.f32|" SAT "(.f16.f16|.f64.f64))"},
    {75, "cvt" ROUND "(" FTZ SAT "(.f16.f32|.f32.f64)|" SAT ".f16.f64)"},
    {75, "cvt(" FTZ SAT "(.f32.f16|.f32.f32|.f64.f32)|" SAT "(.f64.f16|.f64.f64|.f16.f16))"},
    {75, "cvt" ROUND "i(" FTZ INT ".f32|" INT ".f(16|64))"},
    {75, "cvt" ROUND SAT ".f(16|32|64)" INT},
    {80, "cvt.r[nz]" RELU FINITE ".b?f16.f32|cvt.f32.bf16"},
    {90, "cvt" ROUND "(" FTZ ".bf16.f32|.bf16.f64|.bf16.[su](16|32|64))"},
    {90, "cvt" ROUND "i(.bf16|.[su](16|32|64)).bf16|cvt(.ftz.f32|.f64).bf16"},
    {80, "cvt.rna" FINITE ".tf32.f32"},
    {90, "cvt.r[nz]" RELU ".tf32.f32"},
    {89, "cvt.rn" RELU "(.satfinite." FP8 "x2.f32|.f16x2." FP8 "x2)"},

    {75, "(ld|st)[.a-z_]*((.v[24])?.b(8|16|32)|(.v2)?.b64|.b128)"},
    {75, "atom" ORDERED ".((and|or|xor|exch|cas).b|(add|min|max).[su]|add.f)(32|64)"},
    {75, "atom" ORDERED ".((inc|dec).u32|cas.b16|add.noftz" HALF ")"},
    {90, "atom" ORDERED ".((exch|cas).b128|add.noftz" BRAIN ")"},
    {75, "fence[.a-z_]*"},
    {80, "cp.async[.a-z_]*"},

    {75, "(mov|nanosleep|barrier|bar|activemask|shfl|vote|match)[.a-z0-9]*"},
    {80, "redux[.a-z0-9]*"},
    {90, "elect.sync"},

    // On sm_75 every lane needs a valid address, even one that gives no row.
    {75, "ldmatrix.sync.aligned.m8n8.x4[.a-z0-9]*|movmatrix[.a-z0-9]*"},
    {80, "ldmatrix[.a-z0-9]*"},
    {90, "stmatrix[.a-z0-9]*"},
    {75, MMA "(m16n8k8" HALVES "|m8n8k16" BYTES "|m8n8k32" NIBBLES ")"},
    {80, MMA "(m16n8k16" HALVES "|m16n8k(16|32)" BYTES "|m16n8k(32|64)" NIBBLES ")"},
    {80, MMA "(m16n8k(4|8|16).row.col.f32(.bf16.bf16|.tf32.tf32).f32|m8n8k4.row.col(.f64){4})"},
    {89, MMA "m16n8k(16|32).row.col.f(16|32)." FP8 "." FP8 ".f(16|32)"},
    {90, MMA "m16n8k(4|8|16).row.col(.f64){4}"},
};
// clang-format on

/// Both patterns and names have their dots replaced, which saves escaping them.
static std::string withSpaces(std::string text) {
  replace(text, '.', ' ');
  return text;
}

bool exists(StringRef name, unsigned version) {
  static const std::vector<Regex> expressions = [] {
    std::vector<Regex> compiled;
    for (const Form &form : forms)
      compiled.emplace_back(withSpaces(("^(" + form.pattern + ")$").str()));
    return compiled;
  }();
  std::string text = withSpaces(name.str());
  return any_of(zip(forms, expressions), [&](auto entry) {
    auto [form, expression] = entry;
    return form.since <= version && expression.match(text);
  });
}

} // namespace wis::jit::nvptx
