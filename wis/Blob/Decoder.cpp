// Cap'n Proto throws on damage, so the checks here do too, and guarded() turns
// both into errors. No exception passes through MLIR's own frames.

#include "wis/Blob/Decoder.h"

#include "wis/Blob/Format.h"
#include "wis/Blob/Program.h"
#include "wis/IR/Opcodes.h"
#include "wis/IR/Text.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/xxhash.h"

#include <capnp/serialize-packed.h>

using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;
using mlir::Operation;

namespace wis::blob {
namespace {

void check(bool condition, const char *fault) {
  if (!condition)
    kj::throwFatalException(
        kj::Exception(kj::Exception::Type::FAILED, "", 0, kj::str(fault)));
}

llvm::Error damaged(const llvm::Twine &cause) {
  return llvm::createStringError("the blob is damaged: " + cause);
}

llvm::Error guarded(llvm::function_ref<void()> action) {
  KJ_IF_MAYBE (exception, kj::runCatchingExceptions(action))
    return damaged(exception->getDescription().cStr());
  return llvm::Error::success();
}

/// A message over unpacked segments. Pointers may overlap, so the words that
/// can be read are bounded by the words that there are.
class Message : public capnp::SegmentArrayMessageReader {
public:
  using Segments = std::vector<kj::ArrayPtr<const capnp::word>>;
  explicit Message(const Segments &segments)
      : SegmentArrayMessageReader({segments.data(), segments.size()},
                                  options(segments)) {}

private:
  static capnp::ReaderOptions options(const Segments &segments) {
    capnp::ReaderOptions options;
    options.traversalLimitInWords = 0;
    for (auto segment : segments)
      options.traversalLimitInWords += 4 * segment.size();
    return options;
  }
};

/// The numbers of a symbol's code.
class Cursor {
public:
  explicit Cursor(capnp::Data::Reader code)
      : at(code.begin()), end(code.end()) {}

  uint64_t next() { return read(llvm::decodeULEB128); }
  int64_t nextSigned() { return read(llvm::decodeSLEB128); }
  size_t left() const { return end - at; }

  /// Checks a count of things that each take at least one byte.
  size_t fit(uint64_t count) const {
    check(count <= left(), "a count is larger than the code");
    return count;
  }

private:
  template <typename T>
  T read(T (*decode)(const uint8_t *, unsigned *, const uint8_t *,
                     const char **)) {
    constexpr size_t longestNumber = 10;
    unsigned length = 0;
    const char *error = nullptr;
    check(at != end, "the code ends early");
    T number =
        decode(at, &length, at + std::min(left(), longestNumber), &error);
    check(!error, "the code holds a bad number");
    at += length;
    return number;
  }

  const uint8_t *at, *end;
};

} // namespace

class Reader::Decoder {
public:
  Decoder(const Reader &reader, mlir::MLIRContext &context)
      : reader(reader), message(reader.segments), builder(&context),
        types(typeTable(&context)), location(builder.getUnknownLoc()),
        placeholder(scratch.addArgument(types[0], location)) {}

  /// Decodes `roots` and what they name, and keeps the order of the blob.
  mlir::OwningOpRef<mlir::ModuleOp> run(ArrayRef<unsigned> roots) {
    auto root = message.getRoot<Module>();
    auto symbols = root.getSymbols();
    forms = root.getForms();
    files = root.getFiles();
    wanted.insert_range(roots);
    std::map<unsigned, mlir::OwningOpRef<Operation *>> decoded;
    while (decoded.size() < wanted.size()) {
      unsigned position = wanted[decoded.size()];
      decoded[position] = readSymbol(symbols[position]);
    }
    mlir::OwningOpRef module = mlir::ModuleOp::create(builder.getUnknownLoc());
    for (auto &[position, op] : decoded)
      module->push_back(op.release());
    return module;
  }

private:
  struct Prototype {
    /// Has the name, the results and the properties.
    mlir::OwningOpRef<Operation *> op;
    uint32_t operands = 0, successors = 0;
  };

  mlir::Type type(uint64_t code) {
    check(code < types.size(), "unknown type");
    return types[code];
  }

  SmallVector<mlir::Type> readTypes(capnp::List<Type>::Reader list) {
    SmallVector<mlir::Type> result;
    for (Type code : list)
      result.push_back(type(static_cast<unsigned>(code)));
    return result;
  }

