#include "wis/IR/Opcodes.h"

#include "wis/IR/Ops.h"

using namespace mlir;
using namespace wis::isa;

namespace {

struct Opcodes {
  llvm::DenseMap<TypeID, unsigned> byOp;
  std::array<std::optional<TypeID>, 256> byCode;

  void add(TypeID op, unsigned code) {
    byOp[op] = code;
    if (code)
      byCode.at(code) = op;
  }

  /// Numbered from 1 by position, so only append.
  template <typename... Ops>
  void addUpstream() {
    unsigned code = 0;
    (add(TypeID::get<Ops>(), ++code), ...);
  }

  template <typename... Ops>
  void addOwn() {
    (add(TypeID::get<Ops>(), Ops::opcode), ...);
  }

  Opcodes() {
    addUpstream<arith::ConstantOp, arith::AddIOp, arith::SubIOp, arith::MulIOp,
                arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::MinSIOp,
                arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp, arith::CmpIOp,
                arith::SelectOp, arith::ExtSIOp, arith::ExtUIOp,
                arith::TruncIOp, cf::BranchOp, cf::CondBranchOp,
                cf::SwitchOp>();
    addOwn<
#define GET_OP_LIST
#include "wis/IR/Ops.cpp.inc"
        >();
  }
};

const Opcodes &opcodes() {
  static const Opcodes table;
  return table;
}

} // namespace

std::optional<unsigned> wis::isa::opcodeOf(OperationName name) {
  auto found = opcodes().byOp.find(name.getTypeID());
  if (found == opcodes().byOp.end())
    return std::nullopt;
  return found->second;
}

std::optional<RegisteredOperationName>
wis::isa::opWithCode(uint64_t opcode, MLIRContext *context) {
  const auto &byCode = opcodes().byCode;
  if (opcode >= byCode.size() || !byCode[opcode])
    return std::nullopt;
  return RegisteredOperationName::lookup(*byCode[opcode], context);
}
