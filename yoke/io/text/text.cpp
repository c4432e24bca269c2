#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/text/encoding.hpp>
#include <yoke/io/text/text.hpp>

namespace yoke::io::detail {
namespace {

/// Compilers turn the inner loop, with its one-byte sum, into vector code; std::count they widen.
Offset count_byte(std::string_view text, char wanted) {
  constexpr std::size_t run = 240;
  Offset count = 0;
  for (; text.size() >= run; text.remove_prefix(run)) {
    std::uint8_t in_run = 0;
    for (std::size_t i = 0; i < run; ++i) {
      in_run = static_cast<std::uint8_t>(in_run + (text[i] == wanted ? 1 : 0));
    }
    count += in_run;
  }
  return count + std::count(text.begin(), text.end(), wanted);
}

/// Joins each chunk that starts inside quotes to the one before it.
std::vector<std::string_view> join_quoted(const std::vector<std::string_view>& chunks,
                                          const Device& host) {
  const auto quotes_before =
      task_starts(host, chunks.size(), [&](std::size_t i) { return count_byte(chunks[i], '"'); });
  std::vector<std::string_view> joined;
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    if (quotes_before[i] % 2 == 0) {
      joined.push_back(chunks[i]);
    } else {
      joined.back() = {joined.back().begin(), chunks[i].end()};
    }
  }
  return joined;
}

}  // namespace

Text::Text(Bytes bytes, ProgressCallback progress)
    : bytes_(std::move(bytes)), progress_(std::move(progress)), all_(decode_text(bytes_)) {}

std::vector<std::string_view> Text::chunks(std::string_view part, bool quotes) const {
  constexpr std::size_t length = std::size_t{1} << 19;
  std::vector<std::string_view> chunks;
  while (!part.empty()) {
    chunks.push_back(part.substr(0, std::min(part.find('\n', length), part.size()) + 1));
    part.remove_prefix(chunks.back().size());
  }
  return quotes ? join_quoted(chunks, host()) : chunks;
}

void Text::report(const char* place) const {
  if (worker() != 0) return;
  yoke::detail::report(progress_, {"bytes", static_cast<Offset>(place - all_.data()), all_.size()});
}

std::uint64_t Text::line_of(const char* place) const {
  return 1 + count_byte({all_.data(), place}, '\n');
}

std::string Text::note(const char* place, const std::string& note) const {
  return fmt::format("{}:{}: {}", name(), line_of(place), note);
}

void Text::fail(const char* place, const std::string& cause) const {
  throw InputError(name(), line_of(place), cause);
}

void Text::fail_at_end(const std::string& cause) const {
  throw InputError(name(), std::max<Offset>(count_lines(all_), 1), cause);
}

Offset count_lines(std::string_view text) {
  return count_byte(text, '\n') + (text.empty() || text.ends_with('\n') ? 0 : 1);
}

}  // namespace yoke::io::detail
