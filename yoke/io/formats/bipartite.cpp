#include <algorithm>
#include <numeric>
#include <string>

#include <fmt/format.h>

#include <yoke/io/formats/bipartite.hpp>

namespace yoke::io::detail {
namespace {

/// The vertices that are among any part's `ends`, in order.
Buffer<Index> vertices_among(std::span<const Index> ends, Index vertices,
                             const ReaderGroup& readers) {
  const std::size_t bytes = (std::size_t{vertices} + 7) / 8;
  std::string bitmap(bytes, '\0');
  for (const Index vertex : ends)
    bitmap[vertex / 8] = static_cast<char>(bitmap[vertex / 8] | 1 << vertex % 8);
  const auto all = readers->all_gather_v<std::string>(bitmap);
  for (std::size_t i = 0; i < all.size(); ++i)
    bitmap[i % bytes] = static_cast<char>(bitmap[i % bytes] | all[i]);

  Buffer<Index> found(readers.host(), vertices);
  std::size_t count = 0;
  for (Index vertex = 0; vertex < vertices; ++vertex) {
    if ((bitmap[vertex / 8] >> vertex % 8 & 1) != 0) found.data()[count++] = vertex;
  }
  found.resize(count);
  return found;
}

void renumber_side(std::span<Index> ends, std::span<const Index> side, std::size_t first,
                   const Device& host) {
  Buffer<Index> renamed(host, side.empty() ? 0 : std::size_t{side.back()} + 1);
  for_each_index(host, side.size(),
                 [&](std::size_t i) { renamed.data()[side[i]] = static_cast<Index>(first + i); });
  for_each_index(host, ends.size(), [&](std::size_t i) { ends[i] = renamed.data()[ends[i]]; });
}

}  // namespace

void separate_sides(ParsedEntries& parsed, const ReaderGroup& readers) {
  Coo& entries = parsed.entries;
  const Buffer<Index> left = vertices_among(entries.row_of.span(), parsed.ids.size(), readers);
  const Buffer<Index> right = vertices_among(entries.column_of.span(), parsed.ids.size(), readers);
  if (left.size() + right.size() > max_dimension) {
    throw InputError(fmt::format("the graph has more than {} vertices", max_dimension));
  }
  renumber_side(entries.row_of.span(), left.span(), 0, readers.host());
  renumber_side(entries.column_of.span(), right.span(), left.size(), readers.host());
  parsed.ids = parsed.ids.on_two_sides(left.span(), right.span(), readers.host());
  entries.rows = entries.cols = parsed.ids.size();
}

void separate_rows_and_columns(const std::string& file, ParsedEntries& parsed, const Device& host) {
  if (parsed.mirroring != Mirroring::directed) {
    throw InputError(file,
                     "declares that it is symmetric, so its rows and its columns are the same "
                     "vertices; leave out --bipartite, or change that word to general");
  }
  Coo& entries = parsed.entries;
  const Offset vertices = Offset{entries.rows} + entries.cols;
  if (vertices > max_dimension) {
    throw InputError(file, fmt::format("has more than {} rows and columns", max_dimension));
  }
  host.memory().require(64 * vertices);
  Buffer<Index> numbers(host, std::max(entries.rows, entries.cols));
  std::iota(numbers.data(), numbers.data() + numbers.size(), 0);
  const std::uint64_t first = entries.rows > 0 && parsed.ids.text(0) == "0" ? 0 : 1;
  parsed.ids = VertexIds::range(static_cast<Index>(numbers.size()), first)
                   .on_two_sides(numbers.span().first(entries.rows),
                                 numbers.span().first(entries.cols), host);
  for_each_index(host, entries.column_of.size(),
                 [&](std::size_t i) { entries.column_of.data()[i] += entries.rows; });
  entries.rows = entries.cols = parsed.ids.size();
}

}  // namespace yoke::io::detail
