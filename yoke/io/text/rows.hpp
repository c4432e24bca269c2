#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/io/text/text.hpp>
#include <yoke/io/text/words.hpp>

namespace yoke::io::detail {

/// The decimal marks that a file may use. With `either`, "0,5" is read but "1,234" is refused.
enum class DecimalMark : std::uint8_t { point, either, comma };

/// How a file spells its rows.
struct Dialect {
  /// The separator that stands for any run of spaces and tabs.
  static constexpr char blanks = ' ';

  char separator = blanks;
  /// The characters that make a line a comment by starting it.
  std::string_view comment_marks = "#%";
  /// If not 0, a line with this many fields and no blank after its mark, like `#tag,user`, is data.
  std::size_t marked_row_width = 0;
  /// Whether double quotes may enclose a field, as in RFC 4180.
  bool quotes = false;
  DecimalMark decimal_mark = DecimalMark::point;
};

struct Field {
  std::string_view raw;  ///< Within the text, without the blanks or quotes around it.
  bool has_doubled_quotes = false;

  [[nodiscard]] std::string text() const;
};

/// A cursor over the rows in a part of a text, which splits each into fields.
class Rows {
 public:
  Rows(const Text& text, std::string_view part, const Dialect& dialect)
      : text_(text), dialect_(dialect), rest_(part) {}

  /// Moves to the next row that is neither a comment nor empty; false at the end.
  bool next();
  /// As next(), but stops at empty rows too.
  bool next_line();

  /// The text after this row.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  /// Goes on from a later place, the start of a line.
  void skip_to(const char* place) { rest_.remove_prefix(place - rest_.data()); }
  [[nodiscard]] const char* start() const { return start_; }
  [[nodiscard]] const Dialect& dialect() const { return dialect_; }

  /// Empty fields at the end do not count.
  [[nodiscard]] std::size_t size() const { return fields_.size(); }
  /// With the empty fields at the end: `a,,` has 3.
  [[nodiscard]] std::size_t written_size() const { return written_size_; }
  /// A field past the end is empty.
  [[nodiscard]] Field operator[](std::size_t i) const { return i < size() ? fields_[i] : Field{}; }

  // Each of these fails unless field i is what it should be, and calls it `what` if so.

  [[nodiscard]] Field required(std::size_t i, std::string_view what) const;
  [[nodiscard]] std::uint64_t whole_number(std::size_t i, std::string_view what) const;
  [[nodiscard]] double finite_number(std::size_t i, std::string_view what) const;

  /// Fails if the row has more than `count` fields; `form` is what it should look like.
  void refuse_more_than(std::size_t count, std::string_view form) const;
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  [[nodiscard]] bool ends_field(char c) const;
  [[nodiscard]] bool at_comment();
  void skip_blanks();
  void split();
  bool take_quoted_field();
  void take_bare_field();

  const Text& text_;
  Dialect dialect_;
  std::string_view rest_;
  const char* start_ = nullptr;
  std::vector<Field> fields_;
  std::size_t written_size_ = 0;
};

/// Whether a line, from its first character that is not a blank, starts as a comment does.
bool is_comment(std::string_view line, const Dialect& dialect);

/// How many fields all the rows in a part of a text have.
Offset count_fields(const Text& text, std::string_view part, const Dialect& dialect);

}  // namespace yoke::io::detail
