#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/streams/compression.hpp>
#include <yoke/io/strings/words.hpp>
#include <yoke/io/text/write_blocks.hpp>
#include <yoke/io/triples.hpp>

namespace yoke::io {
namespace {

/// The names must be distinct.
VertexIds in_order(std::vector<std::string> names, const Device& host) {
  const bool are_integers = std::ranges::all_of(names, detail::is_plain_integer);
  const auto precedes = [&](const std::string& x, const std::string& y) {
    return are_integers ? detail::is_smaller_integer(x, y) : x < y;
  };
  if (!std::ranges::is_sorted(names, precedes)) std::ranges::sort(names, precedes);
  Buffer<Offset> starts(host, names.size() + 1, 0);
  for (std::size_t i = 0; i < names.size(); ++i)
    starts.data()[i + 1] = starts.data()[i] + names[i].size();
  Buffer<char> characters(host, starts.span().back());
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::ranges::copy(names[i], characters.data() + starts.data()[i]);
  }
  return VertexIds::listed(std::move(characters), std::move(starts),
                           are_integers ? VertexIds::Order::numeric : VertexIds::Order::bytewise);
}

VertexIds united(const VertexIds& one, const VertexIds& other, const Device& host) {
  std::vector<std::string> names;
  names.reserve(one.size());
  for (Index i = 0; i < one.size(); ++i) names.push_back(one.text(i));
  for (Index i = 0; i < other.size(); ++i) {
    if (std::string name = other.text(i); !one.find(name)) names.push_back(std::move(name));
  }
  return in_order(std::move(names), host);
}

void append_name(std::string& out, const VertexIds& names, Index i, char separator) {
  if (names.are_integers()) {
    names.append_to(out, i);
  } else if (std::string name = names.text(i); detail::means_missing(name)) {
    out += '"' + name + '"';
  } else {
    detail::append_text(out, std::move(name), separator);
  }
  out += separator;
}

char separator_for(const OutputFile& file) {
  return detail::extension_of(file.path()) == ".csv" ? ',' : '\t';
}

}  // namespace

bool is_named_as_triples(const std::filesystem::path& path) {
  return detail::is_one_of(detail::extension_of(path), {".csv", ".tsv", ".tab", ".abc"});
}

bool is_named_as_matrix(const std::filesystem::path& path) {
  return detail::is_one_of(detail::extension_of(path), {".mtx", ".mm", ".npz"});
}

Triples::Triples(const std::filesystem::path& path, const Device& host, ReadGraphOptions options,
                 MatrixValues values)
    : host_(host) {
  options.format = GraphFormat::edge_list;
  options.directed = options.bipartite = options.triples = true;
  options.repeats = Repeats::sum;
  options.weights = values == MatrixValues::ignored ? Weights::ignore : Weights::amounts;
  file_ = read_graph(path, host, options);

  const VertexIds& ids = file_.ids;
  while (left_size_ < ids.size() && ids.text(left_size_).starts_with(VertexIds::left_prefix)) {
    ++left_size_;
  }
  const auto names = [&](Index begin, Index end) {
    std::vector<std::string> all;
    for (Index vertex = begin; vertex < end; ++vertex) all.push_back(name_of(vertex));
    return in_order(std::move(all), host);
  };
  rows_ = names(0, left_size_);
  cols_ = names(left_size_, ids.size());

  const std::span<const double> numbers = std::as_const(file_.arcs.values).span();
  integers_ = values == MatrixValues::declared && !numbers.empty() &&
              std::ranges::all_of(numbers, [](double value) { return std::trunc(value) == value; });
  if (integers_ && std::ranges::any_of(numbers, [](double x) { return std::abs(x) >= 0x1p53; })) {
    throw InputError(path.string(),
                     "its values are whole numbers, and one reaches 2^53, where a double may round "
                     "it; give --real to accept that");
  }
}

std::string Triples::name_of(Index vertex) const {
  return file_.ids.text(vertex).substr(
      (vertex < left_size_ ? VertexIds::left_prefix : VertexIds::right_prefix).size());
}

