#include "report.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace yoke::cli {
namespace {

using Json = nlohmann::ordered_json;

Json as_json(const Fact& fact) {
  return std::visit([](const auto& value) { return Json(value); }, fact);
}

Json as_json(const Facts& facts) {
  Json object = Json::object();
  for (const auto& [key, fact] : facts) object[key] = as_json(fact);
  return object;
}

Json as_json(const std::vector<std::string>& names) { return names; }

Json as_json(const Ranking& items) {
  Json list = Json::array();
  for (const auto& row : items.rows) {
    Json& item = list.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) item[items.columns[i]] = as_json(row[i]);
  }
  return list;
}

std::string as_text(const Fact& fact) {
  return std::visit([](const auto& value) { return fmt::to_string(value); }, fact);
}

/// Of UTF-8, in which a character may take several bytes.
std::size_t characters_in(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void Report::record_group(std::string key, Facts facts) {
  facts_.emplace_back(std::move(key), std::move(facts));
}

void Report::record_names(std::string key, std::vector<std::string> names) {
  facts_.emplace_back(std::move(key), std::move(names));
}

void Report::record_items(std::string key, Ranking items) {
  facts_.emplace_back(std::move(key), std::move(items));
}

std::string Report::json() const {
  Json object = Json::object();
  for (const auto& [key, entry] : facts_) {
    object[key] = std::visit([](const auto& value) { return as_json(value); }, entry);
  }
  for (const auto& [name, ranking] : rankings_) {
    if (ranking.columns.empty()) continue;
    if (!object.contains("top")) object["top"] = as_json(ranking);
    if (rankings_.size() > 1) object["top_" + name] = as_json(ranking);
  }
  // A file's ids may be any bytes, but JSON must be UTF-8.
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string Report::table() const {
  std::string tables;
  for (const auto& [name, ranking] : rankings_) tables += in_columns(ranking);
  return tables;
}

std::string in_columns(const Ranking& items) {
  if (items.rows.empty()) return "";
  std::vector<std::string> lines(items.rows.size() + 1);
  for (std::size_t column = 0; column < items.columns.size(); ++column) {
    const std::size_t width = characters_in(*std::ranges::max_element(lines, {}, characters_in));
    for (std::string& line : lines) line.append(width + 2 - characters_in(line), ' ');
    lines[0] += items.columns[column];
    for (std::size_t row = 0; row < items.rows.size(); ++row) {
      lines[row + 1] += as_text(items.rows[row][column]);
    }
  }
  return fmt::format("\n{}\n", fmt::join(lines, "\n"));
}

std::string in_columns(const std::vector<std::vector<std::string>>& rows) {
  Ranking table{rows.front()};
  for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
    std::vector<Fact>& facts = table.rows.emplace_back();
    for (const std::string& cell : *row) facts.emplace_back(printable(cell));
  }
  return in_columns(table);
}

std::string printable(std::string_view text) {
  std::string shown;
  unsigned char previous = 0;
  for (const unsigned char byte : text) {
    // These are UTF-8 for the controls U+0080 to U+009F.
    const bool is_wide_control = previous == 0xC2 && byte >= 0x80 && byte < 0xA0;
    if (is_wide_control) shown.pop_back();
    if (is_wide_control || byte < ' ' || byte == 0x7F) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += static_cast<char>(byte);
    }
    previous = byte;
  }
  return shown;
}

std::string counted(std::uint64_t count, const std::string& one, const std::string& many) {
  if (count == 1) return "1 " + one;
  return fmt::format("{} {}", count, many.empty() ? one + "s" : many);
}

std::string format_seconds(double seconds) {
  return seconds < 0.9995 ? fmt::format("{:.3g} ms", 1e3 * seconds)
                          : fmt::format("{:.2f} s", seconds);
}

}  // namespace yoke::cli
