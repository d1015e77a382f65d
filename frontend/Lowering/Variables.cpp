// Where a function's variables live, and how arguments enter and leave it.

#include "frontend/Lowering/FunctionLowering.h"

using namespace mlir;

namespace wis::frontend {

Words::Words(const Variable &param) {
  bool inRegisters = param.space == StateSpace::Register;
  bits = inRegisters ? param.type.bits : param.size % 8 == 0 ? 64 : 32;
  count =
      inRegisters ? param.components : llvm::divideCeil(param.size, bytes());
}

FunctionType functionTypeOf(const Prototype &prototype, MLIRContext &context) {
  auto flatten = [&](ArrayRef<Variable> params) {
    SmallVector<Type> types;
    for (const Variable &param : params) {
      Words words(param);
      types.append(words.count, IntegerType::get(&context, words.bits));
    }
    return types;
  };
  return FunctionType::get(&context, flatten(prototype.params),
                           flatten(prototype.results));
}

bool FunctionLowering::isArgument(unsigned variable) const {
  return function.variables[variable].space == StateSpace::Param &&
         !(function.isKernel && variable < function.prototype.params.size());
}

Address FunctionLowering::addressOf(unsigned index) {
  const Variable &variable = function.variables[index];
  Term &address = storage[index].address;
  Type type = builder.getI32Type();
  if (variable.space == StateSpace::Shared) {
    if (!address)
      address = builder.makeInPrologue<isa::AddressOfOp>(
          type, module.addShared(variable));
    return {isa::Space::Shared, address};
  }
  if (variable.space == StateSpace::Param && !isArgument(index))
    return {isa::Space::Param, builder.word(storage[index].offset)};

  // An argument is copied in whole words.
  uint32_t word = isArgument(index) ? Words(variable).bytes() : 1;
  if (!address)
    address = builder.makeInPrologue<isa::LocalOp>(
        type, static_cast<uint32_t>(llvm::alignTo(variable.size, word)),
        std::max<uint32_t>(variable.alignment, word));
  return {isa::Space::Local, address};
}

Address FunctionLowering::addressOf(const Symbol &variable) {
  isa::Space space = spaceOf(variable.variable.space);
  Term &address = symbolAddresses[&variable];
  if (!address)
    address = builder.makeInPrologue<isa::AddressOfOp>(
        builder.getIntegerType(isa::addressWidth(space)),
        module.require(variable));
  return {space, address};
}

unsigned FunctionLowering::wordsOf(unsigned index) {
  const Variable &variable = function.variables[index];
  if (variable.space == StateSpace::Register)
    return variable.firstRegister;
  std::optional<unsigned> &first = storage[index].firstWord;
  if (!first)
    first = registers.add(Words(variable).count);
  return *first;
}

Term FunctionLowering::loadArgument(unsigned index, uint64_t offset,
                                    unsigned bits) {
  Words words(function.variables[index]);
  Type type = builder.getIntegerType(bits);
  unsigned shift = offset % words.bytes() * 8;
  if (shift + bits > words.bits)
    return builder.pack(type,
                        {loadArgument(index, offset, bits / 2),
                         loadArgument(index, offset + bits / 16, bits / 2)});
  Type wordType = builder.getIntegerType(words.bits);
  Term word =
      function.variables[index].addressTaken
          ? builder.wrap(builder
                             .emit<isa::LoadOp>(
                                 TypeRange(wordType), isa::Space::Local,
                                 addressOf(index).value + (offset - shift / 8))
                             ->getResult(0))
          : registers.read(wordsOf(index) + offset / words.bytes(), wordType);
  return (word >> shift).resize(bits);
}

void FunctionLowering::storeArgument(unsigned index, uint64_t offset,
                                     Term value) {
  Words words(function.variables[index]);
  unsigned bits = value.width();
  unsigned shift = offset % words.bytes() * 8;
  if (shift + bits > words.bits) {
    Terms halves = value.unpack(builder.getIntegerType(bits / 2));
    storeArgument(index, offset, halves[0]);
    return storeArgument(index, offset + bits / 16, halves[1]);
  }
  offset -= shift / 8;
  if (bits < words.bits)
    value = (loadArgument(index, offset, words.bits) &
             ~(llvm::maxUIntN(bits) << shift)) |
            value.asInteger().resize(words.bits) << shift;
  if (function.variables[index].addressTaken)
    builder.emit<isa::StoreOp>(
        isa::Space::Local, addressOf(index).value + offset, ValueRange(value));
  else
    registers.write(wordsOf(index) + offset / words.bytes(), value);
}

void FunctionLowering::receiveArguments() {
  auto *argument = op.getBody().args_begin();
  unsigned index = function.prototype.results.size();
  for (const Variable &param : function.prototype.params) {
    Words words(param);
    for (unsigned word = 0; word < words.count; ++word)
      storeArgument(index, word * words.bytes(), builder.wrap(*argument++));
    ++index;
  }
}

void FunctionLowering::emitReturn() {
  SmallVector<Value> values;
  for (auto [index, result] : llvm::enumerate(function.prototype.results)) {
    Words words(result);
    for (unsigned word = 0; word < words.count; ++word)
      values.push_back(loadArgument(index, word * words.bytes(), words.bits));
  }
  builder.emit<isa::ReturnOp>(ValueRange(values));
}

} // namespace wis::frontend