Csr<double> Triples::matrix(const VertexIds& rows, const VertexIds& cols) const {
  constexpr Index absent = ~Index{0};
  Buffer<Index> numbers(host_, file_.ids.size());
  Index* const number = numbers.data();
  detail::for_each_index(host_, numbers.size(), [&](std::size_t vertex) {
    const std::string name = name_of(static_cast<Index>(vertex));
    number[vertex] = (vertex < left_size_ ? rows : cols).find(name).value_or(absent);
  });
  const Csr<double>& arcs = file_.arcs;
  Coo entries{rows.size(),
              cols.size(),
              {host_, arcs.entries()},
              {host_, arcs.entries()},
              {host_, arcs.values.size()}};
  Offset count = 0;
  for (Index row = 0; row < left_size_; ++row) {
    for (Offset e = arcs.offsets.data()[row]; e < arcs.offsets.data()[row + 1]; ++e) {
      const Index column = number[arcs.columns.data()[e]];
      if (number[row] == absent || column == absent) continue;
      if (!arcs.values.empty()) entries.values.data()[count] = arcs.values.data()[e];
      entries.row_of.data()[count] = number[row];
      entries.column_of.data()[count++] = column;
    }
  }
  entries.row_of.resize(count);
  entries.column_of.resize(count);
  if (!arcs.values.empty()) entries.values.resize(count);
  Csr<double> result = compress(std::move(entries), host_);
  result.integers = integers_;
  return result;
}

ProductNames names_of_product(const Triples& a, const Triples& b, const Device& host,
                              const ProductNamesOptions& options) {
  const VertexIds& rows = options.transpose_a ? a.cols() : a.rows();
  const VertexIds& inner_of_a = options.transpose_a ? a.rows() : a.cols();
  const VertexIds& inner_of_b = options.transpose_b ? b.cols() : b.rows();
  const VertexIds& cols = options.transpose_b ? b.rows() : b.cols();
  const bool is_square = options.square || (&a == &b && options.transpose_a == options.transpose_b);
  const VertexIds none;
  ProductNames names{united(rows, is_square ? cols : none, host),
                     united(inner_of_a, inner_of_b, host),
                     united(is_square ? rows : none, cols, host)};
  if (inner_of_a.size() > 0 && inner_of_b.size() > 0 &&
      names.inner.size() == std::size_t{inner_of_a.size()} + inner_of_b.size()) {
    throw InputError(fmt::format(
        "no column of A, such as '{}', has the name of a row of B, such as '{}', so the product "
        "would be empty; --transpose-a or --transpose-b matches their other sides",
        inner_of_a.text(0), inner_of_b.text(0)));
  }
  return names;
}

TriplesWriter::TriplesWriter(OutputFile& file, const ProductNames& names, const Device& host)
    : file_(&file), names_(&names), host_(host.host()) {
  require_written_format(file.path(), OutputFormat::table);
  detail::write_blocks(file, fmt::format("row{0}column{0}value\n", separator_for(file)), 0, host_,
                       {});
}

template <class Value>
void TriplesWriter::append(const Csr<Value>& rows) {
  const char separator = separator_for(*file_);
  const std::span<const Offset> ends = rows.offsets.span().subspan(1);
  const detail::Blocks blocks{rows.entries(), 1 << 14};
  detail::write_blocks(*file_, "", blocks.count(), host_, [&](std::size_t block, std::string& out) {
    auto row =
        static_cast<Index>(std::ranges::upper_bound(ends, blocks.begin(block)) - ends.begin());
    for (Offset e = blocks.begin(block); e < blocks.end(block); ++e) {
      while (ends[row] <= e) ++row;
      append_name(out, names_->rows, next_row_ + row, separator);
      append_name(out, names_->cols, rows.columns.data()[e], separator);
      detail::append_number(out, double{rows.values.data()[e]});
      out += '\n';
    }
  });
  next_row_ += rows.rows;
}

template void TriplesWriter::append(const Csr<double>&);
template void TriplesWriter::append(const Csr<float>&);

}  // namespace yoke::io
