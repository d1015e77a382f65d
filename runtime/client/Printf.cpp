#include "runtime/client/Printf.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>
#include <optional>

namespace wis::client {
namespace {

/// Widths and precisions are cut to this, which bounds a record's text.
constexpr int widestField = 1 << 16;

class Fields {
public:
  explicit Fields(llvm::StringRef bytes) : bytes(bytes) {}

  std::optional<llvm::StringRef> string() {
    size_t length = bytes.find('\0');
    if (length == llvm::StringRef::npos)
      return std::nullopt;
    llvm::StringRef text = bytes.take_front(length);
    bytes = bytes.substr(llvm::alignTo(length + 1, 8));
    return text;
  }

  std::optional<uint64_t> word() {
    uint64_t value = 0;
    if (bytes.size() < sizeof(value))
      return std::nullopt;
    std::memcpy(&value, bytes.data(), sizeof(value));
    bytes = bytes.drop_front(sizeof(value));
    return value;
  }

private:
  llvm::StringRef bytes;
};

/// A width or a precision: digits, a `*`, or nothing, which is zero.
std::optional<int> takeNumber(llvm::StringRef &format, Fields &arguments) {
  if (format.consume_front("*")) {
    std::optional<uint64_t> word = arguments.word();
    if (!word)
      return std::nullopt;
    return std::clamp(static_cast<int32_t>(*word), -widestField, widestField);
  }
  int number = 0;
  for (; !format.empty() && llvm::isDigit(format[0]);
       format = format.drop_front())
    number = std::min(number * 10 + (format[0] - '0'), widestField);
  return number;
}

llvm::StringRef takeAll(llvm::StringRef &format, llvm::StringRef letters) {
  llvm::StringRef taken = format.take_front(format.find_first_not_of(letters));
  format = format.drop_front(taken.size());
  return taken;
}

/// Consumes the conversion whose `%` has just been taken from `format`.
std::optional<std::string> convert(llvm::StringRef &format, Fields &arguments) {
  llvm::StringRef flags = takeAll(format, "-+ #0");
  std::optional<int> width = takeNumber(format, arguments);
  std::optional<int> precision =
      format.consume_front(".") ? takeNumber(format, arguments) : -1;
  llvm::StringRef length = takeAll(format, "hljztL");
  if (!width || !precision || format.empty())
    return std::nullopt;
  char letter = format[0];
  format = format.drop_front();

  auto print = [&](const char *size, auto value) {
    std::string spec = "%" + flags.str() + "*.*" + size + letter;
    std::string text(std::max(0, std::snprintf(nullptr, 0, spec.c_str(), *width,
                                               *precision, value)),
                     '\0');
    std::snprintf(text.data(), text.size() + 1, spec.c_str(), *width,
                  *precision, value);
    return text;
  };
  if (letter == '%')
    return "%";
  if (letter == 's') {
    std::optional<llvm::StringRef> text = arguments.string();
    return text ? std::optional(print("", text->data())) : std::nullopt;
  }
  bool real = llvm::StringRef("aAeEfFgG").contains(letter);
  if (!real && !llvm::StringRef("cdiouxXp").contains(letter))
    return std::nullopt;
  std::optional<uint64_t> word = arguments.word();
  if (!word)
    return std::nullopt;
  if (real)
    return print("", std::bit_cast<double>(*word));
  if (letter == 'p')
    return print("", std::bit_cast<void *>(*word));
  if (letter == 'c' || length.empty())
    return print("", static_cast<int>(*word));
  if (length[0] == 'h')
    return print(length == "h" ? "h" : "hh", static_cast<int>(*word));
  return print("l", *word);
}

} // namespace

std::string formatRecord(llvm::StringRef record) {
  Fields fields(record);
  llvm::StringRef format = fields.string().value_or(record);
  std::string text;
  while (!format.empty()) {
    size_t percent = format.find('%');
    text += format.take_front(percent);
    if (percent == llvm::StringRef::npos)
      break;
    llvm::StringRef start = format.drop_front(percent);
    format = start.drop_front();
    if (std::optional<std::string> converted = convert(format, fields))
      text += *converted;
    else
      text += start.drop_back(format.size());
  }
  return text;
}

} // namespace wis::client
