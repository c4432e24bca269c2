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
  TableColumns(const io::DistributedIds& ids, Device host) : ids_(ids), host_(std::move(host)) {}

  void add(const GraphStep& step, const graph::Output::Values& each, const std::string& heading) {
    const graph::Column& column = *each.column;
    const auto add_values = [&]<class T>(const Buffer<T>* buffer) {
      std::span<const T> values = buffer->span();
      if (column.per.empty()) return append(heading, column.kind, values);
      const std::vector<std::string> names = ids_.texts(step.vertices(column.per));
      const std::size_t rows = values.size() / names.size();
      for (const std::string& name : names) {
        append(fmt::format("{}:{}", heading, name), column.kind, values.first(rows));
        values = values.subspan(rows);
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

  const io::DistributedIds& ids_;
  Device host_;
  std::vector<io::Column> columns_;
  std::list<Buffer<Index>> converted_;
};

}  // namespace

void write_results(std::span<const GraphStep> steps, const io::DistributedIds& ids, Job& job) {
  io::OutputFile* const file = job.output();
  if (!job.has_output()) return;
  const Device host = job.group().host();
  TableColumns columns(ids, host);
  for (const GraphStep& step : steps) {
    for (const graph::Output::Values& each : step.output.columns)
      columns.add(step, each, step.heading(*each.column, steps));
  }
  const bool by_vertex = steps.front().output.columns.front().column->rows.empty();
  Offset escaped = 0;
  if (job.group().has_ranks()) {
    escaped = io::write_table(file, ids, steps.front().held.span(), columns.all());
  } else {
    escaped = by_vertex ? io::write_table(*file, ids.own(), columns.all(), host)
                        : io::write_rows(*file, ids.own(), columns.all(), host);
  }
  if (escaped > 0 && file != nullptr) {
    note(fmt::format("{}: put an apostrophe before {} that a spreadsheet would run as a formula",
                     file->path().string(), counted(escaped, "id")));
  }
}

}  // namespace yoke::cli
