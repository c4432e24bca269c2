#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <yoke/io/strings/words.hpp>
#include <yoke/io/text/text.hpp>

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
  /// Whether a quoted field may hold lines that look like rows. If not, its quotes may be strays,
  /// and it is refused.
  bool quoted_rows = false;
  /// Whether a field that starts with `{` runs to the end of its line, as NetworkX writes it.
  bool dictionaries = false;
};

struct Field {
  std::string_view raw;  ///< Within the text, without the blanks or quotes around it.
  bool has_doubled_quotes = false;
  bool is_quoted = false;

  [[nodiscard]] std::string text() const;
};

/// Says whether a line that starts as a comment does is a row all the same. It may throw.
using IsMarkedRow = std::function<bool(std::string_view line)>;

/// A cursor over the rows in a part of a text, which splits each into fields.
class Rows {
 public:
  Rows(const Text& text, std::string_view part, const Dialect& dialect,
       IsMarkedRow is_marked_row = {})
      : text_(&text), dialect_(dialect), is_marked_row_(std::move(is_marked_row)), rest_(part) {}

  /// The fields of one line, even if it starts as a comment does, with the empty ones at its end.
  /// A quote that is not closed is a plain character.
  static std::vector<std::string> split_line(std::string_view line, const Dialect& dialect);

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
  Rows(std::string_view line, const Dialect& dialect) : dialect_(dialect), rest_(line) {}

  [[nodiscard]] bool ends_field(char c) const;
  [[nodiscard]] bool at_comment();
  void skip_blanks();
  void split();
  bool take_quoted_field();
  void take_bare_field();
  /// It lets a line by itself pass.
  void refuse_open_quote() const;
  void refuse_swallowed_rows() const;

  const Text* text_ = nullptr;  ///< Null for a line by itself.
  Dialect dialect_;
  IsMarkedRow is_marked_row_;
  std::string_view rest_;
  const char* start_ = nullptr;
  std::vector<Field> fields_;
  std::size_t written_size_ = 0;
  bool spans_lines_ = false;
};

/// Whether a line, from its first character that is not a blank, starts as a comment does.
bool is_comment(std::string_view line, const Dialect& dialect);

/// Whether text follows such a line's mark at once, as it does in `#tag`.
inline bool is_tightly_marked(std::string_view line) {
  return line.size() > 1 && !is_blank(line[1]) && !line.starts_with("// ");
}

/// How many fields all the rows in a part of a text have.
Offset count_fields(const Text& text, std::string_view part, const Dialect& dialect,
                    const IsMarkedRow& is_marked_row = {});

}  // namespace yoke::io::detail
