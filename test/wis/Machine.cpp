#include "test/wis/Machine.h"

#include "wis/IR/Ops.h"
#include "wis/IR/Text.h"
#include "wis/Transforms/Passes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace wis::isa;

namespace wis::test {
namespace {

using Signed = __int128;
/// Computes one thread's result from its operands.
using Scalar = std::function<Bits(const Bits *)>;

void require(bool condition, const Twine &what) {
  if (!condition)
    throw std::runtime_error(what.str());
}

void require(llvm::Error error) {
  if (error)
    throw std::runtime_error(llvm::toString(std::move(error)));
}

Bits truncate(Bits value, unsigned width) {
  return value << (128 - width) >> (128 - width);
}

Signed extend(Bits value, unsigned width) {
  return Signed(value << (128 - width)) >> (128 - width);
}

APInt toAPInt(Bits value, unsigned width) {
  return {width, {uint64_t(value), uint64_t(value >> 64)}};
}

double toReal(Bits bits, unsigned width) {
  return width == 32 ? std::bit_cast<float>(uint32_t(bits))
                     : std::bit_cast<double>(uint64_t(bits));
}

template <typename T>
Bits fromReal(T value, unsigned width) {
  return width == 32 ? std::bit_cast<uint32_t>(float(value))
                     : std::bit_cast<uint64_t>(double(value));
}

bool holds(Relation relation, double a, double b) {
  const bool ordered[] = {a == b, a < b || a > b, a<b, a <= b, a> b, a >= b};
  auto index = static_cast<unsigned>(relation);
  bool unordered = std::isunordered(a, b);
  if (index % 7 == 6)
    return unordered == (relation == Relation::Uno);
  return unordered ? index >= 7 : ordered[index % 7];
}

Bits floatToInt(double value, Sign sign, unsigned from, unsigned to) {
  if (std::isnan(value))
    return from == 64 || to == 64 ? Bits(1) << (to - 1) : 0;
  Signed whole = Signed(std::clamp(value, -0x1p100, 0x1p100));
  return sign == Sign::Signed
             ? std::clamp<Signed>(whole, llvm::minIntN(to), llvm::maxIntN(to))
             : std::clamp<Signed>(whole, 0, llvm::maxUIntN(to));
}

#define RULE(Op, ...)                                                          \
  .Case([=]([[maybe_unused]] Op op) -> Scalar {                                \
    return [=]([[maybe_unused]] const Bits *x) mutable -> Bits {               \
      return __VA_ARGS__;                                                      \
    };                                                                         \
  })

Scalar floatRule(Operation *any, unsigned in, unsigned out) {
  auto rounding = any->getAttrOfType<RoundingAttr>("rounding");
  Rounding primitive =
      llvm::isa<FloatToIntOp>(any) ? Rounding::Zero : Rounding::Even;
  if (any->getAttrOfType<FloatFlagsAttr>("flags").getInt() != 0 || in < 32 ||
      (out < 32 && out != 1) || !isValue(any->getOperand(0).getType()) ||
      llvm::isa<VectorType>(any->getOperand(0).getType()) ||
      (rounding && rounding.getValue() != primitive &&
       !llvm::isa<FRoundOp>(any)))
    return {};
  auto r = [=](Bits bits) { return toReal(bits, in); };
  auto b = [=](auto value) { return fromReal(value, out); };
  // clang-format off
  return llvm::TypeSwitch<Operation *, Scalar>(any)
      RULE(FAddOp, b(r(x[0]) + r(x[1])))
      RULE(FSubOp, b(r(x[0]) - r(x[1])))
      RULE(FMulOp, b(r(x[0]) * r(x[1])))
      RULE(FDivOp, b(r(x[0]) / r(x[1])))
      RULE(FSqrtOp, b(std::sqrt(r(x[0]))))
      RULE(FmaOp, out == 32 ? b(std::fmaf(r(x[0]), r(x[1]), r(x[2])))
                            : b(std::fma(r(x[0]), r(x[1]), r(x[2]))))
      RULE(FRoundOp, b(std::array{std::rint(r(x[0])), std::trunc(r(x[0])),
                                  std::floor(r(x[0])), std::ceil(r(x[0]))}
                           [rounding.getInt()]))
      RULE(FCmpOp, holds(op.getRelation(), r(x[0]), r(x[1])))
      RULE(FConvertOp, b(r(x[0])))
      RULE(FloatToIntOp, floatToInt(r(x[0]), op.getSign(), in, out))
      RULE(IntToFloatOp, op.getSign() == Sign::Signed
                             ? b(int64_t(extend(x[0], in))) : b(uint64_t(x[0])))
      .Default(Scalar());
  // clang-format on
}

Bits constantOf(arith::ConstantOp op) {
  auto real = dyn_cast<FloatAttr>(op.getValue());
  APInt bits = (real ? real.getValue().bitcastToAPInt()
                     : cast<IntegerAttr>(op.getValue()).getValue())
                   .zext(128);
  return Bits(bits.getRawData()[1]) << 64 | bits.getRawData()[0];
}

/// Nothing unless the op is a primitive that needs only its operands.
Scalar scalarRule(Operation *any) {
  if (any->getNumResults() != 1)
    return {};
  unsigned out = bitWidth(any->getResult(0).getType());
  unsigned in =
      any->getNumOperands() ? bitWidth(any->getOperand(0).getType()) : 0;
  if (any->hasAttr("flags"))
    return floatRule(any, in, out);
  auto s = [=](Bits bits) { return extend(bits, in); };
  // clang-format off
  return llvm::TypeSwitch<Operation *, Scalar>(any)
      .Case([](arith::ConstantOp op) -> Scalar {
        return [bits = constantOf(op)](const Bits *) { return bits; };
      })
      RULE(arith::AddIOp, x[0] + x[1])
      RULE(arith::SubIOp, x[0] - x[1])
      RULE(arith::MulIOp, x[0] * x[1])
      RULE(arith::AndIOp, x[0] & x[1])
      RULE(arith::OrIOp, x[0] | x[1])
      RULE(arith::XOrIOp, x[0] ^ x[1])
      RULE(arith::MinUIOp, std::min(x[0], x[1]))
      RULE(arith::MaxUIOp, std::max(x[0], x[1]))
      RULE(arith::MinSIOp, std::min(s(x[0]), s(x[1])))
      RULE(arith::MaxSIOp, std::max(s(x[0]), s(x[1])))
      RULE(arith::CmpIOp, arith::applyCmpPredicate(op.getPredicate(),
                              toAPInt(x[0], in), toAPInt(x[1], in)))
      RULE(arith::SelectOp, x[0] ? x[1] : x[2])
      RULE(arith::ExtSIOp, s(x[0]))
      RULE(arith::ExtUIOp, x[0])
      RULE(arith::TruncIOp, x[0])
      RULE(BitcastOp, x[0])
      RULE(ToGenericOp, x[0])
      RULE(ShlOp, x[1] < in ? x[0] << x[1] : 0)
      RULE(ShrOp, op.getSign() == Sign::Signed
                      ? Bits(s(x[0]) >> std::min<Bits>(x[1], in - 1))
                      : x[1] < in ? x[0] >> x[1] : 0)
      RULE(PopcountOp, toAPInt(x[0], in).popcount())
      RULE(ClzOp, toAPInt(x[0], in).countl_zero())
      RULE(InSpaceOp, x[0] >= Machine::sharedSegment)
      RULE(SegmentOp, op.getSpace() == Space::Local ? Machine::localSegment
                                                    : Machine::sharedSegment)
      RULE(DeviceBlockIdOp, 0)
      .Default(Scalar());
  // clang-format on
}

std::string wrap(const std::string &text, ArrayRef<std::string> inputs,
                 ArrayRef<std::string> results) {
  std::vector<std::string> arguments, values;
  for (auto [i, type] : llvm::enumerate(inputs))
    arguments.push_back("%" + std::to_string(i) + ": " + type);
  for (size_t i = 0; i < results.size(); ++i)
    values.push_back("%r" + std::to_string(i));
  std::string types = llvm::join(results, ", ");
  std::string names = llvm::join(values, ", ");
  return "wis.func @f(" + llvm::join(arguments, ", ") + ") -> (" + types +
         ") {\n" + (results.empty() ? text : names + " = " + text) +
         "\nwis.return " + (results.empty() ? "" : names + " : " + types) +
         "\n}";
}

} // namespace

class Machine::Interpreter {
public:
  Interpreter(Machine &machine, const std::string &text) : machine(machine) {
    static MLIRContext context(MLIRContext::Threading::DISABLED);
    require(parseModule(text, "test", context).moveInto(module));
    entry = module->lookupSymbol<FuncOp>("f");
    lowerIndirectCalls(*module);
    expandServices(*module);
    require(!entry.getKernel() || succeeded(layOutMemory(*module)), "layout");
    expandOps(*module, [](Operation *) { return false; });
    require(verifyModule(*module));
    module->walk([&](Operation *op) { rules[op] = scalarRule(op); });
  }

