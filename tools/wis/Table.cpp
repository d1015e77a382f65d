#include "tools/wis/Table.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace wis::cli {
namespace {

std::string sizeText(double size) {
  constexpr const char *units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < std::size(units); ++unit)
    size /= 1024;
  return formatv(unit == 0 ? "{0:F0} {1}" : "{0:F1} {1}", size, units[unit]);
}

std::string cellText(StringRef column, const json::Value &value) {
  if (std::optional<StringRef> text = value.getAsString())
    return text->str();
  if (column.ends_with("Bytes"))
    return sizeText(*value.getAsNumber());
  return formatv("{0}", value);
}

} // namespace

void printTable(ArrayRef<StringRef> columns, json::Array rows, bool json) {
  if (json) {
    outs() << formatv("{0:2}\n", json::Value(std::move(rows)));
    return;
  }
  std::vector<std::string> lines(rows.size() + 1);
  size_t start = 0;
  for (StringRef column : columns) {
    StringRef title = column;
    title.consume_back("Bytes");
    size_t end = 0;
    for (auto [index, line] : enumerate(lines)) {
      line.resize(start, ' ');
      line +=
          index == 0
              ? title.upper()
              : cellText(column, *rows[index - 1].getAsObject()->get(column));
      end = std::max(end, line.size());
    }
    start = end + 2;
  }
  for (const std::string &line : lines)
    outs() << line << "\n";
}

} // namespace wis::cli
