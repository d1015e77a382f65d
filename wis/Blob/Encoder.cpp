#include "wis/Blob/Encoder.h"

#include "wis/Blob/Format.h"
#include "wis/IR/Opcodes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/xxhash.h"

#include <capnp/serialize-packed.h>

#include <numeric>

using llvm::ArrayRef;
using llvm::StringRef;
using mlir::Operation;

namespace wis::blob {
namespace {

/// Compares ops by their Form. The value of a constant is not part of it.
struct SameForm : llvm::DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *op) {
    size_t hash = hash_value(op->getName()) + op->getNumOperands();
    if (op->getNumResults())
      hash += hash_value(op->getResult(0).getType());
    return llvm::isa<mlir::arith::ConstantOp>(op) ? hash
                                                  : hash + op->hashProperties();
  }

  static bool isEqual(Operation *lhs, Operation *rhs) {
    if (lhs == rhs || rhs == getEmptyKey() || rhs == getTombstoneKey() ||
        lhs == getEmptyKey() || lhs == getTombstoneKey())
      return lhs == rhs;
    return lhs->getName() == rhs->getName() &&
           lhs->getNumOperands() == rhs->getNumOperands() &&
           lhs->getNumSuccessors() == rhs->getNumSuccessors() &&
           llvm::equal(lhs->getResultTypes(), rhs->getResultTypes()) &&
           (llvm::isa<mlir::arith::ConstantOp>(lhs) ||
            lhs->getName().compareOpProperties(lhs->getPropertiesStorage(),
                                               rhs->getPropertiesStorage()));
  }
};

/// After a refusal it carries on with arbitrary output, which is thrown away.
class Encoder {
public:
  Encoder(mlir::MLIRContext &context, Initialisers initialisers)
      : types(typeTable(&context)), initialisers(initialisers) {}

  llvm::Expected<std::string> run(ArrayRef<Operation *> symbols) {
    capnp::MallocMessageBuilder message;
    auto root = message.initRoot<Module>();
    auto symbolList = root.initSymbols(symbols.size());
    for (auto [i, op] : llvm::enumerate(symbols))
      writeSymbol(symbolList[i], op);
    auto formList = root.initForms(forms.size());
    for (auto [i, op] : llvm::enumerate(forms))
      writeForm(formList[i], op);
    auto fileList = root.initFiles(files.size());
    for (auto [file, i] : files)
      fileList.set(i, toData(file));
    if (!refusal.empty())
      return llvm::createStringError(refusal);
    if (capnp::computeSerializedSizeInWords(message) >
        maxBytes / sizeof(capnp::word) / 9 * 8)
      return llvm::createStringError("the module needs a blob of over 1 GiB");
    return frame(message);
  }

private:
  static std::string frame(capnp::MessageBuilder &message) {
    kj::VectorOutputStream stream;
    capnp::writePackedMessage(stream, message);
    StringRef payload = toString(stream.getArray());
    Header header;
    llvm::copy(magic, header.magic.begin());
    header.version = formatVersion;
    header.size = sizeof(header) + payload.size();
    header.checksum = llvm::xxh3_64bits(payload);
    return std::string(reinterpret_cast<char *>(&header), sizeof(header))
        .append(payload);
  }

  void refuse(const llvm::Twine &what) {
    if (refusal.empty())
      refusal = ("a blob cannot hold " + what).str();
  }

  Type code(mlir::Type type) {
    const auto *found = llvm::find(types, type);
    if (found == types.end())
      refuse("a type that is no part of WIS");
    return Type(found - types.begin());
  }

  void writeTypes(capnp::List<Type>::Builder list, mlir::TypeRange range) {
    for (auto [i, type] : llvm::enumerate(range))
      list.set(i, code(type));
  }

  template <typename T>
  static kj::ArrayPtr<const T> toKj(ArrayRef<T> array) {
    return {array.data(), array.size()};
  }

