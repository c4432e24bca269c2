#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/io/text/rows.hpp>

namespace yoke::io::detail {

std::string Field::text() const {
  if (!has_doubled_quotes) return std::string(raw);
  std::string text;
  for (std::size_t i = 0; i < raw.size(); i += raw[i] == '"' ? 2 : 1) text += raw[i];
  return text;
}

bool Rows::next() {
  while (next_line()) {
    if (size() > 0) return true;
  }
  return false;
}

bool Rows::next_line() {
  while (!rest_.empty()) {
    start_ = rest_.data();
    // Files that were joined end to end each bring their mark.
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
    skip_blanks();
    if (!at_comment()) {
      split();
      if (spans_lines_ && !dialect_.quoted_rows) refuse_swallowed_rows();
      return true;
    }
    take_line(rest_);
  }
  return false;
}

std::vector<std::string> Rows::split_line(std::string_view line, const Dialect& dialect) {
  Rows row(line, dialect);
  row.skip_blanks();
  row.split();
  std::vector<std::string> fields(row.written_size());
  for (std::size_t i = 0; i < row.size(); ++i) fields[i] = row[i].text();
  return fields;
}

bool Rows::at_comment() {
  if (!is_comment(rest_, dialect_)) return false;
  const std::string_view line = rest_.substr(0, rest_.find('\n'));
  if (is_marked_row_) return !is_marked_row_(line);
  if (dialect_.marked_row_width == 0 || line.size() < 2 || is_blank(line[1])) return true;
  Rows row(line, dialect_);
  row.split();
  return row.size() != dialect_.marked_row_width && row.written_size() != dialect_.marked_row_width;
}

bool Rows::ends_field(char c) const {
  return c == '\n' ||
         (dialect_.separator == Dialect::blanks ? is_blank(c) : c == dialect_.separator);
}

void Rows::skip_blanks() {
  const char kept = dialect_.separator == '\t' ? '\t' : '\n';
  while (!rest_.empty() && is_blank(rest_.front()) && rest_.front() != kept) rest_.remove_prefix(1);
}

void Rows::split() {
  fields_.clear();
  spans_lines_ = false;
  const bool by_blanks = dialect_.separator == Dialect::blanks;
  bool after_separator = false;
  while (!rest_.empty() && rest_.front() != '\n') {
    const bool remark_follows = by_blanks && (rest_.starts_with("# ") || rest_.starts_with("% "));
    if (remark_follows) break;
    if (!take_quoted_field()) take_bare_field();
    after_separator = rest_.starts_with(dialect_.separator);
    if (after_separator) rest_.remove_prefix(1);
    skip_blanks();
  }
  written_size_ = fields_.size() + (after_separator && !by_blanks ? 1 : 0);
  if (rest_.starts_with('\n')) {
    rest_.remove_prefix(1);
  } else {
    take_line(rest_);
  }
  while (!fields_.empty() && fields_.back().raw.empty()) fields_.pop_back();
}

bool Rows::take_quoted_field() {
  if (!dialect_.quotes || !rest_.starts_with('"')) return false;
  Field field{.is_quoted = true};
  std::size_t close = rest_.find('"', 1);
  while (close < rest_.size() && rest_.substr(close + 1).starts_with('"')) {
    field.has_doubled_quotes = true;
    close = rest_.find('"', close + 2);
  }
  if (close == std::string_view::npos) {
    refuse_open_quote();
    return false;
  }
  field.raw = rest_.substr(1, close - 1);

  std::string_view after = rest_.substr(close + 1);
  while (!after.empty() && !ends_field(after.front()) && is_blank(after.front())) {
    after.remove_prefix(1);
  }
  const bool spans_lines = contains(field.raw, '\n');
  if (!after.empty() && !ends_field(after.front())) {
    // In `"Big" Joe` the quotes are a part of the field, but a later line's are another field's.
    if (spans_lines) refuse_open_quote();
    return false;
  }
  fields_.push_back(field);
  spans_lines_ |= spans_lines;
  rest_ = after;
  return true;
}

void Rows::refuse_open_quote() const {
  if (text_ == nullptr) return;
  fail(
      "a quote is opened here and never closed; if quotes are plain characters in this file, give "
      "--quotes no");
}

void Rows::take_bare_field() {
  std::size_t length = 0;
  if (dialect_.dictionaries && fields_.size() == 2 && rest_.starts_with('{'))
    length = std::min(rest_.find('\n'), rest_.size());
  while (length < rest_.size() && !ends_field(rest_[length])) ++length;
  fields_.push_back({trim(rest_.substr(0, length))});
  rest_.remove_prefix(length);
}

/// Two stray quotes make one row of several lines, each of which is a whole row without them.
void Rows::refuse_swallowed_rows() const {
  Dialect plain = dialect_;
  plain.quotes = false;
  std::size_t lines = 0;
  for (std::string_view row(start_, rest_.data()); !row.empty();) {
    const std::string_view line = row.substr(0, row.find('\n'));
    if (take_line(row).empty()) continue;
    if (split_line(line, plain).size() < std::max<std::size_t>(written_size_, 2)) return;
    ++lines;
  }
  fail(fmt::format(
      "a pair of quotes joins this line and the next {} into one row, though each looks like a row "
      "by itself; give --quotes no if the quotes are plain characters, or --quotes yes if the "
      "field "
      "does hold those lines",
      lines == 2 ? "one" : std::to_string(lines - 1)));
}

Field Rows::required(std::size_t i, std::string_view what) const {
  const Field field = (*this)[i];
  if (!field.raw.empty()) return field;
  const bool is_cut = text_->from(rest_.data()).empty() && !text_->ends_cleanly();
  fail(fmt::format("the {} is missing{}", what, is_cut ? "; the file seems to be cut off" : ""));
}

std::uint64_t Rows::whole_number(std::size_t i, std::string_view what) const {
  const std::string_view field = required(i, what).raw;
  if (const auto value = parse_unsigned(field)) return *value;
  if (const auto value = parse_whole(field); value && *value >= 0) return *value;
  const char* cause = "is not a whole number";
  if (is_plain_integer(field)) cause = field.starts_with('-') ? "is negative" : "is too large";
  fail(fmt::format("the {} {} {}", what, shown(field), cause));
}

double Rows::finite_number(std::size_t i, std::string_view what) const {
  const std::string_view field = trim(required(i, what).raw);
  const char mark = dialect_.decimal_mark != DecimalMark::point && contains(field, ',') ? ',' : '.';
  const bool is_usual_mark = (mark == ',') == (dialect_.decimal_mark == DecimalMark::comma);
  if (!is_usual_mark && may_group_thousands(field, mark)) {
    fail(
        fmt::format("in the {} {}, '{}' may mark decimals or thousands; write all numbers with a "
                    "decimal point and no grouping",
                    what, shown(field), mark));
  }
  const auto value = parse_double(field, mark);
  if (!value) {
    const std::string_view advice = advice_on_number(field);
    fail(fmt::format("the {} {} is not a number{}{}", what, shown(field),
                     advice.empty() ? "" : "; ", advice));
  }
  if (!std::isfinite(*value)) {
    fail(fmt::format("the {} {} is not a finite number in double precision", what, shown(field)));
  }
  return *value;
}

void Rows::refuse_more_than(std::size_t count, std::string_view form) const {
  if (size() > count)
    fail(fmt::format("this line has {} fields, but should be `{}`", size(), form));
}

void Rows::fail(const std::string& cause) const { text_->fail(start_, cause); }

bool is_comment(std::string_view line, const Dialect& dialect) {
  if (line.starts_with("// ")) return true;
  if (line.empty() || !contains(dialect.comment_marks, line.front())) return false;
  // A row that starts with a spreadsheet's error must not vanish.
  constexpr std::string_view errors[] = {"#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!"};
  return std::none_of(std::begin(errors), std::end(errors),
                      [=](std::string_view error) { return line.starts_with(error); });
}

Offset count_fields(const Text& text, std::string_view part, const Dialect& dialect,
                    const IsMarkedRow& is_marked_row) {
  Offset fields = 0;
  for (Rows rows(text, part, dialect, is_marked_row); rows.next();) fields += rows.size();
  return fields;
}

}  // namespace yoke::io::detail
