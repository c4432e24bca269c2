#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <fmt/compile.h>
#include <fmt/format.h>

#include <yoke/io/compression.hpp>
#include <yoke/io/text/write_blocks.hpp>

namespace yoke::io::detail {

void write_blocks(OutputFile& file, std::string header, std::size_t blocks, const Device& host,
                  const SpellBlock& spell) {
  const Compression compression = compression_of(file.path());
  file.write(compress_member(std::move(header), compression));
  std::vector<std::string> texts(std::size_t{4} * host.threads());
  for (std::size_t first = 0; first < blocks; first += texts.size()) {
    const std::size_t count = std::min(texts.size(), blocks - first);
    for_each_task(host, count, [&](std::size_t i) {
      // Neighbours in the vector share a cache line, so each grows on its thread's stack.
      std::string text = std::move(texts[i]);
      text.clear();
      spell(first + i, text);
      texts[i] = compress_member(std::move(text), compression);
    });
    for (std::size_t i = 0; i < count; ++i) file.write(texts[i]);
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

}  // namespace yoke::io::detail
