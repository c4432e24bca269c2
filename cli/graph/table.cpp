#include "table.hpp"

#include <algorithm>
#include <list>

#include <fmt/format.h>

#include <yoke/io/table.hpp>

#include "../common/terminal.hpp"

namespace yoke::cli {
namespace {

/// Lists the columns of a table, and owns those that had to be converted.
class TableColumns {
 public:
  TableColumns(const io::VertexIds& ids, Device host) : ids_(ids), host_(std::move(host)) {}

  void add(const GraphStep& step, const graph::Output::Values& each, const std::string& heading) {
    const graph::Column& column = *each.column;
    const auto add_values = [&]<class T>(const Buffer<T>* buffer) {
      std::span<const T> values = buffer->span();
      if (column.per.empty()) return append(heading, column.kind, values);
      for (const graph::Vertex vertex : step.vertices(column.per)) {
        append(heading + ":" + ids_.text(vertex), column.kind, values.first(ids_.size()));
        values = values.subspan(ids_.size());
      }
    };
    std::visit(add_values, each.values);
    if (column.is_matrix) columns_.back().width = each.width;
  }

  [[nodiscard]] const std::vector<io::Column>& all() const { return columns_; }

 private:
  template <class T>
  void append(const std::string& heading, graph::Column::Kind kind, std::span<const T> values) {
    using Kind = graph::Column::Kind;
    io::Column& column = columns_.emplace_back(io::Column{heading, values});
    if constexpr (std::is_integral_v<T>) {
      if (kind == Kind::distance) column.values = io::Depths{narrowed(values)};
      if (kind == Kind::group || kind == Kind::vertex)
        column.values = io::Vertices{narrowed(values)};
    }
  }

  template <class T>
  std::span<const Index> narrowed(std::span<const T> values) {
    if constexpr (std::is_same_v<T, Index>) {
      return values;
    } else {
      const std::span<Index> narrow = converted_.emplace_back(host_, values.size()).span();
      std::ranges::transform(values, narrow.begin(), [](T v) { return static_cast<Index>(v); });
      return narrow;
    }
  }

  const io::VertexIds& ids_;
  Device host_;
  std::vector<io::Column> columns_;
  std::list<Buffer<Index>> converted_;
};

}  // namespace

void write_results(std::span<const GraphStep> steps, const io::VertexIds& ids, Job& job) {
  io::OutputFile* const file = job.output();
  if (file == nullptr) return;
  const Device host = job.group().host();
  TableColumns columns(ids, host);
  for (const GraphStep& step : steps) {
    for (const graph::Output::Values& each : step.output.columns)
      columns.add(step, each, step.heading(*each.column, steps));
  }
  const bool by_vertex = steps.front().output.columns.front().column->rows.empty();
  const Offset escaped = by_vertex ? io::write_table(*file, ids, columns.all(), host)
                                   : io::write_rows(*file, ids, columns.all(), host);
  if (escaped > 0) {
    note(fmt::format("{}: put an apostrophe before {} that a spreadsheet would run as a formula",
                     file->path().string(), counted(escaped, "id")));
  }
}

}  // namespace yoke::cli
