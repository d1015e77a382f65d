// Matrix ops from shuffles and scalar arithmetic. Four lanes in a row, a quad,
// hold one row of a tile.

#include "wis/Transforms/Expand.h"

using namespace mlir;

namespace wis::isa {

constexpr unsigned quadLanes = 4;

static Expr fromLane(Expr value, Expr lane) {
  return readLane(value.emitter().i32(-1), value, lane);
}

static Expr transposeIf(bool transposed, Expr tile) {
  return transposed ? tile.emitter().make<MatrixTransposeOp>(tile) : tile;
}

/// The address of the lane's word of a tile.
static Expr wordAddress(Expr rowAddress, unsigned tile) {
  Expr lane = rowAddress.emitter().special(Special::LaneId);
  Expr row = fromLane(rowAddress, (lane >> 2) + 8 * tile);
  return row + (lane & 3) * 4;
}

static Exprs expand(Emitter &e, MatrixLoadOp op) {
  Exprs tiles;
  for (unsigned i = 0; i < op.getNumResults(); ++i)
    tiles.push_back(transposeIf(
        op.getTransposed(),
        e.load(Space::Shared, 32, wordAddress(e(op.getAddress()), i))));
  // A lane that goes on may overwrite a row that another has yet to read.
  e.create<SubgroupSyncOp>(e.i32(-1));
  return tiles;
}

static Exprs expand(Emitter &e, MatrixStoreOp op) {
  for (auto [i, tile] : llvm::enumerate(e(op.getTiles()))) {
    Expr address = wordAddress(e(op.getAddress()), i);
    e.store(Space::Shared, address, transposeIf(op.getTransposed(), tile));
  }
  e.create<SubgroupSyncOp>(e.i32(-1));
  return {};
}

static Exprs expand(Emitter &e, MatrixTransposeOp op) {
  Expr lane = e.special(Special::LaneId);
  Expr source = (lane & 3) * (2 * quadLanes);
  source = source + (lane >> 3);
  Expr shift = lane.field(2, 1) * 16;
  Exprs halves;
  for (unsigned row = 0; row < 2; ++row)
    halves.push_back(
        (fromLane(e(op.getTile()), source + row * quadLanes) >> shift)
            .resize(16));
  return {e.pack(halves, op.getType())};
}

/// The elements of a register, as f32, f64 or i32.
static Exprs elementsOf(Expr word, Element type) {
  using enum Element;
  Emitter &e = word.emitter();
  Exprs elements;
  auto appendHalves = [&](Expr pair, Type half) {
    for (Expr element : e.unpack(pair, half))
      elements.push_back(element.to(e.getF32Type()));
  };
  if (type == F16 || type == BF16) {
    appendHalves(word, type == F16 ? Type(e.getF16Type()) : e.getBF16Type());
  } else if (type == E4M3 || type == E5M2) {
    for (Expr pair : e.unpack(word, e.getI16Type()))
      appendHalves(
          e.make<FromFp8Op>(VectorType::get(2, e.getF16Type()), type, pair),
          e.getF16Type());
  } else if (type == TF32) {
    elements.push_back((word & ~0x1fff).as(e.getF32Type()));
  } else if (bitWidth(type) >= 32) {
    elements.push_back(word);
  } else {
    Sign sign = type == S8 || type == S4 ? Sign::Signed : Sign::Unsigned;
    for (unsigned first = 0; first < 32; first += bitWidth(type))
      elements.push_back(word.field(first, bitWidth(type), sign));
  }
  return elements;
}

/// The `k` elements that a quad holds in every `stride`th of `registers`.
static Exprs gather(ArrayRef<Expr> registers, unsigned stride, Element type,
                    Expr quad) {
  Exprs elements;
  for (size_t i = 0; i < registers.size(); i += stride)
    for (unsigned lane = 0; lane < quadLanes; ++lane)
      elements.append(
          elementsOf(fromLane(registers[i], quad * quadLanes + lane), type));
  return elements;
}

static Expr accumulate(MmaOp op, Expr sum, ArrayRef<Expr> row,
                       ArrayRef<Expr> column) {
  if (op.getCType() != Element::S32) {
    for (auto [a, b] : llvm::zip_equal(row, column))
      sum = fma(a, b, sum);
    return sum;
  }
  Expr products = sum.emitter().i32(0);
  for (auto [a, b] : llvm::zip_equal(row, column))
    products = products + a * b;
  if (!op.getSaturate())
    return sum + products;
  constexpr Sign sign = Sign::Signed;
  Expr wide = sum.resize(64, sign);
  wide = wide + products.resize(64, sign);
  return max(min(wide, INT32_MAX, sign), INT32_MIN, sign).resize(32);
}

/// A lane computes two neighbouring columns of one row in each 8 rows.
static Exprs expand(Emitter &e, MmaOp op) {
  Expr lane = e.special(Special::LaneId);
  Exprs a = e(op.getA()), b = e(op.getB()), c;
  for (Expr word : e(op.getC()))
    c.append(elementsOf(word, op.getCType()));
  std::array<Exprs, 2> columns;
  for (auto [i, column] : llvm::enumerate(columns))
    column = gather(b, 1, op.getBType(), (lane & 3) * 2 + i);

  Exprs d;
  unsigned rows = op.getM() / 8;
  for (unsigned r = 0; r < rows; ++r) {
    Exprs row =
        gather(ArrayRef(a).drop_front(r), rows, op.getAType(), lane >> 2);
    Exprs sums = {accumulate(op, c[2 * r], row, columns[0]),
                  accumulate(op, c[2 * r + 1], row, columns[1])};
    if (op.getCType() == Element::F16)
      sums = {e.pack({sums[0].to(e.getF16Type()), sums[1].to(e.getF16Type())},
                     e.getI32Type())};
    d.append(sums);
  }
  return d;
}

namespace {

/// A matrix in shared memory, as tiles of 8 rows of 16 bytes. There are two
/// tiles along `k`, and any number across it.
class Descriptor {
public:
  Descriptor(Expr bits, bool transposed) : transposed(transposed) {
    auto field = [&](unsigned first, unsigned count) {
      return bits.field(first, count).resize(32);
    };
    start = field(0, 14) << 4;
    leading = field(16, 14) << 4;
    stride = field(32, 14) << 4;
    firstPattern = field(49, 3);
    // Modes 0 to 3 put 1, 8, 4 and 2 tiles side by side, and swizzle them.
    sideBySideLog = -field(62, 2) & 3;
  }

