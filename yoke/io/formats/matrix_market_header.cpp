#include <algorithm>
#include <string>

#include <fmt/format.h>

#include <yoke/io/formats/matrix_market_header.hpp>

namespace yoke::io::detail {
namespace {

/// The line that starts with %%MatrixMarket, if only blank lines and comments come before it.
std::string_view find_banner(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line.empty()) continue;
    if (!contains(market_dialect.comment_marks, line.front())) break;
    const std::size_t start = std::min(line.find_first_not_of("% "), line.size());
    if (lower_case(line.substr(start, 12)) == "matrixmarket") return line.substr(start);
  }
  return {};
}

MarketHeader read_banner(const Text& text) {
  const std::string_view banner = find_banner(text.all());
  if (banner.empty()) {
    text.fail(
        text.all().data(),
        "the banner is missing; a Matrix Market file starts with a line like "
        "`%%MatrixMarket matrix coordinate real general`. For a table of rows, columns and values, "
        "give --triples to `yoke spgemm`, or --format edges to `yoke graph`");
  }
  const auto words = split_words(banner);
  const auto choice = [&](std::size_t i, std::string_view what,
                          std::initializer_list<std::string_view> choices) {
    std::string word = i < words.size() ? lower_case(words[i]) : "";
    if (word == "complex") {
      text.fail(banner.data(), "complex values are not supported; only real, integer and pattern");
    }
    if (is_one_of(word, choices)) return word;
    text.fail(banner.data(),
              fmt::format("the banner's {} is {}, but must be one of {}", what,
                          word.empty() ? "missing" : shown(word), fmt::join(choices, ", ")));
  };
  MarketHeader header;
  header.is_vector = choice(1, "object", {"matrix", "vector"}) == "vector";
  header.is_array = choice(2, "format", {"coordinate", "array"}) == "array";
  const auto field =
      choice(3, "field", {"real", "double", "integer", "unsigned-integer", "pattern"});
  header.is_pattern = field == "pattern";
  header.is_integer = field.ends_with("integer");
  const auto storage =
      choice(4, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (storage != "general") {
    header.storage = storage == "skew-symmetric" ? MarketStorage::skew : MarketStorage::symmetric;
  }
  if (header.is_vector && header.storage != MarketStorage::general) {
    text.fail(banner.data(), fmt::format("a vector cannot be {}", storage));
  }
  if (header.is_pattern && (header.is_array || header.storage == MarketStorage::skew)) {
    text.fail(banner.data(), "a pattern can be neither an array nor skew-symmetric");
  }
  return header;
}

bool is_three_counts(const Rows& row) {
  return row.size() == 3 && parse_unsigned(row[0].raw) && parse_unsigned(row[1].raw) &&
         parse_unsigned(row[2].raw);
}

/// The last comment above `place`, without its marks, if it is three whole numbers.
std::string_view commented_counts(const Text& text, const char* place) {
  std::string_view comment;
  for (std::string_view above(text.all().data(), place); !above.empty();) {
    if (const std::string_view line = take_line(above); !line.empty()) comment = line;
  }
  comment.remove_prefix(std::min(comment.find_first_not_of("%#"), comment.size()));
  Rows row(text, comment, market_dialect);
  return row.next() && is_three_counts(row) ? comment : std::string_view();
}

void read_sizes(const Text& text, const Rows& sizes, MarketHeader& header) {
  std::size_t field = 0;
  header.rows = dimension_at(sizes, field++, "rows");
  if (!header.is_vector) header.cols = dimension_at(sizes, field++, "columns");
  const Offset count = header.is_array ? stored_before(header, header.cols)
                                       : sizes.whole_number(field++, "number of entries");
  sizes.refuse_more_than(field, header.is_array ? "rows columns" : "rows columns entries");
  header.entries = {sizes.start(), count, "entries"};
  const std::string cause = why_too_many_rows(header.rows, text.all().size(), text.host());
  if (!cause.empty()) sizes.fail(cause);
}

}  // namespace

bool has_matrix_market_banner(const Text& text) { return !find_banner(text.all()).empty(); }

Offset first_stored_row(const MarketHeader& header, Offset column) {
  if (header.storage == MarketStorage::general) return 0;
  return header.storage == MarketStorage::skew ? column + 1 : column;
}

Offset stored_before(const MarketHeader& header, Offset column) {
  if (header.storage == MarketStorage::general) return column * header.rows;
  const Offset triangle = column * header.rows - column * (column - 1) / 2;
  return header.storage == MarketStorage::skew ? triangle - column : triangle;
}

MarketHeader read_market_header(const Text& text, RequiredShape shape, bool general) {
  MarketHeader header = read_banner(text);
  const bool declares_symmetry = header.storage != MarketStorage::general;
  if (general && !header.is_array) header.storage = MarketStorage::general;
  Rows first(text, text.all(), market_dialect);
  if (!first.next()) text.fail_at_end("the file ends before the line that gives its size");

  // Network Repository writes the size line as a comment. That counts only where the first row
  // cannot be the size line.
  const bool lists_matrix = !header.is_array && !header.is_vector;
  Rows comment(text, lists_matrix ? commented_counts(text, first.start()) : "", market_dialect);
  const bool has_comment = comment.next();
  const bool may_be_sizes =
      is_three_counts(first) &&
      (!declares_symmetry || parse_unsigned(first[0].raw) == parse_unsigned(first[1].raw));
  const bool uses_comment = has_comment && !may_be_sizes;
  if (has_comment && may_be_sizes) header.rival_size_line = comment.start();
  read_sizes(text, uses_comment ? comment : first, header);
  header.body = uses_comment ? text.from(first.start()) : first.rest();
  if (header.rows != header.cols &&
      (shape == RequiredShape::square || header.storage != MarketStorage::general)) {
    text.fail(
        header.entries.header,
        fmt::format("the matrix is {} by {}, but {} must be square{}", header.rows, header.cols,
                    shape == RequiredShape::square ? "a graph's" : "a symmetric one",
                    advice_on_size_line(text, header)));
  }
  return header;
}

std::string advice_on_size_line(const Text& text, const MarketHeader& header) {
  if (header.rival_size_line == nullptr) return "";
  return "; " + text.note(header.rival_size_line,
                          "if this comment is the size line, remove the mark before it");
}

}  // namespace yoke::io::detail
