#include "test/wis/Reseal.h"
#include "wis/Blob/Codec.h"
#include "wis/IR/Opcodes.h"
#include "wis/IR/Text.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#include <catch2/catch_test_macros.hpp>

#include <random>
#include <set>

using namespace mlir;
using llvm::formatv;

namespace {

template <typename T>
T take(llvm::Expected<T> value) {
  if (!value)
    FAIL(llvm::toString(value.takeError()));
  return std::move(*value);
}

struct Fixture {
  MLIRContext context{MLIRContext::Threading::DISABLED};

  OwningOpRef<ModuleOp> parse(StringRef text) {
    return take(wis::parseModule(text, "test", context));
  }

  OwningOpRef<ModuleOp> everyOp() {
    auto file = llvm::MemoryBuffer::getFile(WIS_TEST_DIR "/ops.mlir");
    REQUIRE(bool(file));
    return parse((*file)->getBuffer());
  }

  std::string refusal(StringRef bytes) {
    return llvm::toString(wis::decodeModule(bytes, context).takeError());
  }
};

/// The text, and the location of each op.
std::string describe(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream);
  module.getBody()->walk([&](Operation *op) { stream << op->getLoc(); });
  return text;
}

/// A chain of blocks in shuffled order, so that uses come before definitions.
std::string randomFunction(std::mt19937_64 &random, unsigned number) {
  unsigned values = 1, line = 100;
  auto value = [&] { return "%v" + std::to_string(random() % values); };
  auto location = [&]() -> std::string {
    line += random() % 2 ? random() % 2 : random() % 100000 - 50000;
    if (random() % 8 == 0)
      return " loc(unknown)\n";
    return formatv(" loc(\"{0}.cu\":{1}:{2})\n", random() % 9 / 8,
                   line % 1000000, random() % 9 / 8);
  };
  std::vector<std::string> blocks(1 + random() % 6);
  for (auto [index, text] : llvm::enumerate(blocks)) {
    text = formatv("^b{0}(%v{1}: i64):\n", index, values++);
    for (unsigned count = random() % 40; count > 0; --count, ++values) {
      auto bits = static_cast<int64_t>(random()) >> random() % 64;
      const std::string ops[] = {
          formatv("arith.constant {0} : i64", bits),
          formatv("arith.addi {0}, {1} : i64", value(), value()),
          formatv("wis.div signed {0}, {1} : i64", value(), value()),
          formatv("wis.load global {0} {1} : i64 -> i64", value(),
                  random() % 2 ? "volatile" : "acquire block"),
          formatv("wis.call @f{0}({1}) : (i64) -> i64", number / 2, value())};
      text +=
          formatv("%v{0} = {1}", values, ops[random() % 5]).str() + location();
    }
    if (index + 1 == blocks.size())
      text += "wis.return " + value() + " : i64\n";
    else
      text += formatv("cf.switch {0} : i64, [default: ^b{1}({2} : i64), "
                      "{3}: ^b{4}({0} : i64)]\n",
                      value(), index + 1, value(), int64_t(random()),
                      random() % (index + 1));
  }
  std::ranges::shuffle(blocks, random);
  return formatv(
      "wis.func @f{0}(%v0: i64) -> i64 {{\ncf.br ^b0(%v0 : i64)\n{1}}\n",
      number, llvm::join(blocks, ""));
}

} // namespace

TEST_CASE_METHOD(Fixture, "ops.mlir has every op, each under its own number") {
  std::set<unsigned> seen;
  everyOp()->getBody()->walk(
      [&](Operation *op) { seen.insert(*wis::isa::opcodeOf(op->getName())); });
  for (RegisteredOperationName name : context.getRegisteredOperations())
    if (unsigned opcode = wis::isa::opcodeOf(name).value_or(0)) {
      INFO(name.getStringRef().str());
      CHECK(seen.contains(opcode));
      CHECK(bool(wis::isa::opWithCode(opcode, &context) == name));
    }
}

TEST_CASE_METHOD(Fixture, "random modules round-trip, to the same bytes") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 100; ++round) {
    std::string text;
    for (unsigned i = 0, count = random() % 4; i < count; ++i)
      text += randomFunction(random, i);
    auto module = parse(text);
    std::string bytes = take(wis::encodeModule(*module));
    MLIRContext other(MLIRContext::Threading::DISABLED);
    auto decoded = take(wis::decodeModule(bytes, other));
    REQUIRE(describe(*decoded) == describe(*module));
    REQUIRE(take(wis::encodeModule(*decoded)) == bytes);
  }
}

