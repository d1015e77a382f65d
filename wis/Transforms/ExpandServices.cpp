// `print` and `assert_fail` as WIS functions that write the records which
// abi::Services describes. A record is walked twice: once to measure it and,
// when its room is reserved, once to write it.

#include "wis/Transforms/Emitter.h"
#include "wis/Transforms/Passes.h"

using namespace mlir;

namespace wis::isa {
namespace {

using abi::Services;

/// CUDA's limit. Further conversions get no argument.
constexpr unsigned maxArguments = 32;

constexpr StringLiteral assertFormat =
    "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n";

/// Up to 8 bytes of `text`, as they lie in memory.
int64_t wordOf(StringRef text) {
  int64_t word = 0;
  llvm::copy(text.take_front(sizeof(word)), reinterpret_cast<char *>(&word));
  return word;
}

Expr isOneOf(Expr character, StringRef set) {
  Expr found = eq(character, set.front());
  for (char member : set.drop_front())
    found = found | eq(character, member);
  return found;
}

class ServiceBuilder {
public:
  explicit ServiceBuilder(ModuleOp module) : symbols(module), e(module) {}

  void expand(PrintOp op) {
    moveTo(op);
    op.replaceAllUsesWith(Value(
        print(e(op.getFormat()), e(op.getArgs()), abi::PrintStream::Output)));
    op.erase();
  }

  void expand(AssertFailOp op) {
    moveTo(op);
    call("assert_fail", e(op.getOperands()), &ServiceBuilder::assertBody);
    e.faultIf(e.integer(1, 1), abi::Fault::Assert);
    op.erase();
  }

private:
  void moveTo(Operation *op) {
    e.setInsertionPoint(op);
    e.setLoc(op->getLoc());
  }

  /// Calls a function that is defined on first use.
  Exprs call(StringRef name, const Exprs &args,
             Exprs (ServiceBuilder::*body)(const Exprs &)) {
    if (!functions.contains(name)) {
      FuncOp function =
          e.define(symbols, name, ValueRange(values(args)).getTypes(),
                   [&](const Exprs &inputs) { return (this->*body)(inputs); });
      function.setNoInline(true);
      functions[name] = function;
    }
    return e.call(functions[name], args);
  }

  Expr services() {
    Expr tenant = e.header(64, offsetof(abi::LaunchHeader, tenant));
    return e.load(Space::Raw, 64,
                  tenant + offsetof(abi::TenantBlock, services));
  }

  /// The address and the size of the ring. A size of zero means to measure.
  struct Ring {
    Expr buffer, size;
    Expr address(Expr position) const {
      return buffer + (position & (size - 1));
    }
  };

  /// Gives the position after the word.
  Expr putWord(const Ring &ring, Expr position, Expr word) {
    e.when(ne(ring.size, 0),
           [&] { e.store(Space::Global, ring.address(position), word); });
    return position + 8;
  }

  Expr putString(const Ring &ring, Expr position, Expr text) {
    return call("print_string", {ring.buffer, ring.size, position, text},
                &ServiceBuilder::stringBody)[0];
  }

  Exprs stringBody(const Exprs &args) {
    Ring ring{args[0], args[1]};
    return {e.repeat({args[2], args[3], e.i64(0), e.i32(0)}, [&](Exprs &state) {
      Expr &position = state[0], &text = state[1];
      Expr &word = state[2], &shift = state[3];
      Expr byte = e.load(Space::Generic, 8, text);
      Expr more = ne(byte, 0);
      text = text + 1;
      word = word | byte.resize(64) << shift;
      shift = (shift + 8) & 63;
      Expr full = eq(shift, 0);
      position = e.when(full | ~more, position, [&] {
        return Exprs{putWord(ring, position, word)};
      })[0];
      word = select(full, 0, word);
      return more;
    })[0]};
  }

  /// Copies the argument at `next`, and gives the next position and argument.
  Exprs putArgument(const Ring &ring, Expr position, Expr next, Expr isWide,
                    Expr isString) {
    Expr size = select(isWide, e.i64(8), 4);
    Expr address = (next + (size - 1)) & -size;
    Expr word = e.load(Space::Generic, 32, address).resize(64, Sign::Signed);
    word = e.when(isWide, word, [&] {
      return Exprs{e.load(Space::Generic, 64, address)};
    })[0];
    Expr hasText = isString & ne(word, 0);
    position = e.when(hasText, position, [&] {
      return Exprs{putString(ring, position, word)};
    })[0];
    position = e.when(~hasText, position, [&] {
      return Exprs{
          putWord(ring, position, select(isString, wordOf("(null)"), word))};
    })[0];
    return {position, address + size};
  }

  /// Gives the position after the record, and the number of its arguments.
  Exprs walk(const Ring &ring, Expr start, Expr format, Expr args) {
    return call("print_record", {ring.buffer, ring.size, start, format, args},
                &ServiceBuilder::walkBody);
  }

