#pragma once

#include <span>
#include <utility>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/io/table.hpp>
#include <yoke/io/vertex_ids.hpp>

#include "../common/job.hpp"
#include "flags.hpp"

namespace yoke::cli {

/// A loaded graph, and all else that an algorithm's part of the command works with.
struct Task {
  const GraphFlags& flags;
  Job& job;
  Report& report;
  graph::Graph graph;
  io::VertexIds ids;

  /// Reads the graph as the algorithm needs it, and tells of anything odd about the file.
  static Task load(const GraphFlags& flags, Job& job);

  /// The vertex of --source or, without that flag, the busiest. Throws InputError if there is none.
  [[nodiscard]] graph::Vertex source() const;

  /// Times an algorithm on the graph, with the tuning and a progress bar added to its options.
  template <class Result, class Options>
  [[nodiscard]] Result compute(Result (*algorithm)(const graph::Graph&, const Options&),
                               const Options& options = {}) const {
    return job.compute([&](const ProgressCallback& progress) {
      return algorithm(graph, completed(options, progress));
    });
  }

  /// The same for an algorithm that starts from a vertex.
  template <class Result, class Options>
  [[nodiscard]] Result compute(Result (*algorithm)(const graph::Graph&, graph::Vertex,
                                                   const Options&),
                               graph::Vertex start, const Options& options) const {
    return job.compute([&](const ProgressCallback& progress) {
      return algorithm(graph, start, completed(options, progress));
    });
  }

  /// Under MPI, only the first rank does.
  [[nodiscard]] bool has_results() const { return job.group().is_first(); }

  /// Moves a result to the host, if it is not there, and returns its values.
  template <class T>
  [[nodiscard]] std::span<const T> fetch(Buffer<T>& values) const {
    values = std::move(values).move_to(job.device().host());
    return values.span();
  }

  /// Writes the table, if there is an output file.
  void write(const std::vector<io::Column>& columns) const;

 private:
  template <class Options>
  [[nodiscard]] Options completed(Options options, const ProgressCallback& progress) const {
    options.run = {flags.tuning, progress};
    return options;
  }
};

}  // namespace yoke::cli
