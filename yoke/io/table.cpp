#include <atomic>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/io/table.hpp>
#include <yoke/io/text/table_format.hpp>
#include <yoke/io/text/write_blocks.hpp>

namespace yoke::io {
namespace {

Offset write_cells(OutputFile& file, const VertexIds& ids, const std::vector<Column>& columns,
                   std::size_t rows, bool starts_with_id, const Device& host) {
  const detail::TableFormat format(file.path(), columns, rows, starts_with_id);
  const yoke::detail::Blocks blocks{rows, format.rows_in_block};
  const auto first_id = starts_with_id ? std::optional<Index>(0) : std::nullopt;
  std::atomic<Offset> disarmed = 0;
  const auto format_block = [&](std::size_t block, std::string& out) {
    disarmed +=
        format.append_rows(out, ids, columns, blocks.begin(block), blocks.end(block), first_id);
  };
  detail::write_blocks(file, format.header, blocks.count(), host, format_block);
  file.commit();
  return disarmed;
}

}  // namespace

Index write_table(OutputFile& file, const VertexIds& ids, const std::vector<Column>& columns,
                  const Device& host) {
  return static_cast<Index>(write_cells(file, ids, columns, ids.size(), true, host));
}

Offset write_rows(OutputFile& file, const VertexIds& ids, const std::vector<Column>& columns,
                  const Device& host) {
  return write_cells(file, ids, columns, columns.empty() ? 0 : detail::rows_in(columns[0]), false,
                     host);
}

}  // namespace yoke::io
