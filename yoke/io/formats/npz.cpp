// The files of scipy.sparse.save_npz, in the layouts csr, csc and coo.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/detail/row_sort.hpp>
#include <yoke/io/formats/npy_archive.hpp>
#include <yoke/io/formats/parsed_entries.hpp>

namespace yoke::io::detail {
namespace {

Coo read_shape(const Bytes& bytes, RequiredShape wanted) {
  const Buffer<Offset> shape = NpyArchive(bytes).numbers<Offset>("shape");
  if (shape.size() != 2) {
    throw InputError(bytes.name(), fmt::format("the array has {} dimensions, not 2", shape.size()));
  }
  const Offset rows = shape.get(0);
  const Offset cols = shape.get(1);
  std::string cause = why_too_many_rows(rows, bytes.view().size(), bytes.host());
  if (std::max(rows, cols) > max_dimension) {
    cause = fmt::format("the matrix is {} by {}, but the most there can be is {}", rows, cols,
                        max_dimension);
  } else if (wanted == RequiredShape::square && rows != cols) {
    cause = fmt::format("the matrix is {} by {}, but a graph's must be square", rows, cols);
  }
  if (!cause.empty()) throw InputError(bytes.name(), cause);
  return {static_cast<Index>(rows), static_cast<Index>(cols)};
}

Buffer<Offset> read_offsets(const Bytes& bytes, Index owners, Offset entries) {
  Buffer<Offset> offsets = NpyArchive(bytes).numbers<Offset>("indptr");
  const std::span<const Offset> starts = offsets.span();
  const auto descends = [&](std::size_t i) { return starts[i] > starts[i + 1]; };
  if (starts.size() != Offset{owners} + 1 || starts.front() != 0 || starts.back() != entries ||
      sum_over(bytes.host(), owners, descends) != 0) {
    throw InputError(bytes.name(), fmt::format("indptr must be {} offsets that ascend from 0 to {}",
                                               Offset{owners} + 1, entries));
  }
  return offsets;
}

/// For each entry, the row that `indptr` puts it in; in a csc file, the column.
Buffer<Index> read_owners(const Bytes& bytes, Index owners, Offset entries) {
  return yoke::detail::expand_offsets(read_offsets(bytes, owners, entries));
}

void read_positions(const Bytes& bytes, Coo& entries) {
  const NpyArchive archive(bytes);
  const std::string layout = archive.text("format");
  if (layout == "csr") {
    entries.column_of = archive.numbers<Index>("indices");
    entries.row_of = read_owners(bytes, entries.rows, entries.column_of.size());
  } else if (layout == "csc") {
    entries.row_of = archive.numbers<Index>("indices");
    entries.column_of = read_owners(bytes, entries.cols, entries.row_of.size());
  } else if (layout == "coo" && archive.has("coords")) {
    const Buffer<Index> both = archive.numbers<Index>("coords");
    entries.row_of = {bytes.host(), both.span().first(both.size() / 2)};
    entries.column_of = {bytes.host(), both.span().subspan(both.size() / 2)};
  } else if (layout == "coo") {
    entries.row_of = archive.numbers<Index>("row");
    entries.column_of = archive.numbers<Index>("col");
  } else {
    throw InputError(bytes.name(), fmt::format("the layout {} is not supported; save the matrix's "
                                               ".tocsr()",
                                               shown(layout)));
  }
}

[[noreturn]] void refuse_entry(const Bytes& bytes, const Coo& entries, std::size_t i) {
  const Index row = entries.row_of.get(i);
  const Index column = entries.column_of.get(i);
  const double value = entries.values.get(i);
  std::string cause = fmt::format("is {}, which is not a finite number", value);
  if (row >= entries.rows || column >= entries.cols) {
    cause = fmt::format("is outside the shape, {} by {}", entries.rows, entries.cols);
  } else if (std::isfinite(value)) {
    cause = fmt::format("has the negative weight {}, and this algorithm needs 0 or more", value);
  }
  throw InputError(bytes.name(), fmt::format("entry ({}, {}) {}", row, column, cause));
}

void check_entries(const Bytes& bytes, const Coo& entries, Weights weights, MatrixRules rules) {
  const std::span<const Index> rows = entries.row_of.span();
  const std::span<const Index> columns = entries.column_of.span();
  const std::span<const double> values = entries.values.span();
  if (rows.size() != values.size() || columns.size() != values.size()) {
    throw InputError(bytes.name(), fmt::format("there are {} values for {} rows and {} columns",
                                               values.size(), rows.size(), columns.size()));
  }
  const double least = least_weight(weights);
  for_each_index(bytes.host(), values.size(), [&](std::size_t i) {
    const bool is_usable = std::isfinite(values[i]) ? values[i] >= least : rules.non_finite;
    if (rows[i] >= entries.rows || columns[i] >= entries.cols || !is_usable) {
      refuse_entry(bytes, entries, i);
    }
  });
}

/// What one pass over a csr file's values finds out. Many threads add to it.
struct RowSurvey {
  std::atomic<bool> is_sound = true;
  std::atomic<std::uint64_t> asymmetry = 0;
  std::atomic<Offset> on_or_below_diagonal = 0;

