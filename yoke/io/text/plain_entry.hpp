#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>

#include <fast_float/fast_float.h>

#include <yoke/io/text/rows.hpp>

/// The fast path of the readers. Nearly every line of a large file is two integers and perhaps a
/// number, with one separator between. Any other line, right or wrong, is left to Rows.
namespace yoke::io::detail {

/// The lines that a reader would take without complaint.
struct PlainForm {
  char tag = 0;  ///< A letter before the integers, if not 0.
  std::uint64_t least_index = 0;
  std::uint64_t largest_from = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t largest_to = std::numeric_limits<std::uint64_t>::max();
  bool has_value = false;
  double least_value = std::numeric_limits<double>::lowest();
  std::size_t unused_fields = 0;  ///< After the others.
};

/// Each step takes what it names and returns true, or returns false. None passes the end.
class PlainScanner {
 public:
  PlainScanner(std::string_view text, char separator)
      : at_(text.data()),
        end_(at_ + text.size()),
        separator_(separator),
        other_separator_(separator == Dialect::blanks ? '\t' : separator) {}

  [[nodiscard]] const char* place() const { return at_; }

  bool character(char wanted) {
    if (at_ == end_ || *at_ != wanted) return false;
    ++at_;
    return true;
  }

  bool separator() { return character(separator_) || character(other_separator_); }

  bool line_end() {
    if (character('\n')) return true;
    while (at_ != end_ && is_blank(*at_)) ++at_;
    return character('\n');
  }

  /// Up to 18 digits with no leading zero. The first 8 are found and summed in one register, as a
  /// loop would mispredict its end at every number.
  bool integer(std::uint64_t& value) {
    static_assert(std::endian::native == std::endian::little);
    if (end_ - at_ < 8) return false;
    std::uint64_t digits = 0;
    std::memcpy(&digits, at_, 8);
    digits ^= 0x3030303030303030;
    const std::uint64_t others = ((digits + 0x7676767676767676) | digits) & 0x8080808080808080;
    int count = std::countr_zero(others) / 8;
    if (count == 0 || (*at_ == '0' && count > 1)) return false;
    digits <<= 8 * (8 - count);
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
    value = (digits * 10000 + (digits >> 32)) & 0xFFFFFFFF;
    at_ += count;
    if (count < 8) return true;
    for (; at_ != end_ && is_digit(*at_); ++at_, ++count) value = 10 * value + (*at_ - '0');
    return count <= 18;
  }

  bool number(double& value) {
    const auto [stop, error] = fast_float::from_chars(at_, end_, value);
    at_ = stop;
    return error == std::errc() && value <= std::numeric_limits<double>::max();
  }

  bool unused_field() {
    const char* const start = at_;
    while (at_ != end_ && *at_ > '%' && *at_ != separator_) ++at_;
    return at_ != start;
  }

 private:
  const char* at_;
  const char* end_;
  char separator_;
  char other_separator_;
};

/// Calls `add(from, to, value)` for each line from the cursor on, until one is not of the form.
template <class Add>
void take_plain_entries(Rows& rows, PlainForm form, Add add) {
  if (form.has_value && rows.dialect().decimal_mark == DecimalMark::comma) return;
  PlainScanner scan(rows.rest(), rows.dialect().separator);
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  double value = 1;
  const auto take_entry = [&] {
    if (form.tag != 0 && !(scan.character(form.tag) && scan.separator())) return false;
    if (!(scan.integer(from) && scan.separator() && scan.integer(to))) return false;
    if (form.has_value && !(scan.separator() && scan.number(value))) return false;
    for (std::size_t i = 0; i < form.unused_fields; ++i) {
      if (!(scan.separator() && scan.unused_field())) return false;
    }
    return scan.line_end() && std::min(from, to) >= form.least_index && from <= form.largest_from &&
           to <= form.largest_to && value >= form.least_value;
  };
  const char* line = scan.place();
  for (; take_entry(); line = scan.place()) add(from, to, value);
  rows.skip_to(line);
}

/// Gives the plain lines to `add`, and calls `read_row()` with the cursor on each other row.
template <class Add, class ReadRow>
void for_each_entry(Rows& rows, const PlainForm& form, Add add, ReadRow read_row) {
  for (;;) {
    take_plain_entries(rows, form, add);
    if (!rows.next()) return;
    read_row();
  }
}

}  // namespace yoke::io::detail
