// Transaction barriers, bulk copies and warpgroup products. WIS finishes each
// before the next instruction, so there is nothing to commit or wait for, and
// no other proxy to fence against.

#include "frontend/Lowering/MatrixTypes.h"

namespace wis::frontend {
namespace {

/// The opaque state that an arrival gives is the parity above the count.
constexpr unsigned parityBit = 63;

isa::TxBarrierArriveOp arrive(Instruction &in, Term barrier, Term arrivals,
                              Term bytes) {
  return in.builder.emit<isa::TxBarrierArriveOp>(
      in.builder.getI1Type(), in.builder.getI32Type(), barrier, arrivals, bytes,
      in.has(".arrive_drop"));
}

void lowerInit(Instruction &in) {
  in.builder.emit<isa::TxBarrierInitOp>(in.sharedAddress(in.operands[0]),
                                        in.readWord(1));
}

void lowerArrive(Instruction &in) {
  Term barrier = in.sharedAddress(in.operands[1]), one = in.builder.word(1);
  Term count = in.operands.size() == 3 ? in.readWord(2) : one;
  bool expects = in.has(".expect_tx");
  auto op = arrive(in, barrier, expects ? one : count,
                   expects ? count : in.builder.word(0));
  in.write(in.builder.wrap(op.getParity()).resize(64) << parityBit |
           in.builder.wrap(op.getPending()).resize(64));
}

void lowerCountBytes(Instruction &in) {
  Term bytes = in.readWord(1);
  arrive(in, in.sharedAddress(in.operands[0]), in.builder.word(0),
         in.has(".expect_tx") ? bytes : -bytes);
}

void lowerTest(Instruction &in) {
  Term parity = in.has(".parity") ? in.readWord(2).resize(1)
                                  : (in.read(2) >> parityBit).resize(1);
  if (in.operands.size() == 4)
    in.readWord(3);
  in.write(in.builder.make<isa::TxBarrierTestOp>(
      parity.getType(), in.sharedAddress(in.operands[1]), parity));
}

// Without `.noinc` the arrival is first added to those expected.
void lowerArriveAfterCopies(Instruction &in) {
  Term barrier = in.sharedAddress(in.operands[0]);
  in.builder.emit<isa::AsyncCommitOp>();
  in.builder.emit<isa::AsyncWaitOp>(0U);
  if (in.has(".noinc"))
    arrive(in, barrier, in.builder.word(1), in.builder.word(0));
}

void lowerBulkCopy(Instruction &in) {
  bool toGlobal = in.has(".bulk_group");
  if (!in.expectPolicyAfter(toGlobal ? 3 : 4))
    return;
  Address target = in.address(in.operands[0], toGlobal ? StateSpace::Global
                                                       : StateSpace::Shared);
  Address source = in.address(in.operands[1], toGlobal || !in.has(".global")
                                                  ? StateSpace::Shared
                                                  : StateSpace::Global);
  Term size = in.readWord(2);
  in.builder.emit<isa::BulkCopyOp>(target.space, target.value, source.space,
                                   source.value, size);
  if (!toGlobal)
    arrive(in, in.address(in.operands[3], StateSpace::Shared).value,
           in.builder.word(0), -size);
}

/// The constant operands after `scale-d`, each of which has two values.
class Switches {
public:
  explicit Switches(Instruction &in) : in(in) {}

