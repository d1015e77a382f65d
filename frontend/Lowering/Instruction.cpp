#include "frontend/Lowering/Instruction.h"

#include "frontend/Lowering/SpecialRegisters.h"
#include "frontend/Syntax/Parser.h"

using namespace mlir;

namespace wis::frontend {

isa::FloatFlags Instruction::floatFlags() const {
  using enum isa::FloatFlags;
  static constexpr Choice<isa::FloatFlags> table[] = {
      {".ftz", Ftz},          {".sat", Sat},     {".relu", Relu},
      {".satfinite", Finite}, {".NaN", KeepNan}, {".xorsign", XorSignAbs}};
  isa::FloatFlags flags = None;
  for (auto [modifier, flag] : table)
    if (has(modifier))
      flags = flags | flag;
  return flags;
}

std::optional<isa::Rounding> Instruction::rounding() const {
  using enum isa::Rounding;
  static constexpr Choice<isa::Rounding> table[] = {
      {".rn", Even},  {".rz", Zero},  {".rm", Down},
      {".rp", Up},    {".rni", Even}, {".rzi", Zero},
      {".rmi", Down}, {".rpi", Up},   {".rna", Away}};
  return choose(table);
}

isa::Combiner Instruction::integerCombiner() const {
  using enum isa::Combiner;
  static constexpr Choice<std::array<isa::Combiner, 2>> table[] = {
      {".add", {Add, Add}},
      {".and", {And, And}},
      {".or", {Or, Or}},
      {".xor", {Xor, Xor}},
      {".min", {MinU, MinS}},
      {".max", {MaxU, MaxS}},
      {".inc", {Inc, Inc}},
      {".dec", {Dec, Dec}},
      {".exch", {Exchange, Exchange}}};
  return (*choose(table))[type().isSigned()];
}

bool Instruction::expectOperands(size_t count) {
  if (operands.size() != count)
    function.error(at, "with these modifiers '" + mnemonic.opcode + "' takes " +
                           Twine(count) + " operands");
  return operands.size() == count;
}

bool Instruction::expectPolicyAfter(size_t count) {
  bool hasPolicy = has(".L2::cache_hint");
  if (!expectOperands(count + hasPolicy))
    return false;
  if (hasPolicy)
    read(count, types::b64);
  return true;
}

static std::string describeWidth(unsigned bits) {
  return bits == 1 ? "a predicate" : std::to_string(bits) + " bits";
}

bool Instruction::checkRegister(const Operand &operand, unsigned bits) {
  if (registerWidth(operand) != bits)
    error(operand, "'" + operand.text + "' holds " +
                       describeWidth(registerWidth(operand)) +
                       ", but the instruction needs " + describeWidth(bits));
  else if (!operand.selector.empty())
    error(operand, "'" + operand.selector + "' cannot be selected here");
  else if (operand.negated || (operand.inverted && bits != 1))
    error(operand, "the operand cannot be negated");
  else
    return true;
  return false;
}

Term Instruction::readLiteral(const Operand &operand, PtxType type) {
  Constant constant{operand.kind == Operand::Float32   ? Constant::Float32
                    : operand.kind == Operand::Float64 ? Constant::Float64
                                                       : Constant::Signed,
                    static_cast<uint64_t>(operand.value)};
  std::optional<uint64_t> bits = constant.as(type);
  if (!bits)
    error(operand, !type.isFloat() ? "expected an integer"
                   : type.bits == 64
                       ? "expected a float, such as 1.0 or 0d3FF0000000000000"
                       : "expected a float, such as 1.0 or 0f3F800000");
  return builder.constant(builder.typeOf(type), bits.value_or(0));
}

const Symbol *Instruction::lookUp(const Operand &operand) {
  const Symbol *symbol =
      function.module.index.find(*function.symbol.unit, operand.text);
  if (!symbol)
    error(operand, "'" + operand.text + operand.selector +
                       "' is not declared, or is not supported");
  return symbol;
}

std::optional<Address> Instruction::variableAddress(const Operand &operand) {
  const ModuleIndex &index = function.module.index;
  const Variable *variable = nullptr;
  const Symbol *symbol = nullptr;
  if (operand.kind == Operand::Local) {
    variable = &function.function.variables[operand.index];
    symbol = index.findNested(variable->name);
    if (variable->inSegment() && !symbol)
      function.error(variable->name.begin(),
                     "the declaration cannot stand here");
  } else if (operand.kind == Operand::Symbol) {
    symbol = index.find(*function.symbol.unit, operand.text);
    if (symbol && symbol->kind == Symbol::Variable)
      variable = &symbol->variable;
  }
  if (!variable)
    return std::nullopt;
  if (symbol && !symbol->defined && variable->inSegment())
    error(operand, "'" + operand.text + "' is not defined in this module");
  if (symbol && !symbol->unresolved.empty())
    function.error(symbol->unresolved.begin(),
                   "'" + symbol->unresolved +
                       "' has no address that an initialiser can hold");
  Address address =
      symbol ? function.addressOf(*symbol) : function.addressOf(operand.index);
  if (operand.inverted || operand.negated || !operand.selector.empty())
    error(operand, "expected a plain variable");
  uint64_t scale = operand.subscripted ? variable->elementSize() : 1;
  address.value = address.value + operand.value * scale;
  for (const Operand &subscript : operand.elements) {
    Term count = read(subscript,
                      registerWidth(subscript) == 64 ? types::b64 : types::b32);
    address.value =
        address.value +
        count.resize(address.value.width(), isa::Sign::Signed) * scale;
  }
  return address;
}

Term Instruction::readSymbol(const Operand &operand, PtxType type) {
  Term value;
  if (std::optional<Address> address = variableAddress(operand)) {
    value = address->value;
    if (value.width() > type.bits)
      error(operand, "the address of '" + operand.text + "' needs " +
                         describeWidth(value.width()));
  } else if (Term special = readSpecialRegister(function, operand)) {
    value = special;
    // Old code reads the block's shape as 16 bits.
    if (value.width() != type.bits && (type.bits != 16 || value.width() != 32))
      error(operand,
            "'" + operand.text + "' holds " + describeWidth(value.width()));
    if (operand.negated || operand.inverted || operand.subscripted)
      error(operand, "expected a plain special register");
    value = value + operand.value;
  } else {
    const Symbol *symbol = lookUp(operand);
    if (symbol && symbol->kind == Symbol::Kernel)
      error(operand, "launching kernels from the device is not supported");
    value = builder.word(symbol ? symbol->id + operand.value : 0);
  }
  return value.resize(type.bits);
}

Term Instruction::readPacked(const Operand &operand, PtxType type) {
  size_t count = operand.elements.size();
  if (!llvm::isPowerOf2_64(count) || type.bits / count < 8) {
    error(operand, "these operands cannot make up " + describeWidth(type.bits));
    return builder.constant(builder.typeOf(type), 0);
  }
  PtxType part = count == 1 ? type : types::b32.withBits(type.bits / count);
  return builder.pack(builder.typeOf(type), readVector(operand, count, part));
}

Term Instruction::read(const Operand &operand, PtxType type) {
  Type wanted = builder.typeOf(type);
  if (operand.kind == Operand::Register) {
    if (!checkRegister(operand, type.bits))
      return builder.constant(wanted, 0);
    Term value = function.registers.read(operand.index, wanted);
    if (operand.value != 0)
      value = (value.asInteger() + operand.value).bitcast(wanted);
    return operand.inverted ? ~value : value;
  }
  if (operand.isLiteral())
    return readLiteral(operand, type);
  if (operand.kind == Operand::Symbol || operand.kind == Operand::Local)
    return readSymbol(operand, type).bitcast(wanted);
  if (operand.kind == Operand::Vector &&
      (is("mov") || operand.elements.size() == 1))
    return readPacked(operand, type);
  error(operand, "expected a register or a constant");
  return builder.constant(wanted, 0);
}

Term Instruction::readBits(const Operand &operand, PtxType type) {
  if (operand.kind == Operand::Register && type.kind == PtxType::Bits &&
      operand.value == 0)
    if (Type known = function.registers.knownType(operand.index);
        known && checkRegister(operand, type.bits))
      return function.registers.read(operand.index, known);
  return read(operand, type);
}

Term Instruction::readLow(const Operand &operand, PtxType type) {
  unsigned held =
      operand.kind == Operand::Register ? registerWidth(operand) : 0;
  if (operand.kind == Operand::Symbol && type.bits < 32)
    held = 32;
  if (held <= type.bits)
    return readBits(operand, type);
  return read(operand, types::b32.withBits(held))
      .resize(type.bits)
      .bitcast(builder.typeOf(type));
}

int64_t Instruction::readConstant(unsigned index) {
  if (operands[index].kind != Operand::Integer)
    error(operands[index], "expected an integer constant");
  return operands[index].value;
}

ArrayRef<Operand> Instruction::elements(const Operand &operand,
                                        unsigned count) {
  ArrayRef<Operand> found = operand;
  if (operand.kind == Operand::Vector)
    found = operand.elements;
  if (found.size() == count)
    return found;
  error(operand, "expected " + Twine(count) + " operands in braces");
  static const std::array<Operand, 128> sinks = {};
  return ArrayRef(sinks).take_front(count);
}

Terms Instruction::readVector(const Operand &operand, unsigned count,
                              PtxType type) {
  Terms values;
  for (const Operand &element : elements(operand, count))
    values.push_back(read(element, type));
  return values;
}

void Instruction::writeRegister(unsigned index, Term value) {
  if (guard)
    value =
        guard.select(value, function.registers.read(index, value.getType()));
  function.registers.write(index, value);
}

void Instruction::write(const Operand &operand, Term value) {
  if (operand.kind == Operand::Sink)
    return;
  if (operand.kind == Operand::Vector && operand.elements.size() == 1)
    return write(operand.elements.front(), value);
  if (operand.kind == Operand::Symbol && !lookUp(operand))
    return;
  if (operand.kind != Operand::Register || operand.value || operand.inverted)
    return error(operand, "expected a register to write to");
  if (checkRegister(operand, value.width()))
    writeRegister(operand.index, value);
}

void Instruction::writePair(Term first, function_ref<Term()> second) {
  if (operands[0].kind != Operand::Pair)
    return write(first);
  write(operands[0].elements[1], second());
  write(operands[0].elements[0], first);
}

void Instruction::writeExtended(const Operand &operand, Term value,
                                PtxType type) {
  if (operand.kind == Operand::Register && registerWidth(operand) > type.bits)
    value = value.asInteger().resize(registerWidth(operand), signOf(type));
  write(operand, value);
}

void Instruction::writeVector(const Operand &operand, ArrayRef<Term> values) {
  for (auto [element, value] :
       llvm::zip(elements(operand, values.size()), values))
    write(element, value);
}

Address Instruction::address(const Operand &operand, StateSpace stateSpace) {
  isa::Space space = spaceOf(stateSpace);
  unsigned width = isa::addressWidth(space);
  bool bracketed =
      operand.kind == Operand::Address && operand.elements.size() == 1;
  if (!bracketed && !operand.subscripted)
    error(operand, "expected an address in brackets");
  Operand base = bracketed ? operand.elements.front() : operand;

  if (std::optional<Address> found = variableAddress(base)) {
    if (space != isa::Space::Generic && space != found->space)
      error(base, "'" + base.text + "' is in another state space");
    return *found;
  }
  if (base.kind == Operand::Integer)
    return {space, builder.constant(builder.getIntegerType(width), base.value)};
  int64_t offset = std::exchange(base.value, 0);
  bool narrow = width == 32 && base.kind == Operand::Register &&
                registerWidth(base) == 32;
  return {space,
          read(base, narrow ? types::b32 : types::b64).resize(width) + offset};
}

Term Instruction::sharedAddress(const Operand &operand) {
  Address found = address(operand, mnemonic.space);
  if (found.space == isa::Space::Generic)
    return builder.make<isa::FromGenericOp>(builder.getI32Type(),
                                            isa::Space::Shared, found.value);
  if (found.space != isa::Space::Shared)
    error(operand, "expected an address in shared memory");
  return found.value;
}

} // namespace wis::frontend