  /// Reads 2 or 4 tiles. Lanes `8 * T` to `8 * T + 7` name tile T.
  Exprs load(unsigned count, Expr across, Expr along) const {
    Emitter &e = start.emitter();
    Expr within = (e.i32(1) << sideBySideLog) - 1;
    Expr offset = across * stride;
    Expr plain = offset + along * leading;
    if (transposed) {
      offset = (across & within) * 16;
      offset = offset + (across >> sideBySideLog) * leading;
      offset = offset + along * stride;
    } else {
      offset = offset + along * 16;
    }
    Expr address = start + select(eq(sideBySideLog, 0), plain, offset);
    address =
        address + ((e.special(Special::LaneId) & 7) * 16 << sideBySideLog);
    address = address ^ (((address >> 7) - firstPattern) & within) << 4;
    return e(e.create<MatrixLoadOp>(SmallVector<Type>(count, e.getI32Type()),
                                    address, transposed)
                 .getTiles());
  }

private:
  bool transposed;
  Expr start, leading, stride, firstPattern, sideBySideLog;
};

} // namespace

static Exprs expand(Emitter &e, GroupMmaOp op) {
  Expr lane = e.special(Special::LaneId);
  Expr low = lane.field(3, 1), high = lane >> 4;
  Exprs a = e(op.getA());
  if (a.size() == 1) {
    Expr across = (e.special(Special::SubgroupId) & 3) * 2 + low;
    a = Descriptor(a[0], op.getATransposed()).load(4, across, high);
  }
  if (op.getNegated()) {
    unsigned width = bitWidth(op.getAType());
    APInt signs = APInt::getSplat(32, APInt::getSignMask(width));
    for (Expr &word : a)
      word = word ^ signs.getZExtValue();
  }

  Descriptor matrixB(e(op.getB()), op.getBTransposed());
  unsigned size = op.getRegistersPerTile(), tiles = op.getNumResults() / size;
  Exprs b, d;
  for (unsigned tile = 0; tile < tiles; ++tile) {
    if (tile % 2 == 0)
      b = matrixB.load(tile + 1 < tiles ? 4 : 2, high + tile, low);
    Exprs registers = a;
    llvm::append_range(registers, ArrayRef(b).slice(tile % 2 * 2, 2));
    for (Expr c : e(op.getC().slice(tile * size, size)))
      registers.push_back(select(e(op.getAccumulate()), c, 0));
    d.append(e(e.create<MmaOp>(SmallVector<Type>(size, op.getType(0)),
                               values(registers), 16, op.getK(), op.getAType(),
                               op.getBType(), op.getCType(), op.getSaturate())
                   .getD()));
  }
  return d;
}

Expansion expandMatrix(Emitter &e, Operation *op) {
  return llvm::TypeSwitch<Operation *, Expansion>(op)
      .Case<MatrixLoadOp, MatrixStoreOp, MatrixTransposeOp, MmaOp, GroupMmaOp>(
          [&](auto op) { return expand(e, op); })
      .Default(Expansion());
}

} // namespace wis::isa
