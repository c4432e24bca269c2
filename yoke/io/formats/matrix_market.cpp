// Matrix Market, after Boisvert, Pozo and Remington, "The Matrix Market Exchange Formats: Initial
// Design" (NISTIR 5935), with the `vector` object of later libraries read as one column.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/formats/listing.hpp>
#include <yoke/io/text/entry_list.hpp>
#include <yoke/io/text/plain_entry.hpp>

namespace yoke::io::detail {
namespace {

constexpr Dialect market_dialect{.decimal_mark = DecimalMark::either};

enum class Storage : std::uint8_t { general, symmetric, skew };

struct MarketHeader {
  bool is_vector = false;
  bool is_array = false;
  bool is_pattern = false;
  Storage storage = Storage::general;
  Index rows = 0;
  Index cols = 1;
  Promise entries;
  std::string_view body;
};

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
    text.fail(text.all().data(),
              "the banner is missing; a Matrix Market file starts with a line like "
              "`%%MatrixMarket matrix coordinate real general`");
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
  header.is_pattern =
      choice(3, "field", {"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
  const auto storage =
      choice(4, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (storage != "general") {
    header.storage = storage == "skew-symmetric" ? Storage::skew : Storage::symmetric;
  }
  if (header.is_vector && header.storage != Storage::general) {
    text.fail(banner.data(), fmt::format("a vector cannot be {}", storage));
  }
  if (header.is_pattern && (header.is_array || header.storage == Storage::skew)) {
    text.fail(banner.data(), "a pattern can be neither an array nor skew-symmetric");
  }
  return header;
}

/// The first row that an array stores of a column.
Offset first_stored_row(const MarketHeader& header, Offset column) {
  if (header.storage == Storage::general) return 0;
  return header.storage == Storage::skew ? column + 1 : column;
}

/// How many values an array stores before a column.
Offset stored_before(const MarketHeader& header, Offset column) {
  if (header.storage == Storage::general) return column * header.rows;
  const Offset triangle = column * header.rows - column * (column - 1) / 2;
  return header.storage == Storage::skew ? triangle - column : triangle;
}

MarketHeader read_header(const Text& text, Shape shape) {
  MarketHeader header = read_banner(text);
  Rows sizes(text, text.all(), market_dialect);
  if (!sizes.next()) text.fail_at_end("the file ends before the line that gives its size");
  std::size_t field = 0;
  header.rows = dimension_at(sizes, field++, "rows");
  if (!header.is_vector) header.cols = dimension_at(sizes, field++, "columns");
  const bool must_be_square = shape == Shape::square || header.storage != Storage::general;
  if (must_be_square && header.rows != header.cols) {
    sizes.fail(fmt::format("the matrix is {} by {}, but {} must be square", header.rows,
                           header.cols, shape == Shape::square ? "a graph's" : "a symmetric one"));
  }
  const Offset count = header.is_array ? stored_before(header, header.cols)
                                       : sizes.whole_number(field++, "number of entries");
  sizes.refuse_more_than(field, header.is_array ? "rows columns" : "rows columns entries");
  header.entries = {sizes.start(), count, "entries"};
  header.body = sizes.rest();
  header.entries.check_room(text, header.body, header.is_array ? 2 : 4);
  const std::string cause = why_too_many_rows(header.rows, text.all().size(), text.host());
  if (!cause.empty()) sizes.fail(cause);
  return header;
}

Index index_at(const Rows& rows, std::size_t i, std::string_view what, Index count) {
  const std::uint64_t index = rows.whole_number(i, what);
  if (index == 0) rows.fail(fmt::format("entry is in {} 0, but Matrix Market counts from 1", what));
  if (index > count) {
    rows.fail(
        fmt::format("entry is in {0} {1}, but the header declares {2} {0}s", what, index, count));
  }
  return static_cast<Index>(index - 1);
}

double value_at(const Rows& rows, std::size_t i, const MarketHeader& header, Weights weights) {
  if (weights != Weights::non_negative) return rows.finite_number(i, "value");
  const double value = weight_at(rows, i, weights);
  if (header.storage == Storage::skew && -value < least_weight(weights)) {
    rows.fail(
        "this entry's skew-symmetric mirror image is a negative weight, and this algorithm "
        "needs 0 or more");
  }
  return value;
}

void read_coordinate_row(const Rows& rows, const MarketHeader& header, Weights weights,
                         EntrySink<Index>& sink) {
  std::size_t field = 0;
  const Index row = index_at(rows, field++, "row", header.rows);
  const Index column = header.is_vector ? 0 : index_at(rows, field++, "column", header.cols);
  const double value = header.is_pattern ? 1 : value_at(rows, field++, header, weights);
  rows.refuse_more_than(field, header.is_pattern ? "row column" : "row column value");
  sink.add(row, column, value);
}

EntryList<Index> read_coordinates(const Text& text, const MarketHeader& header, Weights weights) {
  PlainForm form{.least_index = 1,
                 .largest_from = header.rows,
                 .largest_to = header.cols,
                 .has_value = !header.is_pattern,
                 .least_value = least_weight(weights)};
  const bool every_row_is_special =
      header.is_vector || (header.storage == Storage::skew && weights == Weights::non_negative);
  if (every_row_is_special) form.largest_from = 0;

  const Chunks chunks(text, text.chunks(header.body), count_lines);
  const bool keep_values = !header.is_pattern && weights != Weights::ignore;
  auto list = collect_entries<Index>(text, chunks, keep_values, [&](std::size_t i, auto& sink) {
    Rows rows(text, chunks.parts[i], market_dialect);
    for_each_entry(rows, form, add_counted_from_one(sink),
                   [&] { read_coordinate_row(rows, header, weights, sink); });
  });
  header.entries.check_kept(text, header.body, market_dialect, text.team().sum(list.from.size()));
  return list;
}

/// The row and column of an array's value, given how many come before it.
std::pair<Offset, Offset> array_place(const MarketHeader& header, Offset before) {
  Offset column = 0;
  for (Offset step = std::bit_floor(header.cols); step > 0; step /= 2) {
    if (column + step < header.cols && stored_before(header, column + step) <= before)
      column += step;
  }
  return {first_stored_row(header, column) + before - stored_before(header, column), column};
}

/// An array lists every value, column by column. Its zeros are not entries.
EntryList<Index> read_array(const Text& text, const MarketHeader& header, Weights weights) {
  const Chunks chunks(text, text.chunks(header.body), [&](std::string_view chunk) {
    Offset count = 0;
    for (Rows rows(text, chunk, market_dialect); rows.next(); ++count)
      rows.refuse_more_than(1, "value");
    return count;
  });
  header.entries.check_kept(text, header.body, market_dialect, chunks.in_team.total);
  const bool keep_values = weights != Weights::ignore;
  return collect_entries<Index>(text, chunks, keep_values, [&](std::size_t i, auto& sink) {
    auto [row, column] = array_place(header, chunks.before(i));
    for (Rows rows(text, chunks.parts[i], market_dialect); rows.next();) {
      const double value = value_at(rows, 0, header, weights);
      if (value != 0) sink.add(static_cast<Index>(row), static_cast<Index>(column), value);
      if (++row == header.rows) row = first_stored_row(header, ++column);
    }
  });
}

/// Follows each entry off the diagonal with its negated mirror image. So repeats are summed in the
/// same order wherever the list is cut.
EntryList<Index> expand_skew(const EntryList<Index>& list, const Device& host) {
  const Blocks blocks{list.from.size()};
  const auto starts = task_starts(host, blocks.count(), [&](std::size_t block) {
    return std::transform_reduce(
        list.from.data() + blocks.begin(block), list.from.data() + blocks.end(block),
        list.to.data() + blocks.begin(block), Offset{0}, std::plus(), std::not_equal_to());
  });
  const Offset total = blocks.size + starts.back();
  EntryList<Index> both{touched_buffer<Index>(host, total), touched_buffer<Index>(host, total),
                        touched_buffer<double>(host, list.values.empty() ? 0 : total)};
  for_each_task(host, blocks.count(), [&](std::size_t block) {
    EntrySink<Index> sink{both.from.data(), both.to.data(), both.values.data(),
                          blocks.begin(block) + starts[block]};
    for (std::size_t i = blocks.begin(block); i < blocks.end(block); ++i) {
      const Index from = list.from.data()[i];
      const Index to = list.to.data()[i];
      const double value = list.values.empty() ? 0 : list.values.data()[i];
      sink.add(from, to, value);
      if (from != to) sink.add(to, from, -value);
    }
  });
  return both;
}

}  // namespace

bool has_matrix_market_banner(const Text& text) { return !find_banner(text.all()).empty(); }

Listing read_matrix_market(const Text& text, Shape shape, Weights weights) {
  const MarketHeader header = read_header(text, shape);
  EntryList<Index> list =
      header.is_array ? read_array(text, header, weights) : read_coordinates(text, header, weights);
  const Offset listed = text.team().sum(list.from.size());
  if (header.storage == Storage::skew) list = expand_skew(list, text.host());
  Listing listing{std::move(list).as_matrix(header.rows, header.cols),
                  header.storage == Storage::symmetric ? Sides::one_way : Sides::directed,
                  VertexIds::range(header.rows, 1), listed};
  warn_of_open_end(text, listing);
  return listing;
}

}  // namespace yoke::io::detail
