#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <metis.h>

#include <yoke/core/detail/child_process.hpp>
#include <yoke/core/detail/row_sharing.hpp>
#include <yoke/core/error.hpp>
#include <yoke/graph/partition/owners.hpp>
#include <yoke/graph/partition/runs.hpp>

namespace yoke::graph::detail {
namespace {

/// METIS prints a complaint if it comes to bisect no vertices. It does not when each part's share
/// is at least so many of the heaviest.
constexpr int fewest_per_part = 2;

/// What METIS takes: every edge both ways, without loops.
struct MetisGraph {
  Buffer<idx_t> offsets;
  Buffer<idx_t> neighbours;
  Buffer<idx_t> loads;
};

void require_fit(const Summary& graph) {
  constexpr Offset most = std::numeric_limits<idx_t>::max();
  const Offset size = graph.vertices + graph.arcs * (graph.directed ? 2 : 1);
  if (size <= most) return;
  throw InputError(
      fmt::format("METIS can number {} vertices and ends of edges, and this graph has {}; use the "
                  "block or the random partitioner",
                  most, size));
}

/// The whole pattern in the first part, and no rows in the others.
Csr<double> gather_pattern(const RowBlock<double>& block, Communicator& link) {
  const Device host = link.device().host();
  const auto& [starts, rows] = block;
  std::vector<Index> all_in_first(starts.size(), rows.cols);
  all_in_first.front() = 0;
  RowBlock<double> pattern{
      starts, {rows.rows, rows.cols, rows.offsets.copy_to(host), rows.columns.copy_to(host), {}}};
  return yoke::detail::redivide(std::move(pattern), all_in_first, link).rows;
}

/// Lightens the heaviest vertices until `fewest_per_part` of any fit in a share.
void cap_loads(std::span<idx_t> loads, int parts) {
  while (true) {
    const idx_t cap = std::reduce(loads.begin(), loads.end()) / (fewest_per_part * parts);
    if (std::ranges::max(loads) <= cap) return;
    for (idx_t& load : loads) load = std::min(load, cap);
  }
}

MetisGraph symmetrise(Csr<double> pattern, bool directed, const Device& host) {
  const Vertex vertices = pattern.rows;
  Part whole;
  if (directed) whole.in = lists_of(transpose(pattern));
  whole.out = lists_of(std::move(pattern));
  const auto [out, in] = whole.edges();

  MetisGraph graph{Buffer<idx_t>(host, std::size_t{vertices} + 1, 0),
                   Buffer<idx_t>(host, out.arcs * (directed ? 2 : 1)),
                   Buffer<idx_t>(host, vertices)};
  idx_t* next = graph.neighbours.data();
  for (Vertex v = 0; v < vertices; ++v) {
    idx_t* const end = std::set_union(out.begin(v), out.end(v), in.begin(v), in.end(v), next);
    next = std::remove(next, end, static_cast<idx_t>(v));
    graph.offsets.data()[v + 1] = static_cast<idx_t>(next - graph.neighbours.data());
    graph.loads.data()[v] = static_cast<idx_t>(1 + out.degree(v));
  }
  return graph;
}

/// METIS runs in a child process. It takes over SIGTERM and SIGABRT for the length of a call,
/// cannot be cancelled, and has one random state for the whole process.
void run_metis(MetisGraph graph, idx_t parts, std::span<Owner> owners,
               const ProgressCallback& progress) {
  cap_loads(graph.loads.span(), parts);
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_SEED] = 1;
  auto vertices = static_cast<idx_t>(owners.size());
  idx_t constraints = 1;
  idx_t cut = 0;
  Buffer<idx_t> chosen(graph.loads.device(), owners.size());

  const auto partition = [&] {
    const int status = METIS_PartGraphKway(
        &vertices, &constraints, graph.offsets.data(), graph.neighbours.data(), graph.loads.data(),
        nullptr, nullptr, &parts, nullptr, nullptr, options.data(), &cut, chosen.data());
    std::ranges::transform(chosen.span(), owners.begin(),
                           [](idx_t part) { return static_cast<Owner>(part); });
    return status;
  };
  const std::optional<int> status = yoke::detail::call_in_child_process(
      partition, std::as_writable_bytes(owners),
      [&] { yoke::detail::report(progress, {"partitions", 0, 1}); });
  if (status != METIS_OK || std::ranges::max(owners) >= parts) {
    throw Error(fmt::format("METIS {}; use the block or the random partitioner",
                            status == METIS_ERROR_MEMORY ? "ran out of memory" : "failed"));
  }
}

}  // namespace

Owners metis_owners(const RowBlock<double>& block, const Summary& graph,
                    const ProgressCallback& progress, Communicator& link) {
  const Device host = link.device().host();
  const int parts = link.size();
  // There is little to choose in these, and METIS takes them badly.
  if (graph.arcs == graph.loops || std::cmp_less(graph.vertices, fewest_per_part * parts)) {
    return Owners(block.starts);
  }
  require_fit(graph);
  Csr<double> pattern = gather_pattern(block, link);
  Buffer<Owner> all(host, link.rank() == 0 ? graph.vertices : 0);
  std::vector<Offset> starts(block.starts.size());
  if (link.rank() == 0) {
    MetisGraph symmetric = symmetrise(std::move(pattern), graph.directed, host);
    run_metis(std::move(symmetric), parts, all.span(), progress);
    std::ranges::copy(block.starts, starts.begin());
  }
  return {block.starts, all_to_all_runs(all.data(), starts, link).elements, link};
}

}  // namespace yoke::graph::detail