  template <typename T>
  static SmallVector<T> toVector(typename capnp::List<T>::Reader list) {
    SmallVector<T> result;
    for (T element : list)
      result.push_back(element);
    return result;
  }

  mlir::Attribute readCases(Cases::Reader cases) {
    auto integer = dyn_cast<mlir::IntegerType>(
        type(static_cast<unsigned>(cases.getType())));
    SmallVector<llvm::APInt> values;
    check(integer && integer.getWidth() <= 64, "bad type of switch");
    for (uint64_t value : cases.getValues()) {
      check(llvm::isUIntN(integer.getWidth(), value), "bad case of switch");
      values.emplace_back(integer.getWidth(), value);
    }
    check(!values.empty(), "empty list of cases");
    return mlir::DenseIntElementsAttr::get(
        mlir::VectorType::get(static_cast<int64_t>(values.size()), integer),
        values);
  }

  mlir::Attribute readValue(Attribute::Reader in) {
    switch (in.which()) {
    case Attribute::I32:
      return builder.getI32IntegerAttr(in.getI32());
    case Attribute::I64:
      return builder.getI64IntegerAttr(in.getI64());
    case Attribute::UNIT:
      return builder.getUnitAttr();
    case Attribute::BYTES:
      return builder.getStringAttr(toString(in.getBytes()));
    case Attribute::SYMBOL: {
      auto found = reader.symbols.find(toString(in.getSymbol()));
      check(found != reader.symbols.end(), "unknown symbol");
      wanted.insert(found->second.position);
      return mlir::FlatSymbolRefAttr::get(builder.getContext(), found->first());
    }
    case Attribute::I32S:
      return builder.getDenseI32ArrayAttr(toVector<int32_t>(in.getI32s()));
    case Attribute::I64S:
      return builder.getDenseI64ArrayAttr(toVector<int64_t>(in.getI64s()));
    case Attribute::CASES:
      return readCases(in.getCases());
    case Attribute::SIGNATURE:
      return mlir::TypeAttr::get(
          builder.getFunctionType(readTypes(in.getSignature().getInputs()),
                                  readTypes(in.getSignature().getResults())));
    }
    check(false, "unknown kind of attribute");
    return {};
  }

  mlir::OwningOpRef<Operation *> readForm(Form::Reader form,
                                          mlir::NamedAttrList attributes = {}) {
    auto name = isa::opWithCode(form.getOpcode(), builder.getContext());
    check(name.has_value(), "unknown op");
    for (Attribute::Reader attribute : form.getAttributes()) {
      check(attribute.getKey() < std::size(attributeKeys), "unknown attribute");
      StringRef key = attributeKeys[attribute.getKey()];
      check(llvm::is_contained(name->getAttributeNames(), key) &&
                !attributes.get(key),
            "an attribute does not belong to its op");
      attributes.append(key, readValue(attribute));
    }
    bool function = name->getTypeID() == mlir::TypeID::get<isa::FuncOp>();
    mlir::OwningOpRef<Operation *> op =
        Operation::create(location, *name, readTypes(form.getResults()), {},
                          mlir::NamedAttrList(), nullptr, {}, function ? 1 : 0);
    if (!attributes.empty()) {
      llvm::Error error = captureDiagnostics(*builder.getContext(), [&] {
        return op.get()->setPropertiesFromAttribute(
            attributes.getDictionary(builder.getContext()),
            [&] { return mlir::emitError(location); });
      });
      check(!llvm::errorToBool(std::move(error)), "bad value of an attribute");
    }
    check(!usesRawSpace(*op), "only the server may use the raw space");
    return op;
  }

  const Prototype &prototype(uint64_t index) {
    check(index < forms.size(), "unknown form");
    Prototype &entry = prototypes[index];
    if (!entry.op) {
      Form::Reader form = forms[index];
      entry = {readForm(form), form.getOperands(), form.getSuccessors()};
      if (llvm::isa<isa::CallIndirectOp>(*entry.op) &&
          !std::exchange(callsIndirectly, true))
        wanted.insert_range(reader.indexed);
    }
    return entry;
  }

