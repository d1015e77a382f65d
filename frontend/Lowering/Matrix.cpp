// Matrix instructions. `wmma` leaves the layout of its fragments open, so here
// they are rows of `mma` fragments, and it needs no ops of its own.

#include "frontend/Lowering/MatrixTypes.h"

namespace wis::frontend {
namespace {

using isa::Element;

unsigned tileCount(Instruction &in) {
  return in.has(".x4") ? 4 : in.has(".x2") ? 2 : 1;
}

void lowerLoadTiles(Instruction &in) {
  llvm::SmallVector<mlir::Type, 4> types(tileCount(in),
                                         in.builder.getI32Type());
  auto op = in.builder.emit<isa::MatrixLoadOp>(mlir::TypeRange(types),
                                               in.sharedAddress(in.operands[1]),
                                               in.has(".trans"));
  in.writeVector(in.operands[0], in.builder.wrap(op.getTiles()));
}

void lowerStoreTiles(Instruction &in) {
  Terms tiles = in.readVector(in.operands[1], tileCount(in), types::b32);
  in.builder.emit<isa::MatrixStoreOp>(in.sharedAddress(in.operands[0]),
                                      mlir::ValueRange(valuesOf(tiles)),
                                      in.has(".trans"));
}

void lowerTranspose(Instruction &in) {
  in.write(in.builder.make<isa::MatrixTransposeOp>(in.builder.getI32Type(),
                                                   in.readWord(1)));
}

/// Changes an accumulator between f32 and pairs of f16.
Terms convertAccumulator(Builder &builder, Terms values, Element from,
                         Element to) {
  if (from == to)
    return values;
  auto convert = [&](Term value, mlir::Type type) {
    return builder.make<isa::FConvertOp>(type, value, isa::Rounding::Even,
                                         isa::FloatFlags::None);
  };
  mlir::Type half = builder.getF16Type();
  Terms converted;
  if (from == Element::F16)
    for (Term pair : values)
      for (Term value : pair.unpack(half))
        converted.push_back(convert(value, builder.getF32Type()));
  else
    for (size_t index = 0; index < values.size(); index += 2)
      converted.push_back(builder.pack(
          builder.getI32Type(),
          {convert(values[index], half), convert(values[index + 1], half)}));
  return converted;
}

struct Factor {
  Terms registers;
  Element element;
};

/// Multiplies an `m` by `k` matrix and a `k` by `n` one in steps of 16 by 8,
/// adding operand 3 and writing operand 0.
void multiply(Instruction &in, Shape shape, const Factor &a, const Factor &b,
              Element dType, Element cType) {
  Element sumType = dType == cType ? cType : Element::F32;
  Terms c = convertAccumulator(
      in.builder,
      in.readVector(in.operands[3], registerCount(shape.m * shape.n, cType),
                    registerType(cType)),
      cType, sumType);
  unsigned m = std::min(shape.m, 16U);
  unsigned aCount = registerCount(m * shape.k, a.element);
  unsigned bCount = registerCount(shape.k * 8, b.element);
  unsigned cCount = registerCount(m * 8, sumType);
  llvm::SmallVector<mlir::Type, 4> types(cCount, c.front().getType());

  Terms d;
  for (unsigned row = 0; row < shape.m / m; ++row)
    for (unsigned column = 0; column < shape.n / 8; ++column) {
      llvm::SmallVector<mlir::Value, 16> registers;
      auto append = [&](llvm::ArrayRef<Term> from, size_t start, size_t count) {
        llvm::append_range(registers, from.slice(start, count));
      };
      append(a.registers, row * aCount, aCount);
      append(b.registers, column * bCount, bCount);
      append(c, d.size(), cCount);
      auto op = in.builder.emit<isa::MmaOp>(
          mlir::TypeRange(types), mlir::ValueRange(registers), m, shape.k,
          a.element, b.element, sumType, in.has(".satfinite"));
      d.append(in.builder.wrap(op.getD()));
    }
  in.writeVector(in.operands[0],
                 convertAccumulator(in.builder, d, sumType, dType));
}

Factor readFactor(Instruction &in, unsigned index, unsigned count,
                  Element type) {
  return {in.readVector(in.operands[index], count, registerType(type)), type};
}

void lowerMma(Instruction &in) {
  Shape shape = shapeOf(in);
  auto types = elementsOf(in);
  multiply(
      in, shape,
      readFactor(in, 1, registerCount(shape.m * shape.k, types[1]), types[1]),
      readFactor(in, 2, registerCount(shape.k * shape.n, types[2]), types[2]),
      types[0], types[3]);
}

/// A fragment of f16 factors has eight registers, and repeats to fill them.
unsigned factorRegisters(unsigned size, Element element) {
  return element == Element::F16 ? 8 : registerCount(size, element);
}

/// An 8 by 32 product is computed as its transpose, with A and B exchanged.
bool isTransposed(Shape shape) { return shape.n == 32; }

void lowerWmma(Instruction &in) {
  Shape shape = shapeOf(in);
  auto types = elementsOf(in);
  if (types.size() == 2)
    types.insert(types.begin() + 1, 2, Element::F16);
  Factor a =
      readFactor(in, 1, factorRegisters(shape.m * shape.k, types[1]), types[1]);
  Factor b =
      readFactor(in, 2, factorRegisters(shape.k * shape.n, types[2]), types[2]);
  if (isTransposed(shape)) {
    std::swap(shape.m, shape.n);
    std::swap(a, b);
  }
  multiply(in, shape, a, b, types[0], types[3]);
}

/// A matrix in memory as one lane sees it. The lanes are 8 groups of 4: a group
/// shares a `line`, and each lane has `run` consecutive elements along it.
class LaneView {
public:
  LaneView(Instruction &in, const Operand &operand, bool linesAreContiguous,
           unsigned lines, unsigned lineLength, unsigned run)
      : builder(in.builder), contiguous(linesAreContiguous), run(run),
        type(in.type()), base(in.address(operand, in.mnemonic.space)) {
    unsigned width = base.value.width();
    Term stride = in.operands.size() == 3
                      ? in.readWord(2)
                      : builder.word(contiguous ? lineLength : lines);
    pitch = stride.resize(width) * type.bits >> 3;
    Term lane = builder.make<isa::SpecialOp>(builder.getI32Type(),
                                             isa::Special::LaneId);
    Term line = (lane >> 2).resize(width), place = (lane & 3).resize(width);
    base.value =
        base.value + (contiguous ? line * pitch + place * bytes(run)
                                 : place * run * pitch + line * bytes(1));
  }

