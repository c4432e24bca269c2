#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <fmt/compile.h>
#include <fmt/format.h>

#include <yoke/io/streams/compression.hpp>
#include <yoke/io/text/rows.hpp>
#include <yoke/io/text/write_blocks.hpp>

namespace yoke::io::detail {
namespace {

/// Whether a spreadsheet would compute with the text. "@name", "-5" and "+4412" call nothing. A
/// formula that has apostrophes before it already counts too, so that the guard can be undone.
bool is_formula(std::string_view text) {
  text = trim(text.substr(std::min(text.find_first_not_of('\''), text.size())));
  if (text.starts_with('=')) return true;
  return !text.empty() && contains("+-@", text.front()) &&
         text.find_first_of("(|!") != std::string_view::npos;
}

/// Under a header, a line like `#tag` is read as a row, but `# tag` and `#7` may not be.
bool passes_for_comment(std::string_view text) {
  return is_comment(text, {}) && (!is_tightly_marked(text) || is_number(text.substr(1)));
}

/// A tab-separated file is often split without regard to quotes, so it gets the fewest.
bool needs_quotes(std::string_view text, char separator) {
  const std::string_view special = separator == ',' ? ",;\t\r\n\"" : "\t\r\n";
  return text.find_first_of(special) != std::string_view::npos || text.starts_with('"') ||
         trim(text) != text || passes_for_comment(text) || text.starts_with(byte_order_mark);
}

}  // namespace

void write_blocks(OutputFile& file, std::string header, std::size_t blocks, const Device& host,
                  const FormatBlock& format_block) {
  const Compression compression = compression_of(file.path());
  file.write(compress_member(std::move(header), compression));
  // One task writes the blocks of a round while the others format those of the next.
  const std::size_t per_round = std::size_t{2} * host.threads();
  std::vector<std::string> texts(per_round);
  std::vector<std::string> ready(per_round);
  for (std::size_t first = 0, waiting = 0; first < blocks || waiting > 0;) {
    const std::size_t count = std::min(per_round, blocks - first);
    for_each_task(host, count + 1, [&](std::size_t task) {
      if (task == 0) {
        for (std::size_t i = 0; i < waiting; ++i) file.write(ready[i]);
        return;
      }
      // Neighbours in the vector share a cache line, so each grows on its thread's stack.
      std::string text = std::move(texts[task - 1]);
      text.clear();
      format_block(first + task - 1, text);
      texts[task - 1] = compress_member(std::move(text), compression);
    });
    texts.swap(ready);
    first += count;
    waiting = count;
  }
}

void append_number(std::string& out, double value) {
  std::array<char, 32> digits;
  out.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
}

void append_number(std::string& out, std::uint64_t value) {
  const fmt::format_int digits(value);
  out.append(digits.data(), digits.size());
}

bool append_text(std::string& out, std::string text, char separator) {
  const bool disarms = separator == ',' && is_formula(text);
  if (disarms) text.insert(0, 1, '\'');
  if (!needs_quotes(text, separator)) {
    out += text;
    return disarms;
  }
  out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
  return disarms;
}

std::string_view without_formula_guard(std::string_view cell, char separator) {
  return separator == ',' && cell.starts_with('\'') && is_formula(cell) ? cell.substr(1) : cell;
}

}  // namespace yoke::io::detail
