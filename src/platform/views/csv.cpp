#include "platform/views/csv.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace joulectl {
namespace {

std::string csv_field(const std::string& raw) {
  std::string text = printable(raw);
  if (trim(text).find_first_of("=+-@") == 0) text.insert(text.begin(), '\'');
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string csv_field(double number) {
  std::string text = fmt::format("{:.6f}", number);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string csv_field(std::monostate) { return {}; }
std::string csv_field(std::integral auto value) { return fmt::format("{}", value); }

}  // namespace

std::string csv_line(std::span<const Cell> cells) {
  std::string line;
  for (const Cell& cell : cells) {
    line += std::visit([](const auto& value) { return csv_field(value); }, cell);
    line += &cell == &cells.back() ? '\n' : ',';
  }
  return line;
}

}  // namespace joulectl