  std::vector<Lanes> run(const std::vector<Lanes> &args, size_t count) {
    threads = count;
    exited = false;
    return call(entry, args);
  }

private:
  Lanes each(function_ref<Bits(size_t)> function) const {
    Lanes lanes(threads);
    for (size_t lane = 0; lane < threads; ++lane)
      lanes[lane] = function(lane);
    return lanes;
  }

  uint8_t *access(Operation *op, Bits address) {
    unsigned bytes = cast<AccessOp>(op).getAccessBytes();
    require(address % bytes == 0 && address + bytes <= machine.memory.size(),
            "bad address " + Twine(uint64_t(address)));
    return &machine.memory[address];
  }

  static Bits load(const void *at, Type type) {
    Bits value = 0;
    std::memcpy(&value, at, bitWidth(type) / 8);
    return value;
  }

  /// Gives the old values.
  Lanes update(Operation *op, const Lanes &address,
               function_ref<Bits(Bits, size_t)> function) {
    Type type = op->getResult(0).getType();
    require(isInteger(type) && bitWidth(type) >= 32, "no primitive atomic");
    return each([&](size_t lane) {
      uint8_t *at = access(op, address[lane]);
      Bits old = load(at, type), value = function(old, lane);
      std::memcpy(at, &value, bitWidth(type) / 8);
      return old;
    });
  }