  /// The run that is `line` lines and `along` elements after the lane's first.
  Terms load(unsigned line, unsigned along, mlir::Type registerType) {
    unsigned perRegister = isa::bitWidth(registerType) / type.bits;
    llvm::SmallVector<mlir::Type, 2> types(run / perRegister, registerType);
    if (contiguous)
      return loadAt(address(line, along), types);
    Terms elements, registers;
    for (unsigned index = 0; index < run; ++index)
      elements.append(loadAt(address(line, along + index),
                             builder.getIntegerType(type.bits)));
    for (unsigned index = 0; index < run; index += perRegister)
      registers.push_back(builder.pack(
          registerType, llvm::ArrayRef(elements).slice(index, perRegister)));
    return registers;
  }

  void store(unsigned line, unsigned along, llvm::ArrayRef<Term> registers) {
    if (contiguous)
      return storeAt(address(line, along), registers);
    for (Term value : registers)
      for (Term element : value.unpack(builder.getIntegerType(type.bits)))
        storeAt(address(line, along++), element);
  }

private:
  int64_t bytes(unsigned elements) const { return elements * type.bits / 8; }

  Term address(unsigned line, unsigned along) const {
    auto [strides, elements] =
        contiguous ? std::pair(line, along) : std::pair(along, line);
    return (strides ? base.value + pitch * strides : base.value) +
           bytes(elements);
  }

