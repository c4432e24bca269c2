#include "partition_file.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include <fmt/format.h>

#include <yoke/io/text/table_head.hpp>

#include "../common/report.hpp"

namespace yoke::cli {
namespace {

using io::detail::Rows;
using io::detail::shown;
using io::detail::Text;

constexpr int no_part = -1;

int part_in(const Rows& rows, std::size_t column, int parts) {
  const std::uint64_t part = rows.whole_number(column, "part");
  if (part < static_cast<std::uint64_t>(parts)) return static_cast<int>(part);
  rows.fail(
      fmt::format("there is no part {}: this run has {}, numbered from 0; --parts, --device "
                  "or mpirun says how many",
                  part, counted(parts, "part")));
}

void read_list(const Text& text, Rows rows, int parts, std::span<int> owners) {
  const std::string expected = "the graph has " + counted(owners.size(), "vertex", "vertices");
  std::size_t listed = 0;
  while (rows.next()) {
    rows.refuse_more_than(1, "part");
    if (listed == owners.size()) rows.fail("there are too many lines: " + expected);
    owners[listed++] = part_in(rows, 0, parts);
  }
  if (listed < owners.size()) {
    text.fail_at_end(
        fmt::format("the file ends after {}, but {}", counted(listed, "line"), expected));
  }
}

void read_table(const Text& text, Rows rows, const io::VertexIds& ids, int parts,
                std::span<int> owners) {
  while (rows.next()) {
    rows.refuse_more_than(2, "id part");
    const std::string id = rows.required(0, "id").text();
    const auto vertex = ids.find(id);
    if (!vertex) rows.fail("the graph has no vertex " + shown(id));
    if (owners[*vertex] != no_part) rows.fail("vertex " + shown(id) + " has a part already");
    owners[*vertex] = part_in(rows, 1, parts);
  }
  const auto missing = static_cast<Index>(std::ranges::find(owners, no_part) - owners.begin());
  if (missing < owners.size()) {
    text.fail_at_end("vertex " + shown(ids.text(missing)) + " has no part; list every vertex");
  }
}

}  // namespace

Buffer<int> read_partition(const std::filesystem::path& path, const io::VertexIds& ids, int parts,
                           const Device& host) {
  const Text text({path, host});
  io::detail::TableHead head(text);
  const bool has_ids = !head.rows().empty() && head.rows()[0].filled_fields() > 1;
  const bool has_header = !head.rows().empty() && !head.rows()[0].has_number() &&
                          !(has_ids && ids.find(head.rows()[0][0]));
  if (has_header) head.drop(1);
  if (has_ids) head.learn_marked_rows(0, 2);

  Buffer<int> owners(host, ids.size(), no_part);
  const Rows rows(text, head.body(), head.dialect());
  if (has_ids) {
    read_table(text, rows, ids, parts, owners.span());
  } else {
    read_list(text, rows, parts, owners.span());
  }
  return owners;
}

}  // namespace yoke::cli
