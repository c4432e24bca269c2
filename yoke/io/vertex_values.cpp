#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include <fmt/format.h>

#include <yoke/io/formats/column_names.hpp>
#include <yoke/io/text/vertex_table.hpp>
#include <yoke/io/text/write_blocks.hpp>
#include <yoke/io/vertex_values.hpp>

namespace yoke::io {
namespace {

using detail::Rows;
using detail::VertexTable;

constexpr int no_part = -1;

int part_in(const Rows& row, std::size_t column, int parts) {
  const std::uint64_t part = row.whole_number(column, "part");
  if (part < static_cast<std::uint64_t>(parts)) return static_cast<int>(part);
  row.fail(
      fmt::format("there is no part {}: this run has {} part{}, numbered from 0; --parts, "
                  "--device or mpirun says how many",
                  part, parts, parts == 1 ? "" : "s"));
}

void read_parts_in_order(const detail::Text& text, const VertexTable& table, int parts,
                         std::span<int> owners) {
  const std::string expected = fmt::format("the graph has {} vertices", owners.size());
  std::size_t listed = 0;
  for (Rows row = table.rows(); row.next();) {
    row.refuse_more_than(table.width(), "part");
    if (listed == owners.size()) row.fail("there are too many lines: " + expected);
    owners[listed++] = part_in(row, table.first_column(), parts);
  }
  if (listed == owners.size()) return;
  text.fail_at_end(fmt::format("the file ends after {} line{}, but {}", listed,
                               listed == 1 ? "" : "s", expected));
}

template <class Item>
void append_item(Buffer<Item>& items, std::size_t& count, const Item& item) {
  if (count == items.size()) items.resize(2 * count + 64);
  items.span()[count++] = item;
}

/// The columns of the two ids. A first row that names such columns, and no vertices, is dropped.
detail::ColumnPair take_pair_header(detail::TableHead& head, const VertexIds& ids) {
  if (head.rows().empty()) return {0, 1};
  const detail::HeadRow& first = head.rows().front();
  if (ids.find(first[0]) && ids.find(first[1])) return {0, 1};
  const bool names_vertices = detail::is_vertex_name(first[0]) && detail::is_vertex_name(first[1]);
  if (!names_vertices && detail::likely_ends(first.fields).size() != 1) return {0, 1};
  const std::vector<detail::ColumnPair> ends = detail::likely_ends(head.take_header().fields);
  return ends.size() == 1 ? ends.front() : detail::ColumnPair{0, 1};
}

}  // namespace

Buffer<double> read_vertex_values(const std::filesystem::path& path, const VertexIds& ids,
                                  const Device& host, bool signed_values) {
  const detail::Text text({path, host});
  const VertexTable table(text, ids, {"value", "weight"});
  const auto column = table.value_column();
  Buffer<double> values(text.host(), ids.size(), 0.0);
  double total = 0;
  for (Rows row = table.rows(); row.next();) {
    const Index vertex = table.vertex_in(row);
    row.refuse_more_than(table.width(), column ? "id value" : "id");
    const double value = column ? row.finite_number(*column, "value") : 1;
    if (value < 0 && !signed_values) row.fail(fmt::format("the value {} is negative", value));
    values.span()[vertex] += value;
    total += std::abs(value);
    if (!std::isfinite(total)) row.fail("the values add up to more than a double can hold");
  }
  if (total == 0 && !signed_values) text.fail_at_end("no vertex has a value above 0");
  return values;
}

Buffer<Index> read_vertex_list(const std::filesystem::path& path, const VertexIds& ids,
                               const Device& host) {
  const detail::Text text({path, host});
  const VertexTable table(text, ids, {"value", "weight"});
  Buffer<Index> vertices(text.host(), 0);
  std::size_t count = 0;
  for (Rows row = table.rows(); row.next();) {
    row.refuse_more_than(table.value_column() ? 1 : table.width(), "id");
    append_item(vertices, count, table.vertex_in(row));
  }
  if (count == 0) text.fail_at_end("the file lists no vertex");
  vertices.resize(count);
  return vertices;
}

Buffer<std::array<Index, 2>> read_vertex_pairs(const std::filesystem::path& path,
                                               const VertexIds& ids, const Device& host) {
  const detail::Text text({path, host});
  detail::TableHead head(text);
  const detail::ColumnPair columns = take_pair_header(head, ids);
  const auto find = [&](std::string_view cell) {
    const auto vertex = ids.find(detail::without_formula_guard(cell, head.dialect().separator));
    return vertex ? vertex : ids.find(cell);
  };
  const auto vertex_in = [&](const Rows& row, std::size_t column) {
    const std::string id = row.required(column, "id").text();
    if (const auto vertex = find(id)) return *vertex;
    row.fail(fmt::format("the graph has no vertex {}", detail::shown(id)));
  };
  const auto starts_with_vertex = [&](std::string_view line) {
    const std::vector<std::string> cells = Rows::split_line(line, head.dialect());
    return cells.size() > 1 && find(cells[0]);
  };

  Buffer<std::array<Index, 2>> pairs(text.host(), 0);
  std::size_t count = 0;
  for (Rows row(text, head.after_dropped(), head.dialect(), starts_with_vertex); row.next();) {
    append_item(pairs, count, {vertex_in(row, columns.first), vertex_in(row, columns.second)});
  }
  if (count == 0) text.fail_at_end("the file lists no pair of vertices");
  pairs.resize(count);
  return pairs;
}

Buffer<int> read_partition(const std::filesystem::path& path, const VertexIds& ids, int parts,
                           const Device& host) {
  const detail::Text text({path, host});
  const VertexTable table(text, ids, {"part", "partition"});
  const auto column = table.value_column();
  Buffer<int> buffer(text.host(), ids.size(), no_part);
  const std::span<int> owners = buffer.span();
  if (!column) {
    read_parts_in_order(text, table, parts, owners);
    return buffer;
  }
  const auto name = [&](Index vertex) { return "vertex " + detail::shown(ids.text(vertex)); };
  for (Rows row = table.rows(); row.next();) {
    row.refuse_more_than(table.width(), "id part");
    const Index vertex = table.vertex_in(row);
    if (owners[vertex] != no_part) row.fail(name(vertex) + " has a part already");
    owners[vertex] = part_in(row, *column, parts);
  }
  const auto missing = static_cast<Index>(std::ranges::find(owners, no_part) - owners.begin());
  if (missing < owners.size()) text.fail_at_end(name(missing) + " has no part; list every vertex");
  return buffer;
}

}  // namespace yoke::io
