#include "test/differential/Forms.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

namespace wis::differential {
namespace {

constexpr std::string_view operandNames = "abce";

/// Names the operands and collects their types.
Form parse(std::string_view text, const Bound &bound) {
  Form form{.bound = bound.exact ? &bound : nullptr};
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '<' && text[i] != '[') {
      // The table writes vectors and addresses with characters that it has no
      // other use for.
      size_t special = std::string_view("()`'").find(text[i]);
      form.code += special == text.npos ? text[i] : "{}[]"[special];
      continue;
    }
    size_t end = text.find_first_of(">]", i);
    const Type *type = &typeNamed(text.substr(i + 1, end - i - 1));
    if (text[i] == '[') {
      form.code += 'd';
      form.result = type;
    } else {
      form.code += operandNames.at(form.operands.size());
      form.operands.push_back(type);
    }
    i = end;
  }
  form.name = form.code;
  form.code += ';';
  form.hasEffects =
      text.find('`') != text.npos || text.find(".sync") != text.npos;
  return form;
}

void multiplyOut(const std::string &text, const Bound &bound,
                 std::vector<Form> &forms) {
  size_t open = text.find('{'), close = text.find('}');
  if (open == text.npos) {
    forms.push_back(parse(text, bound));
    return;
  }
  std::string choices = text.substr(open + 1, close - open - 1), variable;
  if (choices[1] == ':') {
    variable = {'$', choices[0]};
    choices.erase(0, 2);
  }
  for (auto range : std::views::split(choices, '|')) {
    std::string choice(range.begin(), range.end());
    std::string next = text.substr(0, open) + choice + text.substr(close + 1);
    for (size_t at = 0;
         !variable.empty() && (at = next.find(variable)) != next.npos;)
      next.replace(at, variable.size(), choice);
    multiplyOut(next, bound, forms);
  }
}

/// PTX has no arithmetic on 8-bit registers, so bytes are held in 16 bits.
unsigned registerBits(const Type &type) { return std::max(type.width(), 16u); }

/// The ways that a random program picks an operand, and uses a result.
class ProgramWriter {
public:
  ProgramWriter(std::span<const Form *const> forms, unsigned seed)
      : forms(forms), random(seed) {}

  std::string write() {
    std::string code =
        ".reg .b64 v<4>, k<4>, got; .reg .b32 left; .reg .pred go;\n"
        "mov.b64 v0, a; mov.b64 v1, b; cvt.u64.u32 v2, c; cvt.u64.u32 v3, e;\n";
    for (unsigned part = 0; part < 4; ++part) {
      std::string body = step();
      body += step();
      body += step();
      std::string test = std::format(
          "cvt.u32.u64 left, {}; and.b32 left, left, 3;", variable());
      if (unsigned shape = random.below(3); shape == 1)
        code += std::format(
            "{0} setp.eq.u32 go, left, 0; @go bra L{2};\n{1}L{2}:\n", test,
            body, part);
      else if (shape == 2)
        code += std::format(
            "{0}\nL{2}:\n{1}setp.ne.u32 go, left, 0; sub.u32 left, left, 1;"
            " @go bra L{2};\n",
            test, body, part);
      else
        code += body;
    }
    return code + "mad.lo.u64 d, v0, 3, v1; mad.lo.u64 d, d, 5, v2; mad.lo.u64 "
                  "d, d, 7, v3;";
  }

private:
  std::string variable() { return "v" + std::to_string(random.below(4)); }

  std::string step() {
    const Form &form = *forms[random.below(forms.size())];
    std::string code;
    std::vector<std::string> sources;
    for (const Type *type : form.operands) {
      unsigned position = sources.size();
      sources.push_back(random.below(3) ? variable()
                                        : std::format("k{}", position));
      if (sources.back()[0] == 'k')
        code += std::format("mov.b64 k{}, {:#x}; ", position,
                            operand(*type, position, random.below(samples)));
    }
    code += form.instantiate(sources, "got");
    // A NaN's payload is open, so it must not reach later steps.
    if (form.result->name == "f32")
      code += "{ .reg .b32 x; cvt.u32.u64 x, got; setp.nan.f32 go, x, x; } @go "
              "mov.b64 got, 1;";
    if (form.result->name == "f64")
      code += "setp.nan.f64 go, got, got; @go mov.b64 got, 1;";
    std::string target = variable();
    return code + std::format(" xor.b64 {0}, {0}, got;\n", target);
  }