  Bits special(Special which, size_t lane) const {
    require(which < Special::BlockIdX, "no primitive register");
    return std::array<Bits, 6>{lane % 8, lane / 8, 0, 8, 4, 1}[int(which)];
  }

  std::vector<Lanes> execute(Operation *op, const std::vector<Lanes> &x) {
    if (Scalar &rule = rules[op]) {
      unsigned width = bitWidth(op->getResult(0).getType());
      return {each([&](size_t lane) {
        std::array<Bits, 3> operands;
        for (size_t i = 0; i < x.size(); ++i)
          operands[i] = x[i][lane];
        return truncate(rule(operands.data()), width);
      })};
    }
    if (auto callee = dyn_cast<CallOp>(op))
      return call(module->lookupSymbol<FuncOp>(callee.getCallee()), x);
    if (auto read = dyn_cast<SpecialOp>(op))
      return {
          each([&](size_t lane) { return special(read.getWhich(), lane); })};
    if (auto read = dyn_cast<HeaderOp>(op))
      return {Lanes(threads, load(reinterpret_cast<char *>(&machine.header) +
                                      read.getOffset(),
                                  read.getType()))};
    if (llvm::isa<LoadOp>(op)) {
      std::vector<Lanes> results;
      for (Type type : op->getResultTypes())
        results.push_back(each([&](size_t lane) {
          size_t offset = results.size() * bitWidth(type) / 8;
          return load(access(op, x[0][lane]) + offset, type);
        }));
      return results;
    }
    if (llvm::isa<StoreOp>(op)) {
      size_t bytes = bitWidth(op->getOperand(1).getType()) / 8;
      for (size_t lane = 0; lane < threads; ++lane)
        for (size_t i = 1; i < x.size(); ++i)
          std::memcpy(access(op, x[0][lane]) + (i - 1) * bytes, &x[i][lane],
                      bytes);
      return {};
    }
    if (llvm::isa<CompareSwapOp>(op))
      return {update(op, x[0], [&](Bits old, size_t lane) {
        return old == x[1][lane] ? x[2][lane] : old;
      })};
    if (auto atomic = dyn_cast<AtomicOp>(op);
        atomic && atomic.getCombiner() == Combiner::Add)
      return {update(op, x[0],
                     [&](Bits old, size_t lane) { return old + x[1][lane]; })};
    if (llvm::isa<SubgroupSyncOp, SleepOp>(op))
      return {};
    if (auto shuffle = dyn_cast<ShuffleOp>(op);
        shuffle && shuffle.getMode() == Shuffle::Index && x[3][0] == 31)
      return {each([&](size_t lane) { return x[1].at(x[2][lane] % 32); }),
              Lanes(threads, 1)};
    auto reduce = dyn_cast<BarrierReduceOp>(op);
    if (reduce && reduce.getTally() == Tally::Count)
      return {Lanes(threads, llvm::count(x[0], 1))};
    require(llvm::isa<BallotOp>(op),
            op->getName().getStringRef() + " is left, in no primitive form");
    Bits ballot = 0;
    for (size_t lane = 0; lane < threads; ++lane)
      ballot |= x[1][lane] << lane;
    return {Lanes(threads, ballot)};
  }