  void add(const ParsedEntries& parsed, double least, Offset first,
           std::span<const double> values) {
    const std::span<const Offset> starts = parsed.offsets.span();
    const Index* const columns = parsed.entries.column_of.data();
    const Offset end = first + values.size();
    bool all_sound = true;
    std::uint64_t hash = 0;
    Offset lower = 0;
    auto row = static_cast<Index>(std::ranges::upper_bound(starts, first) - starts.begin() - 1);
    for (Offset i = first; i < end; ++row) {
      // The least that the next column may be.
      Offset floor = i > starts[row] ? Offset{columns[i - 1]} + 1 : 0;
      for (const Offset stop = std::min(end, starts[row + 1]); i < stop; ++i) {
        const double value = values[i - first];
        all_sound &= columns[i] >= floor && value >= least && std::isfinite(value);
        floor = Offset{columns[i]} + 1;
        hash += yoke::detail::signed_hash(row, columns[i], value);
        lower += Offset{row >= columns[i]};
      }
      all_sound &= floor <= parsed.entries.cols;
    }
    if (!all_sound) is_sound = false;
    asymmetry += hash;
    on_or_below_diagonal += lower;
  }
};

}  // namespace

std::optional<ParsedEntries> read_sorted_npz(const Bytes& bytes, Weights weights, bool directed) {
  const NpyArchive archive(bytes);
  if (!archive.has("format") || archive.text("format") != "csr") return std::nullopt;
  ParsedEntries parsed{.entries = read_shape(bytes, RequiredShape::square)};
  Coo& entries = parsed.entries;
  entries.column_of = archive.numbers<Index>("indices");
  const Offset size = entries.column_of.size();
  parsed.offsets = read_offsets(bytes, entries.rows, size);
  entries.values = touched_buffer<double>(bytes.host(), weights == Weights::ignore ? 0 : size);
  RowSurvey survey;
  const auto take = [&](Offset first, std::span<const double> piece) {
    survey.add(parsed, least_weight(weights), first, piece);
    if (!entries.values.empty()) std::ranges::copy(piece, entries.values.data() + first);
  };
  if (!archive.scan("data", size, take) || !survey.is_sound) return std::nullopt;
  parsed.ids = VertexIds::range(entries.rows, 0);
  parsed.listed = size;
  if (directed || survey.asymmetry != 0) return parsed;
  parsed.mirroring = Mirroring::both_ways;
  parsed.listed = survey.on_or_below_diagonal;
  return parsed;
}

bool is_zip(const Bytes& bytes) { return bytes.view().starts_with("PK\x03\x04"); }

ParsedEntries read_npz(const Bytes& bytes, RequiredShape shape, Weights weights,
                       MatrixRules rules) {
  const NpyArchive archive(bytes);
  if (!archive.has("format")) {
    throw InputError(bytes.name(),
                     "is a zip archive, but not a matrix from scipy.sparse.save_npz; "
                     "unpack an archive, and save a spreadsheet as CSV");
  }
  Coo entries = read_shape(bytes, shape);
  read_positions(bytes, entries);
  entries.values = archive.numbers<double>("data", rules.exact_integers);
  check_entries(bytes, entries, weights, rules);
  ParsedEntries parsed{.ids = VertexIds::range(entries.rows, 0), .listed = entries.values.size()};
  parsed.integers = archive.holds_integers("data");
  parsed.entries = std::move(entries);
  return parsed;
}

}  // namespace yoke::io::detail