  void writeValue(Attribute::Builder out, mlir::Attribute value) {
    llvm::TypeSwitch<mlir::Attribute>(value)
        .Case([&](mlir::IntegerAttr integer) {
          if (integer.getType().isInteger(32))
            out.setI32(integer.getInt());
          else
            out.setI64(integer.getInt());
        })
        .Case([&](mlir::UnitAttr) { out.setUnit(); })
        .Case([&](mlir::StringAttr text) { out.setBytes(toData(text)); })
        .Case([&](mlir::FlatSymbolRefAttr symbol) {
          out.setSymbol(toData(symbol.getValue()));
        })
        .Case([&](mlir::DenseI32ArrayAttr array) {
          out.setI32s(toKj(array.asArrayRef()));
        })
        .Case([&](mlir::DenseI64ArrayAttr array) {
          out.setI64s(toKj(array.asArrayRef()));
        })
        .Case([&](mlir::DenseIntElementsAttr values) {
          if (values.getElementType().getIntOrFloatBitWidth() > 64)
            return refuse("a switch on more than 64 bits");
          auto cases = out.initCases();
          cases.setType(code(values.getElementType()));
          auto list = cases.initValues(values.size());
          for (auto [i, value] : llvm::enumerate(values))
            list.set(i, value.getZExtValue());
        })
        .Case([&](mlir::TypeAttr attribute) {
          auto type = cast<mlir::FunctionType>(attribute.getValue());
          auto signature = out.initSignature();
          writeTypes(signature.initInputs(type.getNumInputs()),
                     type.getInputs());
          writeTypes(signature.initResults(type.getNumResults()),
                     type.getResults());
        })
        .Default([&](auto) { refuse("an attribute of that kind"); });
  }

  bool isStored(mlir::NamedAttribute attribute) const {
    if (auto overflow = dyn_cast<mlir::arith::IntegerOverflowFlagsAttr>(
            attribute.getValue()))
      return overflow.getValue() != mlir::arith::IntegerOverflowFlags::none;
    StringRef name = attribute.getName();
    if (name == "initialiser" || name == "relocations")
      return initialisers == Initialisers::Keep;
    return name != "sym_name" && name != "value";
  }

  void writeForm(Form::Builder form, Operation *op) {
    form.setOpcode(isa::opcodeOf(op->getName()).value_or(0));
    if (!form.getOpcode())
      return refuse(op->getName().getStringRef());
    if (usesRawSpace(op))
      return refuse("an access to the raw space");
    form.setOperands(op->getNumOperands());
    form.setSuccessors(op->getNumSuccessors());
    if (op->getNumResults())
      writeTypes(form.initResults(op->getNumResults()), op->getResultTypes());

    mlir::NamedAttrList all;
    op->getName().populateInherentAttrs(op, all);
    auto stored = llvm::filter_to_vector(
        all, [&](auto attribute) { return isStored(attribute); });
    if (stored.empty())
      return;
    llvm::sort(stored);
    auto list = form.initAttributes(stored.size());
    for (auto [i, attribute] : llvm::enumerate(stored)) {
      StringRef name = attribute.getName();
      const auto *key = llvm::find(attributeKeys, name);
      if (key == std::end(attributeKeys))
        return refuse("the attribute '" + name + "'");
      list[i].setKey(key - attributeKeys);
      writeValue(list[i], attribute.getValue());
    }
  }

  void put(uint64_t number) {
    uint8_t *end = reserve();
    bytes.truncate(end + llvm::encodeULEB128(number, end) - bytes.data());
  }

  void putSigned(int64_t number) {
    uint8_t *end = reserve();
    bytes.truncate(end + llvm::encodeSLEB128(number, end) - bytes.data());
  }

  uint8_t *reserve() {
    constexpr unsigned longestNumber = 10;
    bytes.resize_for_overwrite(bytes.size() + longestNumber);
    return bytes.end() - longestNumber;
  }

  void putHead(uint64_t form, Operation *op) {
    if (!op->getRawDictionaryAttrs().empty())
      refuse("the attribute '" +
             op->getRawDictionaryAttrs().begin()->getName().strref() + "'");
    auto at = dyn_cast<mlir::FileLineColRange>(op->getLoc());
    if (!at)
      at = op->getLoc()->findInstanceOf<mlir::FileLineColRange>();
    Place next;
    if (at)
      next = {at.getFilename(), at.getStartLine(), at.getStartColumn()};
    int64_t lines = int64_t{next.line} - place.line;
    Move move = next.file != place.file || next.column != place.column
                    ? Move::Anywhere
                : lines == 0 ? Move::Same
                : lines == 1 ? Move::NextLine
                             : Move::Lines;
    put(form << moveBits | static_cast<unsigned>(move));
    if (move == Move::Anywhere) {
      put(at ? files.try_emplace(next.file, files.size()).first->second + 1
             : 0);
      put(next.column);
    }
    if (move >= Move::Lines)
      putSigned(lines);
    place = next;
  }