TEST_CASE_METHOD(Fixture, "a program gives each kernel with what it reaches") {
  auto module = parse(R"(
    wis.variable global @used size 16 align 8 at 8
        {initialiser = "12345678", relocations = array<i64: 0>}
    wis.variable const @spare size 4 align 32 at 32
    wis.func @pointee() attributes {index = 1 : i32} {
      %0 = wis.address_of @used : i64
      %1 = wis.print %0, %0
      wis.return
    }
    wis.func @other_type(%x: i32) attributes {index = 2 : i32} { wis.return }
    wis.func kernel @quiet() { wis.return }
    wis.func kernel @loud() attributes {params = array<i32: 0, 4, 8, 2>} {
      %0 = arith.constant 1 : i64
      wis.call_indirect %0() : () -> ()
      wis.return
    })");
  std::string whole = take(wis::encodeModule(*module));
  CHECK(wis::declaredBlobSize(whole.c_str()) == whole.size());
  CHECK(wis::declaredBlobSize("\x7FW") == 0);

  auto program = take(wis::openBlob(whole));
  CHECK(program->kernelNames() == std::vector<std::string>{"quiet", "loud"});
  CHECK_FALSE(program->hasKernel("pointee"));
  CHECK(llvm::toString(program->kernel("pointee").takeError()) ==
        "the blob has no kernel 'pointee'");
  const wis::GlobalsLayout &globals = program->globals();
  CHECK(globals.size == 36);
  CHECK(globals.alignment == 32);
  CHECK(globals.variables.at(0).initialiser == "12345678");
  CHECK(globals.variables.at(0).relocations.size() == 1);
  CHECK(globals.variables.at(1).constant);

  CHECK_FALSE(take(program->kernel("quiet")).signature.usesServices);
  wis::KernelBlob loud = take(program->kernel("loud"));
  CHECK(loud.signature.usesServices);
  CHECK(loud.signature.paramBytes == 10);
  CHECK(loud.bytes == take(wis::encodeKernel(*module, "loud")).bytes);
  auto decoded = take(wis::decodeModule(loud.bytes, context));
  std::vector<std::string> names;
  for (Operation &op : *decoded->getBody())
    names.push_back(SymbolTable::getSymbolName(&op).str());
  CHECK(names == std::vector<std::string>{"loud", "pointee", "used"});
  CHECK(loud.bytes.find("12345678") == std::string::npos);
}

TEST_CASE_METHOD(Fixture,
                 "a large blob decodes, and one that balloons does not") {
  auto module = parse("wis.variable global @v size 300001 align 1 at 0 "
                      "{initialiser = \"" +
                      std::string(300000, 'x') + "y\"}");
  auto program = take(wis::openBlob(take(wis::encodeModule(*module))));
  CHECK(program->globals().variables.at(0).initialiser.ends_with("xy"));

  // Each pair of bytes unpacks to 2 KiB of zeros.
  std::string bytes(sizeof(wis::blob::Header), '\0');
  for (int i = 0; i < 600000; ++i)
    bytes.append("\0\xff", 2);
  CHECK(refusal(wis::test::reseal(bytes)) ==
        "the blob is damaged: it unpacks to more than 1 GiB");
}

TEST_CASE_METHOD(Fixture, "any changed or missing byte is an error") {
  std::string bytes = take(wis::encodeModule(*everyOp()));
  size_t accepted = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] ^= 1 << i % 8;
    accepted += refusal(changed).empty() + refusal(bytes.substr(0, i)).empty();
  }
  CHECK(accepted == 0);
}

TEST_CASE_METHOD(Fixture,
                 "damage behind a good checksum is an error or valid") {
  std::string bytes = take(wis::encodeModule(*everyOp()));
  std::mt19937 random(2);
  std::set<std::string> refusals;
  for (size_t i = 0; i < 2 * bytes.size(); ++i) {
    std::string changed = bytes;
    char &byte = changed[i / 2];
    byte = i % 2 ? random() : byte + 1;
    auto module = wis::decodeModule(wis::test::reseal(changed), context);
    if (!module)
      refusals.insert(llvm::toString(module.takeError()));
    else if (llvm::errorToBool(wis::encodeModule(**module).takeError()))
      FAIL("byte " << i / 2 << " let in what a blob cannot hold");
  }
  CHECK(refusals.contains(
      "the blob is damaged: only the server may use the raw space"));
  CHECK(refusals.contains("the blob is damaged: unknown op"));
  CHECK(refusals.contains("the blob is damaged: unknown value"));
}
