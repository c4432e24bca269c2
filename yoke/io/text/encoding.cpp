#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <utility>

#include <fmt/format.h>
#include <iconv.h>

#include <yoke/io/strings/words.hpp>
#include <yoke/io/text/encoding.hpp>

namespace yoke::io::detail {
namespace {

using namespace std::string_view_literals;

/// How much of a file is looked at to learn how it was saved.
constexpr std::size_t head_size = std::size_t{1} << 16;

/// The name of a wide encoding, known by its byte order mark; null for any other.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xff\xfe")) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff")) return "UTF-16BE";
  return nullptr;
}

Buffer<char> to_utf8(const Bytes& bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw InputError(bytes.name(), fmt::format("this system cannot read {}; use UTF-8", encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> cleanup(converter, iconv_close);
  // Two bytes become at most three. iconv does not write to its input, whatever its type says.
  Buffer<char> text(bytes.host(), bytes.view().size() / 2 * 3 + 3);
  char* input = const_cast<char*>(bytes.view().data());
  char* output = text.data();
  std::size_t unread = bytes.view().size();
  std::size_t room = text.size();
  iconv(converter, &input, &unread, &output, &room);
  if (unread != 0) {
    throw InputError(bytes.name(), 1 + std::count(text.data(), output, '\n'),
                     fmt::format("the {} text is cut off or damaged here", encoding));
  }
  text.resize(text.size() - room);
  return text;
}

void refuse_binary(const Bytes& bytes) {
  constexpr std::pair<std::string_view, std::string_view> known[] = {
      {"BZh91AY", "is compressed with bzip2; unpack it, or use gzip or zstd"},
      {"\xfd\x37zXZ", "is compressed with xz; unpack it, or use gzip or zstd"},
      {"PK\x03\x04", "is a zip archive or a spreadsheet; unpack it, or save it as CSV"},
      {"PAR1\x15", "is a Parquet file; read it with Graph.read in Python, or save it as CSV"},
  };
  const std::string_view head = bytes.view().substr(0, head_size);
  for (const auto& [magic, cause] : known) {
    if (head.starts_with(magic)) throw InputError(bytes.name(), std::string(cause));
  }
  const std::size_t zero = head.find('\0');
  if (zero == std::string_view::npos) return;
  constexpr std::size_t tar_magic_place = 257;
  if (head.find("ustar") == tar_magic_place) {
    throw InputError(bytes.name(), "is a tar archive; unpack it, and name the file inside");
  }
  throw InputError(bytes.name(), 1 + std::count(head.begin(), head.begin() + zero, '\n'),
                   "has a zero byte, so it is damaged, is not text, or is UTF-16 without a byte "
                   "order mark; save it as UTF-8");
}

bool is_lone_cr(std::string_view text, std::size_t i) {
  const bool before_line_end = i + 1 < text.size() && (text[i + 1] == '\n' || text[i + 1] == '\r');
  return text[i] == '\r' && !before_line_end;
}

bool has_cr_line_ends(std::string_view text) {
  for (std::size_t i = 0; i < std::min(text.size(), head_size); ++i) {
    if (is_lone_cr(text, i)) return true;
  }
  return false;
}

/// A run of CRs that ends in LF is one line end, and any other CR is one of its own.
Buffer<char> with_lf_line_ends(std::string_view text, const Device& host) {
  Buffer<char> copy(host, text.size());
  bool before_lf = false;
  for (std::size_t i = text.size(); i-- > 0;) {
    if (text[i] != '\r') before_lf = text[i] == '\n';
    copy.data()[i] = text[i] == '\r' && !before_lf ? '\n' : text[i];
  }
  return copy;
}

}  // namespace

bool is_plain_text(std::string_view head) {
  return wide_encoding(head) == nullptr && head.find('\0') >= head_size && !has_cr_line_ends(head);
}

std::string_view decode_text(Bytes& bytes) {
  if (const char* encoding = wide_encoding(bytes.view())) bytes.replace(to_utf8(bytes, encoding));
  refuse_binary(bytes);
  if (has_cr_line_ends(bytes.view())) bytes.replace(with_lf_line_ends(bytes.view(), bytes.host()));
  std::string_view text = bytes.view();
  while (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  constexpr char dos_end_of_file = '\x1a';
  if (text.ends_with(dos_end_of_file)) text.remove_suffix(1);
  return text;
}

}  // namespace yoke::io::detail