  Terms loadAt(Term address, llvm::ArrayRef<mlir::Type> types) {
    return builder.wrap(
        builder.emit<isa::LoadOp>(mlir::TypeRange(types), base.space, address)
            .getValues());
  }

  void storeAt(Term address, llvm::ArrayRef<Term> values) {
    builder.emit<isa::StoreOp>(base.space, address,
                               mlir::ValueRange(valuesOf(values)));
  }

  Builder &builder;
  bool contiguous;
  unsigned run;
  PtxType type;
  Address base;
  Term pitch;
};

// The lines of A are its rows, and those of B its columns.
void lowerLoadFactor(Instruction &in) {
  Shape shape = shapeOf(in);
  Element element = elementsOf(in).front();
  bool isA = in.has(".a");
  if (in.type().bits < 8 && isA != in.has(".row"))
    return in.function.error(in.at, "4-bit A must be '.row', and B '.col'");
  unsigned lines = isA ? shape.m : shape.n;
  unsigned run = registerType(element).bits / in.type().bits;
  LaneView view(in, in.operands[1], isA == in.has(".row"), lines, shape.k, run);

  // The left factor of an `mma` has 16 lines, and the right one 8.
  unsigned step = isA != isTransposed(shape) ? std::min(lines, 16U) : 8;
  Terms registers;
  for (unsigned first = 0; first < lines; first += step)
    for (unsigned along = 0; along < shape.k; along += 4 * run)
      for (unsigned line = first; line < first + step; line += 8)
        registers.append(
            view.load(line, along, in.builder.typeOf(registerType(element))));
  for (size_t index = 0;
       registers.size() < factorRegisters(lines * shape.k, element); ++index)
    registers.push_back(registers[index]);
  in.writeVector(in.operands[0], registers);
}

void lowerMoveAccumulator(Instruction &in) {
  Shape shape = shapeOf(in);
  bool loads = in.has(".load");
  bool rowMajor = in.has(".row") != isTransposed(shape);
  if (isTransposed(shape))
    std::swap(shape.m, shape.n);
  Element element = elementsOf(in).front();
  PtxType held = registerType(element);
  LaneView view(in, in.operands[loads], rowMajor, shape.m, shape.n, 2);

  Terms registers;
  if (!loads)
    registers = in.readVector(in.operands[1],
                              registerCount(shape.m * shape.n, element), held);
  unsigned step = std::min(shape.m, 16U), stored = 0;
  unsigned perRun = registerCount(64, element);
  for (unsigned first = 0; first < shape.m; first += step)
    for (unsigned along = 0; along < shape.n; along += 8)
      for (unsigned line = first; line < first + step; line += 8)
        if (loads)
          registers.append(view.load(line, along, in.builder.typeOf(held)));
        else
          view.store(
              line, along,
              llvm::ArrayRef(registers).slice(perRun * stored++, perRun));
  if (loads)
    in.writeVector(in.operands[0], registers);
}

constexpr auto acts = Form::Acts;
constexpr llvm::StringLiteral product = "d, a, b, c";
constexpr llvm::StringLiteral load = "d, address[, stride]";
constexpr llvm::StringLiteral store = "address, a[, stride]";

constexpr Form forms[] = {
    {"ldmatrix .sync .aligned .m8n8 .x1|.x2|.x4 .trans? .shared|.shared::cta? "
     ".b16",
     "d, address", lowerLoadTiles, acts},
    {"stmatrix .sync .aligned .m8n8 .x1|.x2|.x4 .trans? .shared|.shared::cta? "
     ".b16",
     "address, a", lowerStoreTiles, acts},
    {"movmatrix .sync .aligned .m8n8 .trans .b16", "d, a", lowerTranspose,
     acts},

    {"mma .sync .aligned .m16n8k8|.m16n8k16 .row .col .f16|.f32 .f16 .f16 "
     ".f16|.f32",
     product, lowerMma, acts},
    {"mma .sync .aligned .m16n8k8|.m16n8k16 .row .col .f32 .bf16 .bf16 .f32",
     product, lowerMma, acts},
    {"mma .sync .aligned .m16n8k4|.m16n8k8 .row .col .f32 .tf32 .tf32 .f32",
     product, lowerMma, acts},
    {"mma .sync .aligned .m16n8k16|.m16n8k32 .row .col .f16|.f32 .e4m3|.e5m2 "
     ".e4m3|.e5m2 .f16|.f32",
     product, lowerMma, acts},
    {"mma .sync .aligned .m8n8k4|.m16n8k4|.m16n8k8|.m16n8k16 .row .col .rn? "
     ".f64 "
     ".f64 .f64 .f64",
     product, lowerMma, acts},
    {"mma .sync .aligned .m8n8k16|.m16n8k16|.m16n8k32 .row .col .satfinite? "
     ".s32 "
     ".s8|.u8 .s8|.u8 .s32",
     product, lowerMma, acts},
    {"mma .sync .aligned .m8n8k32|.m16n8k32|.m16n8k64 .row .col .satfinite? "
     ".s32 "
     ".s4|.u4 .s4|.u4 .s32",
     product, lowerMma, acts},

    {"wmma .load .a|.b .sync .aligned LAYOUT K16 .global|SHARED? "
     ".f16|.bf16|.s8|.u8",
     load, lowerLoadFactor, acts},
    {"wmma .load .a|.b .sync .aligned LAYOUT .m16n16k8 .global|SHARED? .tf32",
     load, lowerLoadFactor, acts},
    {"wmma .load .a|.b .sync .aligned LAYOUT .m8n8k4 .global|SHARED? .f64",
     load, lowerLoadFactor, acts},
    {"wmma .load .a|.b .sync .aligned LAYOUT .m8n8k32 .global|SHARED? .s4|.u4",
     load, lowerLoadFactor, acts},
    {"wmma .load .c .sync .aligned LAYOUT K16|.m16n16k8|.m8n8k4|.m8n8k32 "
     ".global|SHARED? .f16|.f32|.s32|.f64",
     load, lowerMoveAccumulator, acts},
    {"wmma .store .d .sync .aligned LAYOUT K16|.m16n16k8|.m8n8k4|.m8n8k32 "
     ".global|SHARED? .f16|.f32|.s32|.f64",
     store, lowerMoveAccumulator, acts},
    {"wmma .mma .sync .aligned LAYOUT LAYOUT K16 .f16|.f32 .f16|.f32", product,
     lowerWmma, acts},
    {"wmma .mma .sync .aligned LAYOUT LAYOUT K16 .f32 .bf16 .bf16 .f32",
     product, lowerWmma, acts},
    {"wmma .mma .sync .aligned LAYOUT LAYOUT K16 .s32 .s8|.u8 .s8|.u8 .s32 "
     ".satfinite?",
     product, lowerWmma, acts},
    {"wmma .mma .sync .aligned LAYOUT LAYOUT .m16n16k8 .f32 .tf32 .tf32 .f32",
     product, lowerWmma, acts},
    {"wmma .mma .sync .aligned LAYOUT LAYOUT .m8n8k4 .rn? .f64 .f64 .f64 .f64",
     product, lowerWmma, acts},
    {"wmma .mma .sync .aligned .row .col .m8n8k32 .s32 .s4|.u4 .s4|.u4 .s32 "
     ".satfinite?",
     product, lowerWmma, acts},
};

} // namespace

llvm::ArrayRef<Form> matrixForms() { return forms; }

} // namespace wis::frontend