  Exprs walkBody(const Exprs &args) {
    Ring ring{args[0], args[1]};
    Expr format = args[3], no = e.integer(1, 0);
    Expr start = putString(ring, args[2] + sizeof(abi::PrintRecord), format);
    Exprs last =
        e.repeat({start, e.i32(0), args[4], format, no, no}, [&](Exprs &state) {
          Expr &position = state[0], &count = state[1], &next = state[2];
          Expr &text = state[3], &inside = state[4], &isLong = state[5];
          Expr c = e.load(Space::Generic, 8, text);
          text = text + 1;
          Expr isInteger = isOneOf(c, "diouxXc");
          Expr isWide = isOneOf(c, "eEfFgGaApsn");
          Expr isStar = eq(c, '*');
          Expr takes = inside & (isInteger | isWide | isStar);
          takes = takes & (count < maxArguments);
          Exprs after = e.when(takes, {position, next}, [&] {
            Expr longInteger = isLong & isInteger;
            Expr wide = isWide | (longInteger & ne(c, 'c'));
            return putArgument(ring, position, next, wide, eq(c, 's'));
          });
          position = after[0];
          next = after[1];
          count = count + takes.resize(32);
          Expr lengthens = isOneOf(c, "lzjt");
          isLong = inside & (isLong | lengthens);
          Expr goesOn = lengthens | isStar | (c - '0' < 10);
          goesOn = goesOn | isOneOf(c, "#-+ .hL");
          inside = select(inside, goesOn, eq(c, '%'));
          return ne(c, 0);
        });
    return {last[0], last[1]};
  }

  Expr print(Expr format, Expr args, abi::PrintStream stream) {
    return call("print", {format, args, e.i32(static_cast<uint32_t>(stream))},
                &ServiceBuilder::printBody)[0];
  }

  void writeRecord(const Exprs &args, Expr size) {
    Expr base = services();
    auto read = [&](size_t field, Order order) {
      return e.load(Space::Global, 64, base + field, order, Scope::System);
    };
    auto add = [&](size_t field, Expr amount) {
      return e.make<AtomicOp>(Combiner::Add, Space::Global, base + field,
                              amount, Order::AcqRel);
    };
    Ring ring{read(offsetof(Services, printBuffer), Order::Weak),
              read(offsetof(Services, printSize), Order::Weak)};
    Expr end = add(offsetof(Services, printClaimed), size) + size;
    Expr used = end - read(offsetof(Services, printRead), Order::Acquire);
    Expr full = lessSigned(ring.size, used);
    e.when(full, [&] {
      add(offsetof(Services, printClaimed), -size);
      add(offsetof(Services, printDropped), e.i64(1));
    });
    e.when(~full, [&] {
      Expr start = add(offsetof(Services, printWritten), size);
      walk(ring, start, args[0], args[1]);
      Expr record = ring.address(start);
      e.store(Space::Global, record + offsetof(abi::PrintRecord, stream),
              args[2]);
      e.store(Space::Global, record + offsetof(abi::PrintRecord, size),
              size.resize(32), Order::Release, Scope::System);
    });
  }

  Exprs printBody(const Exprs &args) {
    return e.when(ne(args[0], 0), e.i32(-1), [&] {
      Expr zero = e.i64(0);
      Exprs measured = walk({zero, zero}, zero, args[0], args[1]);
      writeRecord(args, measured[0]);
      return Exprs{measured[1]};
    });
  }

  /// The generic address of a local copy of `fields`, each aligned to its size.
  Expr localStruct(ArrayRef<Expr> fields) {
    Expr base = e.make<LocalOp>(8 * fields.size(), 8);
    uint64_t offset = 0;
    for (Expr field : fields) {
      offset = llvm::alignTo(offset, field.width() / 8);
      e.store(Space::Local, base + offset, field);
      offset += field.width() / 8;
    }
    return e.make<ToGenericOp>(Space::Local, base);
  }

  Exprs assertBody(const Exprs &args) {
    using enum Special;
    Exprs words;
    for (size_t i = 0; i <= assertFormat.size(); i += 8)
      words.push_back(e.i64(wordOf(assertFormat.substr(i))));
    Expr format = localStruct(words);
    Exprs fields = {args[1], args[2], args[3]};
    for (Special id :
         {BlockIdX, BlockIdY, BlockIdZ, ThreadIdX, ThreadIdY, ThreadIdZ})
      fields.push_back(e.special(id));
    fields.push_back(args[0]);
    print(format, localStruct(fields), abi::PrintStream::Error);
    return {};
  }

  SymbolTable symbols;
  Emitter e;
  llvm::StringMap<FuncOp> functions;
};

} // namespace
} // namespace wis::isa

void wis::expandServices(ModuleOp module) {
  isa::ServiceBuilder builder(module);
  for (auto op : isa::lastToFirst<isa::PrintOp>(module))
    builder.expand(op);
  for (auto op : isa::lastToFirst<isa::AssertFailOp>(module))
    builder.expand(op);
}