  static unsigned successorOf(Operation *op, const std::vector<Lanes> &x) {
    if (llvm::isa<cf::BranchOp>(op))
      return 0;
    require(llvm::all_equal(x[0]), "threads diverge");
    auto choice = dyn_cast<cf::SwitchOp>(op);
    if (!choice)
      return x[0][0] ? 0 : 1;
    if (auto cases = choice.getCaseValues())
      for (auto [i, value] : llvm::enumerate(cases->getValues<APInt>()))
        if (value.getZExtValue() == x[0][0])
          return i + 1;
    return 0;
  }

  std::vector<Lanes> call(FuncOp function, std::vector<Lanes> incoming) {
    DenseMap<Value, Lanes> values;
    auto get = [&](ValueRange range) {
      std::vector<Lanes> lanes;
      for (Value value : range)
        lanes.push_back(values.at(value));
      return lanes;
    };
    auto set = [&](ValueRange range, std::vector<Lanes> lanes) {
      for (auto [value, held] : llvm::zip(range, lanes))
        values[value] = std::move(held);
    };
    for (Block *block = &function.front();;) {
      set(block->getArguments(), incoming);
      for (Operation &op : block->without_terminator()) {
        set(op.getResults(), execute(&op, get(op.getOperands())));
        if (exited)
          return {};
      }
      Operation *last = block->getTerminator();
      exited = llvm::isa<ExitOp>(last);
      if (exited || llvm::isa<ReturnOp>(last))
        return get(last->getOperands());
      unsigned next = successorOf(last, get(last->getOperands()));
      incoming = get(cast<BranchOpInterface>(last)
                         .getSuccessorOperands(next)
                         .getForwardedOperands());
      block = last->getSuccessor(next);
    }
  }

  Machine &machine;
  OwningOpRef<ModuleOp> module;
  FuncOp entry;
  DenseMap<Operation *, Scalar> rules;
  size_t threads = 0;
  bool exited = false;
};

Machine::Machine(const std::string &module)
    : interpreter(std::make_unique<Interpreter>(*this, module)) {}

Machine::Machine(const std::string &text,
                 const std::vector<std::string> &inputs,
                 const std::vector<std::string> &results)
    : Machine(wrap(text, inputs, results)) {}

Machine::~Machine() = default;

std::vector<Lanes> Machine::run(const std::vector<Lanes> &args,
                                size_t threads) {
  return interpreter->run(args, threads);
}

} // namespace wis::test
