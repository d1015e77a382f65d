#include "frontend/Lowering/Forms.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace wis::frontend {

ArrayRef<Subject> subjects() {
  static const Subject table[] = {
      {"Integer arithmetic", integerForms()},
      {"Logic and bits", bitForms()},
      {"Float arithmetic", floatForms()},
      {"Comparison and selection", compareForms()},
      {"Moves and conversions", convertForms()},
      {"Memory", memoryForms()},
      {"Synchronisation", syncForms()},
      {"Control flow", controlForms()},
      {"Matrices", matrixForms()},
      {"Asynchronous barriers, copies and products", asyncForms()},
      {"Video", videoForms()},
  };
  return table;
}

ArrayRef<ModifierGroup> modifierGroups() {
  static const std::string &groupShapes = *[] {
    std::vector<std::string> shapes;
    for (unsigned k : {8, 16, 32})
      for (unsigned n = 8; n <= 256; n += 8)
        shapes.push_back(".m64n" + utostr(n) + "k" + utostr(k));
    return new std::string(join(shapes, "|"));
  }();
  static const ModifierGroup table[] = {
      {"BITS", ".b16|.b32|.b64"},
      {"INT", ".u16|.u32|.u64|.s16|.s32|.s64"},
      {"INT32", ".u32|.s32"},
      {"WORD", ".u32|.u64|.s32|.s64"},
      {"ANYINT", ".u8|.u16|.u32|.u64|.s8|.s16|.s32|.s64"},
      {"HALF", ".f16|.f16x2"},
      {"BHALF", ".bf16|.bf16x2"},
      {"FLOAT", ".f16|.bf16|.f32|.f64"},
      {"DATA", ".b8|.b16|.b32|.b64|.b128|ANYINT|.f32|.f64"},
      {"ROUND", ".rn|.rz|.rm|.rp"},
      {"WHOLE", ".rni|.rzi|.rmi|.rpi"},
      {"ORDERED", ".eq|.ne|.lt|.le|.gt|.ge"},
      {"ICMP", "ORDERED|.lo|.ls|.hi|.hs"},
      {"FCMP", "ORDERED|.equ|.neu|.ltu|.leu|.gtu|.geu|.num|.nan"},
      {"BOOL", ".and|.or|.xor"},
      {"VEC", ".v2|.v4|.v8"},
      {"SHARED", ".shared|.shared::cta|.shared::cluster"},
      {"PARAM", ".param|.param::entry|.param::func"},
      {"SCOPE", ".cta|.cluster|.gpu|.sys"},
      {"ORDER", ".relaxed|.acquire|.release|.acq_rel"},
      {"L1", ".L1::evict_normal|.L1::evict_unchanged|.L1::evict_first|"
             ".L1::evict_last|.L1::no_allocate"},
      {"L2", ".L2::evict_normal|.L2::evict_unchanged|.L2::evict_first|"
             ".L2::evict_last"},
      {"POLICY", ".L2::cache_hint"},
      {"AHEAD", ".L2::64B|.L2::128B|.L2::256B"},
      {"LAYOUT", ".row|.col"},
      {"K16", ".m16n16k16|.m8n32k16|.m32n8k16"},
      {"M64", groupShapes},
  };
  return table;
}

ArrayRef<Unsupported> unsupportedInstructions() {
  static constexpr Unsupported table[] = {
      {"textures and surfaces", "tex tld4 txq istypep suld sust sured suq"},

      {"sparse matrices", "mma.sp wgmma.mma_async.sp"},

      {"tensor maps", "cp.async.bulk.tensor cp.async.bulk.prefetch.tensor "
                      "tensormap prefetch.tensormap fence.proxy.tensormap"},
      {"bulk reductions and fills", "cp.reduce st.bulk"},
      {"clusters", "barrier.cluster mapa getctarank st.async red.async "
                   "clusterlaunchcontrol"},
      {"multicast memory accesses", "multimem"},
      {"fifth-generation tensor cores", "tcgen05"},
      {"fences between virtual aliases", "fence.proxy.alias membar.proxy"},
      {"breakpoints", "brkpt"},
  };
  return table;
}