  /// Moves to the next op's location, and gives the number of its form.
  uint64_t readHead(Cursor &code) {
    uint64_t head = code.next();
    auto move = static_cast<Move>(head & ((1 << moveBits) - 1));
    if (move == Move::Anywhere) {
      uint64_t index = code.next();
      check(index <= files.size(), "unknown file");
      mlir::StringAttr &name = fileNames[index];
      if (index && !name)
        name = builder.getStringAttr(toString(files[index - 1]));
      file = name;
      column = code.next();
    }
    line += move >= Move::Lines ? static_cast<unsigned>(code.nextSigned())
                                : move == Move::NextLine;
    if (move != Move::Same)
      location = file ? mlir::FileLineColLoc::get(file, line, column)
                      : builder.getUnknownLoc();
    return head >> moveBits;
  }

  mlir::TypedAttr readConstant(Cursor &code, mlir::TypeRange results) {
    check(results.size() == 1 && results[0].isIntOrFloat(), "bad constant");
    unsigned width = results[0].getIntOrFloatBitWidth();
    std::array<uint64_t, 2> halves = {};
    for (unsigned i = 0; i * 64 < width; ++i)
      halves[i] = code.nextSigned();
    llvm::APInt bits(width, halves);
    if (auto real = dyn_cast<mlir::FloatType>(results[0]))
      return builder.getFloatAttr(
          real, llvm::APFloat(real.getFloatSemantics(), bits));
    return builder.getIntegerAttr(results[0], bits);
  }

  void readOp(Cursor &code, ArrayRef<mlir::Block *> blocks, size_t block) {
    const Prototype &form = prototype(readHead(code));
    Operation *model = *form.op;
    mlir::TypedAttr constant;
    if (llvm::isa<mlir::arith::ConstantOp>(model))
      constant = readConstant(code, model->getResultTypes());

    SmallVector<uint64_t, 8> numbers(code.fit(form.operands));
    SmallVector<mlir::Value, 8> operands;
    for (uint64_t &number : numbers) {
      number = values.size() - code.nextSigned();
      operands.push_back(number < values.size() ? values[number] : placeholder);
    }
    SmallVector<mlir::Block *, 2> successors(code.fit(form.successors));
    for (mlir::Block *&successor : successors) {
      uint64_t number = block + code.nextSigned();
      check(number < blocks.size(), "unknown block");
      successor = blocks[number];
    }

    Operation *op =
        Operation::create(location, model->getName(), model->getResultTypes(),
                          operands, model->getRawDictionaryAttrs(),
                          model->getPropertiesStorage(), successors, 0);
    blocks[block]->push_back(op);
    if (constant)
      cast<mlir::arith::ConstantOp>(op).setValueAttr(constant);
    for (auto [i, number] : llvm::enumerate(numbers))
      if (number >= values.size())
        forwardUses.emplace_back(&op->getOpOperand(i), number);
    llvm::append_range(values, op->getResults());
  }

  void readBody(Cursor &code, mlir::Region &body) {
    // Results cost no bytes, so without this memory could grow quadratically.
    size_t mostValues = 64 * code.left() + 4096;
    values.clear();
    forwardUses.clear();
    SmallVector<mlir::Block *> blocks(code.fit(code.next()));
    for (mlir::Block *&block : blocks)
      block = &body.emplaceBlock();
    for (auto [index, block] : llvm::enumerate(blocks)) {
      for (size_t count = code.next(); count > 0; --count)
        values.push_back(block->addArgument(type(code.next()), location));
      for (size_t count = code.next(); count > 0; --count) {
        readOp(code, blocks, index);
        check(values.size() <= mostValues, "too many values");
      }
    }
    for (auto [use, number] : forwardUses) {
      check(number < values.size(), "unknown value");
      use->set(values[number]);
    }
  }

  mlir::OwningOpRef<Operation *> readSymbol(Symbol::Reader symbol) {
    Cursor code(symbol.getCode());
    file = {};
    line = column = 0;
    location = builder.getUnknownLoc();
    readHead(code);
    mlir::NamedAttrList name;
    name.append("sym_name", builder.getStringAttr(toString(symbol.getName())));
    mlir::OwningOpRef<Operation *> op = readForm(symbol.getForm(), name);
    if (auto function = dyn_cast<isa::FuncOp>(*op))
      readBody(code, function.getBody());
    check(code.left() == 0, "the code goes on past its end");
    return op;
  }

  const Reader &reader;
  Message message;
  capnp::List<Form>::Reader forms;
  capnp::List<capnp::Data>::Reader files;
  mlir::Builder builder;
  TypeTable types;
  llvm::SetVector<unsigned> wanted;
  bool callsIndirectly = false;
  llvm::DenseMap<unsigned, Prototype> prototypes;
  llvm::DenseMap<unsigned, mlir::StringAttr> fileNames;