  std::span<const Form *const> forms;
  Random random;
};

} // namespace

std::string Form::instantiate(std::span<const std::string> sources,
                              const std::string &target) const {
  std::string text = "{ ";
  for (size_t i = 0; i < operands.size(); ++i)
    text +=
        operands[i]->bits == 1
            ? std::format(
                  ".reg .pred {0}; and.b64 w, {1}, 1; setp.ne.b64 {0}, w, 0; ",
                  operandNames[i], sources[i])
            : std::format(".reg .b{2} {0}; cvt.u{2}.u64 {0}, {1}; ",
                          operandNames[i], sources[i],
                          registerBits(*operands[i]));
  if (result->bits == 1)
    return text + std::format(".reg .pred d; {} selp.b64 {}, 1, 0, d; }}\n",
                              code, target);
  return text + std::format(".reg .b{2} d; {0} cvt.u64.u{2} {1}, d; }}\n", code,
                            target, registerBits(*result));
}

bool Form::withinBound(unsigned sample, uint64_t value) const {
  const Type &type = *result;
  long double leastNormal = std::scalbn(1.0L, 1 - type.bias());
  long double overflow = std::scalbn(1.0L, type.bias() + 1);
  bool flushes = name.find(".ftz") != name.npos;
  for (unsigned i = 0; i < type.elements; ++i) {
    long double x[2] = {};
    for (unsigned k = 0; k < operands.size(); ++k) {
      x[k] = type.decode(type.element(operand(type, k, sample), i));
      if (flushes && std::abs(x[k]) < leastNormal)
        x[k] = std::copysign(0.0L, x[k]);
    }
    if (bound->applies && !bound->applies(x[0], x[1]))
      continue;
    long double exact = bound->exact(x[0], x[1]),
                got = type.decode(type.element(value, i));
    if (std::isnan(exact) != std::isnan(got))
      return false;
    if (std::isnan(exact) || got == exact)
      continue;
    if (std::isinf(exact))
      return false;
    exact = std::clamp(exact, -overflow, overflow);
    got = std::clamp(got, -overflow, overflow);
    long double ulp =
        std::scalbn(1.0L, std::ilogb(std::max(std::abs(exact), leastNormal)) -
                              int(type.fractionBits));
    // A bound in ulps is measured from the rounded result, and no bound is
    // finer than the type.
    long double allowed = std::max<long double>(
        {bound->absolute, bound->relative * std::abs(exact),
         (bound->ulps + 0.5) * ulp, std::abs(exact) < leastNormal ? ulp : 0});
    bool flushed =
        flushes && got == 0 && std::abs(exact) - allowed < leastNormal;
    if (std::abs(got - exact) > allowed && !flushed)
      return false;
  }
  return true;
}

std::vector<Form> instructionForms() {
  std::vector<Form> forms;
  for (const Pattern &pattern : patterns())
    multiplyOut(pattern.text, pattern.bound, forms);
  return forms;
}

std::vector<Form> randomPrograms(std::span<const Form> forms, unsigned count) {
  // Each opcode is as likely as any other, however many forms it has.
  std::vector<std::vector<const Form *>> opcodes;
  auto opcode = [](const Form *form) {
    return form->code.substr(0, form->code.find('.'));
  };
  for (const Form &form : forms) {
    bool openPayload = form.result->isFloat() && form.result->name != "f32" &&
                       form.result->name != "f64";
    if (form.bound || form.hasEffects || openPayload ||
        form.code.starts_with('v'))
      continue;
    if (opcodes.empty() || opcode(opcodes.back().front()) != opcode(&form))
      opcodes.emplace_back();
    opcodes.back().push_back(&form);
  }
  const Type *b64 = &typeNamed("b64");
  std::vector<Form> programs;
  for (unsigned seed = 0; seed < count; ++seed) {
    Random random(~uint64_t{seed});
    std::vector<const Form *> chosen;
    chosen.reserve(opcodes.size());
    for (const auto &group : opcodes)
      chosen.push_back(group[random.below(group.size())]);
    programs.push_back({.name = std::format("program {:03}", seed),
                        .code = ProgramWriter(chosen, seed).write(),
                        .result = b64,
                        .operands = {b64, &typeNamed("f64"), &typeNamed("f32"),
                                     &typeNamed("count")}});
  }
  return programs;
}

} // namespace wis::differential