namespace {

struct Slot {
  SmallVector<StringRef> modifiers;
  bool optional;
};

struct Grammar {
  const Form *form;
  std::vector<Slot> slots;
};

void expand(StringRef alternatives, SmallVectorImpl<StringRef> &modifiers) {
  for (StringRef name : split(alternatives, '|')) {
    const auto *group = find_if(modifierGroups(), [&](const auto &candidate) {
      return candidate.name == name;
    });
    if (group == modifierGroups().end())
      modifiers.push_back(name);
    else
      expand(group->modifiers, modifiers);
  }
}

/// Never destroyed, since a program may launch kernels while it exits.
const StringMap<std::vector<Grammar>> &grammarsByOpcode() {
  static const auto *table = [] {
    auto *grammars = new StringMap<std::vector<Grammar>>;
    for (const Subject &subject : subjects())
      for (const Form &form : subject.forms) {
        auto [opcodes, slots] = form.syntax.split(' ');
        Grammar grammar{&form};
        while (!slots.empty()) {
          StringRef text;
          std::tie(text, slots) = slots.split(' ');
          Slot &slot = grammar.slots.emplace_back();
          slot.optional = text.consume_back("?");
          expand(text, slot.modifiers);
        }
        for (StringRef opcode : split(opcodes, '|'))
          (*grammars)[opcode].push_back(grammar);
      }
    return grammars;
  }();
  return *table;
}

/// Modifiers of one kind keep their order among themselves.
enum Ordering : uint8_t { Free, Types, Spaces, Layouts, OrderingCount };

Ordering orderingOf(StringRef modifier) {
  return typeNamed(modifier)                        ? Types
         : stateSpaceNamed(modifier)                ? Spaces
         : modifier == ".row" || modifier == ".col" ? Layouts
                                                    : Free;
}

/// Gives the tables' own copies of `modifiers` if they fit the grammar.
bool match(const Grammar &grammar, ArrayRef<StringRef> modifiers,
           SmallVectorImpl<StringRef> &matched) {
  matched.clear();
  uint32_t filled = 0;
  std::array<size_t, OrderingCount> firstAllowed = {};
  for (StringRef modifier : modifiers) {
    Ordering ordering = orderingOf(modifier);
    for (size_t index = firstAllowed[ordering];; ++index) {
      if (index == grammar.slots.size())
        return false;
      const Slot &slot = grammar.slots[index];
      const StringRef *own = find(slot.modifiers, modifier);
      if (filled >> index & 1 || own == slot.modifiers.end())
        continue;
      filled |= 1U << index;
      matched.push_back(*own);
      if (ordering != Free)
        firstAllowed[ordering] = index + 1;
      break;
    }
  }
  return all_of(enumerate(grammar.slots), [&](const auto &slot) {
    return slot.value().optional || filled >> slot.index() & 1;
  });
}

void describe(Mnemonic &mnemonic) {
  for (StringRef modifier : mnemonic.modifiers) {
    if (std::optional<PtxType> type = typeNamed(modifier))
      mnemonic.types.push_back(*type);
    else if (std::optional<StateSpace> space = stateSpaceNamed(modifier))
      mnemonic.space = *space;
    else if (modifier.size() == 3 && modifier[1] == 'v')
      mnemonic.components = modifier[2] - '0';
  }
  StringRef operands = mnemonic.form->operands;
  mnemonic.maxOperands = operands.empty() ? 0 : operands.count(',') + 1;
  mnemonic.minOperands = mnemonic.maxOperands - operands.count('[');
}

Error explainMismatch(StringRef text, StringRef opcode,
                      ArrayRef<StringRef> modifiers,
                      ArrayRef<Grammar> grammars) {
  for (const Unsupported &entry : unsupportedInstructions())
    for (StringRef prefix : split(entry.prefixes, ' '))
      if (StringRef rest = text;
          rest.consume_front(prefix) && (rest.empty() || ispunct(rest.front())))
        return createStringError("'" + prefix + "': " + entry.feature +
                                 " are not supported");
  if (grammars.empty())
    return createStringError("unknown instruction '" + opcode + "'");
  for (StringRef modifier : modifiers)
    if (none_of(grammars, [&](const Grammar &grammar) {
          return any_of(grammar.slots, [&](const Slot &slot) {
            return is_contained(slot.modifiers, modifier);
          });
        }))
      return createStringError("the modifier '" + modifier + "' of '" + opcode +
                               "' is unknown or not supported");
  return createStringError("'" + text +
                           "' lacks a modifier, or has some that " +
                           "do not go together");
}

} // namespace

Expected<Mnemonic> matchMnemonic(StringRef text) {
  StringRef opcode = text.split('.').first;
  SmallVector<StringRef> modifiers;
  for (StringRef rest = text.drop_front(opcode.size()); !rest.empty();
       rest = rest.drop_front(modifiers.back().size()))
    modifiers.push_back(rest.take_front(rest.find('.', 1)));

  auto entry = grammarsByOpcode().find(opcode);
  if (entry == grammarsByOpcode().end())
    return explainMismatch(text, opcode, modifiers, {});
  Mnemonic mnemonic{.opcode = entry->first()};
  for (const Grammar &grammar : entry->second)
    if (match(grammar, modifiers, mnemonic.modifiers)) {
      mnemonic.form = grammar.form;
      describe(mnemonic);
      return mnemonic;
    }
  return explainMismatch(text, opcode, modifiers, entry->second);
}

} // namespace wis::frontend