  void putConstant(mlir::arith::ConstantOp op) {
    llvm::APInt bits;
    if (auto integer = dyn_cast<mlir::IntegerAttr>(op.getValue()))
      bits = integer.getValue();
    else if (auto real = dyn_cast<mlir::FloatAttr>(op.getValue()))
      bits = real.getValue().bitcastToAPInt();
    else
      return refuse("a constant that is no scalar");
    putSigned(bits.sextOrTrunc(64).getSExtValue());
    if (bits.getBitWidth() == 128)
      putSigned(bits.extractBitsAsZExtValue(64, 64));
  }

  void putBody(mlir::Region &body) {
    llvm::DenseMap<mlir::Value, int64_t> values;
    llvm::DenseMap<mlir::Block *, int64_t> blocks;
    llvm::SmallVector<size_t> lengths;
    for (mlir::Block &block : body) {
      blocks.try_emplace(&block, blocks.size());
      lengths.push_back(block.getOperations().size());
    }
    values.reserve(std::accumulate(lengths.begin(), lengths.end(), size_t{0}));
    for (mlir::Block &block : body) {
      for (mlir::Value value : block.getArguments())
        values.try_emplace(value, values.size());
      for (Operation &op : block)
        for (mlir::Value value : op.getResults())
          values.try_emplace(value, values.size());
    }

    put(blocks.size());
    int64_t defined = 0;
    for (auto [index, block] : llvm::enumerate(body)) {
      put(block.getNumArguments());
      for (mlir::Type type : block.getArgumentTypes())
        put(static_cast<unsigned>(code(type)));
      defined += block.getNumArguments();
      put(lengths[index]);
      for (Operation &op : block) {
        auto [entry, added] = formIndex.try_emplace(&op, forms.size());
        if (added)
          forms.push_back(&op);
        putHead(entry->second, &op);
        if (auto constant = dyn_cast<mlir::arith::ConstantOp>(op))
          putConstant(constant);
        for (mlir::Value operand : op.getOperands())
          putSigned(defined - values.lookup(operand));
        for (mlir::Block *successor : op.getSuccessors())
          putSigned(blocks.lookup(successor) - static_cast<int64_t>(index));
        defined += op.getNumResults();
      }
    }
  }

  void writeSymbol(Symbol::Builder symbol, Operation *op) {
    if (!llvm::isa<isa::FuncOp, isa::VariableOp>(op))
      return refuse(op->getName().getStringRef() + " outside a function");
    symbol.setName(toData(mlir::SymbolTable::getSymbolName(op)));
    writeForm(symbol.initForm(), op);
    bytes.clear();
    place = {};
    putHead(0, op);
    if (auto function = dyn_cast<isa::FuncOp>(op))
      putBody(function.getBody());
    symbol.setCode({bytes.data(), bytes.size()});
  }

  struct Place {
    mlir::StringAttr file;
    unsigned line = 0, column = 0;
  };

  TypeTable types;
  Initialisers initialisers;
  llvm::DenseMap<Operation *, unsigned, SameForm> formIndex;
  std::vector<Operation *> forms;
  llvm::MapVector<mlir::StringAttr, unsigned> files;
  llvm::SmallVector<uint8_t, 0> bytes;
  Place place;
  std::string refusal;
};

} // namespace

llvm::Expected<std::string> encode(mlir::MLIRContext &context,
                                   ArrayRef<Operation *> symbols,
                                   Initialisers initialisers) {
  std::optional<llvm::Expected<std::string>> result;
  // Cap'n Proto throws on a list or a string that is too long for it.
  if (kj::runCatchingExceptions([&] {
        result.emplace(Encoder(context, initialisers).run(symbols));
      }) != nullptr)
    return llvm::createStringError("a part of the module is too large");
  return std::move(*result);
}

} // namespace wis::blob
