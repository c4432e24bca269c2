#include "task.hpp"

#include <fmt/format.h>

#include <yoke/core/error.hpp>

#include "../common/terminal.hpp"

namespace yoke::cli {
namespace {

graph::Vertex find_source(const Task& task) {
  const std::string file = task.flags.file_name();
  const io::VertexIds& ids = task.ids;
  if (ids.size() == 0) throw InputError(file, "there are no vertices, so none to start from");
  if (!task.flags.source) {
    const graph::Vertex busiest = task.graph.busiest_vertex();
    note(fmt::format("starting from {}, the vertex with the most edges out; --source picks another",
                     ids.text(busiest)));
    return busiest;
  }
  if (const auto vertex = ids.find(*task.flags.source)) return *vertex;
  throw InputError(file, fmt::format("--source '{}' is not a vertex; the first id is '{}' and the "
                                     "last '{}'",
                                     *task.flags.source, ids.text(0), ids.text(ids.size() - 1)));
}

}  // namespace

graph::Vertex Task::source() const {
  const graph::Vertex vertex = find_source(*this);
  report.record("source", ids.text(vertex));
  return vertex;
}

void Task::write(const std::vector<io::Column>& columns) const {
  io::OutputFile* const file = job.output();
  if (file == nullptr) return;
  const Index escaped = io::write_table(*file, ids, columns, job.group().host());
  if (escaped > 0) {
    note(fmt::format("{}: put an apostrophe before {} that a spreadsheet would run as a formula",
                     file->path().string(), counted(escaped, "id")));
  }
}

}  // namespace yoke::cli