  bool next(int64_t off, int64_t on) {
    int64_t value = in.readConstant(index);
    if (value != off && value != on)
      in.error(in.operands[index],
               "expected " + llvm::Twine(off) + " or " + llvm::Twine(on));
    ++index;
    return value == on;
  }

private:
  Instruction &in;
  unsigned index = 4;
};

void lowerGroupProduct(Instruction &in) {
  auto elements = elementsOf(in);
  Shape shape = shapeOf(in);
  if (shape.k * in.type(1).bits != 256)
    return in.function.error(in.at, "the shape does not fit the types");
  bool described = in.operands[1].kind != Operand::Vector;
  bool scales = !in.type().isInteger(), transposes = in.type(1).bits == 16;
  if (!in.expectOperands(4 + 2 * scales + transposes * (1 + described)))
    return;
  Switches switches(in);
  bool negated = false;
  for (int factor = 0; scales && factor < 2; ++factor)
    negated ^= switches.next(1, -1);
  bool aTransposed = transposes && described && switches.next(0, 1);
  bool bTransposed = transposes && switches.next(0, 1);

  Terms registers = described ? Terms{in.read(1, types::b64)}
                              : in.readVector(in.operands[1], 4, types::b32);
  unsigned count = registerCount(16 * shape.n, elements[0]);
  registers.append(
      in.readVector(in.operands[0], count, registerType(elements[0])));
  llvm::SmallVector<mlir::Type> types(count, registers.back().getType());
  auto op = in.builder.emit<isa::GroupMmaOp>(
      mlir::TypeRange(types), in.read(3, types::pred), in.read(2, types::b64),
      mlir::ValueRange(valuesOf(registers)), elements[1], elements[2],
      elements[0], in.has(".satfinite"), negated, aTransposed, bTransposed);
  in.writeVector(in.operands[0], in.builder.wrap(op.getD()));
}

void lowerToNothing(Instruction &) {}
void lowerWait(Instruction &in) { in.readConstant(0); }

constexpr auto acts = Form::Acts;
constexpr llvm::StringLiteral floatProduct = "d, a, b, add, signA, signB";

constexpr Form forms[] = {
    {"mbarrier .init SHARED? .b64", "address, count", lowerInit, acts},
    {"mbarrier .inval SHARED? .b64", "address",
     [](Instruction &in) { in.sharedAddress(in.operands[0]); }},
    {"mbarrier .arrive|.arrive_drop .release|.relaxed? .cta|.cluster? SHARED? "
     ".b64",
     "state, address[, count]", lowerArrive, acts},
    {"mbarrier .arrive|.arrive_drop .expect_tx|.noComplete .release|.relaxed? "
     ".cta|.cluster? SHARED? .b64",
     "state, address, count", lowerArrive, acts},
    {"mbarrier .expect_tx|.complete_tx .relaxed? .cta|.cluster? SHARED? .b64",
     "address, bytes", lowerCountBytes, acts},
    {"mbarrier .test_wait|.try_wait .parity? .acquire|.relaxed? .cta|.cluster? "
     "SHARED? .b64",
     "p, address, state[, time]", lowerTest, acts},
    {"mbarrier .pending_count .b64", "d, state",
     [](Instruction &in) { in.write(in.read(1).resize(32)); }},
    {"cp .async .mbarrier .arrive .noinc? SHARED? .b64", "address",
     lowerArriveAfterCopies, acts},

    {"cp .async .bulk SHARED .global|.shared::cta "
     ".mbarrier::complete_tx::bytes "
     "POLICY?",
     "target, source, size, barrier[, policy]", lowerBulkCopy, acts},
    {"cp .async .bulk .global .shared::cta .bulk_group POLICY?",
     "target, source, size[, policy]", lowerBulkCopy, acts},
    {"cp .async .bulk .prefetch .L2 .global POLICY?", "address, size[, policy]",
     [](Instruction &in) { in.address(in.operands[0], StateSpace::Global); }},
    {"cp .async .bulk .commit_group", "", lowerToNothing},
    {"cp .async .bulk .wait_group .read?", "groups", lowerWait},
    {"fence .proxy .async .global|SHARED?", "", lowerToNothing},
    {"fence .mbarrier_init .release .cluster", "", lowerToNothing},

    {"wgmma .mma_async .sync .aligned M64 .f16|.f32 .f16 .f16",
     "d, a, b, add, signA, signB[, transposeA], transposeB", lowerGroupProduct,
     acts},
    {"wgmma .mma_async .sync .aligned M64 .f32 .bf16 .bf16",
     "d, a, b, add, signA, signB[, transposeA], transposeB", lowerGroupProduct,
     acts},
    {"wgmma .mma_async .sync .aligned M64 .f32 .tf32 .tf32", floatProduct,
     lowerGroupProduct, acts},
    {"wgmma .mma_async .sync .aligned M64 .f16|.f32 .e4m3|.e5m2 .e4m3|.e5m2",
     floatProduct, lowerGroupProduct, acts},
    {"wgmma .mma_async .sync .aligned M64 .satfinite? .s32 .s8|.u8 .s8|.u8",
     "d, a, b, add", lowerGroupProduct, acts},
    {"wgmma .fence|.commit_group .sync .aligned", "", lowerToNothing},
    {"wgmma .wait_group .sync .aligned", "groups", lowerWait},
};

} // namespace

llvm::ArrayRef<Form> asyncForms() { return forms; }

} // namespace wis::frontend
