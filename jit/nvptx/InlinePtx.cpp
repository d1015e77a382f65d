// Builds the inline assembly of an instruction.

#include "jit/nvptx/Instruction.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace wis::jit::nvptx {

/// PTX has no registers of 8 bits, and holds 16-bit floats as bits.
static Type *registerType(Type *type) {
  if (type->isFloatTy() || type->isDoubleTy() || type->isIntegerTy(1))
    return type;
  return Type::getIntNTy(
      type->getContext(),
      std::max<unsigned>(16, type->getPrimitiveSizeInBits()));
}

static std::string constraint(Type *type) {
  if (type->isFloatingPointTy())
    return type->isFloatTy() ? "f" : "d";
  // By the logarithm of the width.
  return {"b___hrlq"[Log2_32(type->getIntegerBitWidth())]};
}

Values emit(IRBuilder<> &b, const Instruction &instruction,
            ArrayRef<Type *> results, Operands operands) {
  auto outputs = to_vector(map_range(results, registerType));
  SmallVector<std::string> constraints;
  for (Type *type : outputs)
    constraints.push_back("=" + constraint(type));
  Values inputs;
  SmallVector<Type *> inputTypes;
  for (Value *operand : operands) {
    Type *type = registerType(operand->getType());
    inputs.push_back(operand->getType()->isIntegerTy()
                         ? b.CreateZExt(operand, type)
                         : b.CreateBitCast(operand, type));
    inputTypes.push_back(type);
    constraints.push_back(constraint(type));
  }

  std::string text = instruction.prefix + instruction.name + " ";
  if (instruction.operands)
    text += *instruction.operands;
  else
    for (size_t index : seq(constraints.size()))
      text += (index ? ", $" : "$") + utostr(index);
  if (instruction.effect == Effect::Memory)
    constraints.push_back("~{memory}");

  Type *output = outputs.empty() ? b.getVoidTy()
                 : outputs.size() == 1
                     ? outputs[0]
                     : StructType::get(b.getContext(), outputs);
  CallInst *call = b.CreateCall(
      InlineAsm::get(FunctionType::get(output, inputTypes, /*isVarArg=*/false),
                     StringRef(text).rtrim().str() + ";",
                     join(constraints, ","),
                     instruction.effect != Effect::None),
      inputs);
  call->setDoesNotThrow();
  if (instruction.effect == Effect::None) {
    call->setDoesNotAccessMemory();
    call->addFnAttr(Attribute::WillReturn);
  } else {
    call->setConvergent();
  }
  if (instruction.effect == Effect::Lanes)
    call->setOnlyAccessesInaccessibleMemory();

  Values values;
  for (auto [index, type] : enumerate(results)) {
    Value *held =
        results.size() == 1 ? call : b.CreateExtractValue(call, index);
    values.push_back(type->isIntegerTy() ? b.CreateTrunc(held, type)
                                         : b.CreateBitCast(held, type));
  }
  return values;
}

} // namespace wis::jit::nvptx