  mlir::StringAttr file;
  unsigned line = 0, column = 0;
  mlir::Location location;

  std::vector<mlir::Value> values;
  std::vector<std::pair<mlir::OpOperand *, uint64_t>> forwardUses;
  mlir::Block scratch;
  /// Stands for a value that a later block defines.
  mlir::Value placeholder;
};

llvm::Expected<Reader> Reader::open(StringRef blob) {
  if (!isBlob(blob))
    return llvm::createStringError("not a WIS blob");
  if (blob.size() < sizeof(Header))
    return damaged("it ends in its header");
  const auto &header = *reinterpret_cast<const Header *>(blob.data());
  if (header.version != formatVersion)
    return llvm::createStringError(
        "the blob has format version %u, and this build reads version %u",
        uint32_t{header.version}, formatVersion);
  if (header.size != blob.size())
    return damaged("it has " + llvm::Twine(blob.size()) + " bytes, not " +
                   llvm::Twine(uint64_t{header.size}));
  if (blob.size() > maxBytes)
    return llvm::createStringError("the blob is larger than 1 GiB");
  StringRef payload = blob.drop_front(sizeof(Header));
  if (header.checksum != llvm::xxh3_64bits(payload))
    return damaged("its checksum does not match");
  Reader reader;
  if (llvm::Error error = guarded([&] {
        reader.unpack(payload);
        reader.index();
      }))
    return error;
  return reader;
}

void Reader::unpack(StringRef payload) {
  capnp::ReaderOptions options;
  options.traversalLimitInWords =
      capnp::computeUnpackedSizeInWords(toData(payload));
  check(options.traversalLimitInWords <= maxBytes / sizeof(capnp::word),
        "it unpacks to more than 1 GiB");
  kj::ArrayInputStream stream(toData(payload));
  words = kj::heapArray<capnp::word>(options.traversalLimitInWords);
  capnp::PackedMessageReader message(stream, options, words);
  for (unsigned i = 0; message.getSegment(i) != nullptr; ++i)
    segments.push_back(message.getSegment(i));
}

void Reader::index() {
  Message message(segments);
  for (Symbol::Reader symbol : message.getRoot<Module>().getSymbols()) {
    unsigned position = symbols.size();
    auto [entry, added] =
        symbols.try_emplace(toString(symbol.getName()), Entry{position, false});
    check(added, "two symbols have one name");
    Form::Reader form = symbol.getForm();
    if (form.getOpcode() == isa::VariableOp::opcode)
      variables.push_back(position);
    for (Attribute::Reader attribute : form.getAttributes()) {
      check(attribute.getKey() < std::size(attributeKeys), "unknown attribute");
      StringRef key = attributeKeys[attribute.getKey()];
      if (key == "index")
        indexed.push_back(position);
      entry->second.kernel |= key == "kernel";
    }
    if (entry->second.kernel)
      kernelNames.push_back(entry->first());
  }
}

bool Reader::hasKernel(StringRef name) const {
  auto found = symbols.find(name);
  return found != symbols.end() && found->second.kernel;
}

Reader::Decoded Reader::decode(mlir::MLIRContext &context,
                               ArrayRef<unsigned> roots) const {
  context.loadDialect<isa::WISDialect>();
  mlir::OwningOpRef<mlir::ModuleOp> module;
  if (llvm::Error error =
          guarded([&] { module = Decoder(*this, context).run(roots); }))
    return error;
  if (llvm::Error error = verifyModule(*module))
    return llvm::createStringError("the blob is not valid WIS: " +
                                   llvm::toString(std::move(error)));
  return module;
}

Reader::Decoded Reader::decodeAll(mlir::MLIRContext &context) const {
  return decode(context, llvm::to_vector(llvm::seq(symbols.size())));
}

Reader::Decoded Reader::decodeVariables(mlir::MLIRContext &context) const {
  return decode(context, variables);
}

Reader::Decoded Reader::decodeKernel(mlir::MLIRContext &context,
                                     StringRef name) const {
  if (!hasKernel(name))
    return llvm::createStringError("the blob has no kernel '" + name + "'");
  return decode(context, symbols.at(name).position);
}

} // namespace wis::blob
