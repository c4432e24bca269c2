#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/core/hash.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/partition/split.hpp>
#include <yoke/graph/storage.hpp>

namespace yoke::graph {
namespace detail {
namespace {

constexpr int most_parts = 256;

void summarise_arcs(const Lists& lists, int threads, Summary& summary) {
  const Adjacency out = lists.view();
  const bool directed = summary.directed;
  Offset loops = 0;
  Vertex busiest = no_vertex;
  double squares = 0;
  std::uint64_t asymmetry = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 4096) \
    reduction(+ : loops, squares, asymmetry) reduction(min : busiest)
  for (Vertex v = 0; v < summary.vertices; ++v) {
    const double degree = out.degree(v);
    squares += degree * degree;
    loops += out.contains(v, v) ? 1 : 0;
    if (out.degree(v) == out.max_degree) busiest = std::min(busiest, v);
    if (directed) continue;
    for (Offset e = out.offsets[v]; e < out.offsets[v + 1]; ++e) {
      asymmetry += yoke::detail::signed_hash(v, out.neighbours[e], out.weight(e));
    }
  }
  if (asymmetry != 0) {
    throw InputError(
        "an undirected graph must hold every edge in both directions, with one weight");
  }
  summary.loops = loops;
  summary.busiest = busiest;
  summary.branching = std::max(1.0, squares / std::max(1.0, static_cast<double>(out.arcs)));
}

void summarise_weights(std::span<const double> weights, int threads, Summary& summary) {
  constexpr double largest = std::numeric_limits<double>::max();
  const double each = 1 / static_cast<double>(weights.size());
  double low = largest;
  double low_positive = largest;
  double high = -largest;
  double mean = 0;
  bool whole = true;
  bool finite = true;
#pragma omp parallel for num_threads(threads) reduction(min : low, low_positive) \
    reduction(max : high) reduction(+ : mean) reduction(& : whole, finite)
  for (const double weight : weights) {
    low = std::min(low, weight);
    low_positive = std::min(low_positive, weight > 0 ? weight : largest);
    high = std::max(high, weight);
    mean += weight * each;
    finite &= std::abs(weight) <= largest;
    whole &= std::abs(weight) < 0x1p53 &&
             static_cast<double>(static_cast<std::int64_t>(weight)) == weight;
  }
  if (!finite) throw InputError("a graph's weights must be finite");
  summary.weighted = true;
  summary.min_weight = low;
  summary.min_positive_weight = low_positive;
  summary.mean_weight = mean;
  summary.max_weight = high;
  summary.whole_weights = whole;
}

void check_request(const Csr<double>& arcs, const Device& device, const GraphOptions& options) {
  if (arcs.rows != arcs.cols) {
    throw InputError(
        fmt::format("a graph's matrix must be square, not {} by {}", arcs.rows, arcs.cols));
  }
  if (options.parts < 1 || options.parts > most_parts) {
    throw InputError(fmt::format("a graph has 1 to {} parts, not {}", most_parts, options.parts));
  }
  if (options.parts > 1 && device.is_cuda()) {
    throw InputError("a graph can be split into parts only on the CPU");
  }
  validate(arcs);
}

Storage make_storage(Csr<double> arcs, const Device& device, const GraphOptions& options) {
  check_request(arcs, device, options);
  Storage storage{device, {}, {}};
  Summary& summary = storage.summary;
  summary.vertices = arcs.rows;
  summary.arcs = arcs.entries();
  summary.directed = options.directed;
  if (!arcs.values.empty()) summarise_weights(arcs.values.span(), device.threads(), summary);

  Part whole;
  whole.owned = arcs.rows;
  whole.out = lists_of(std::move(arcs));
  summarise_arcs(whole.out, device.threads(), summary);
  if (options.directed) whole.in = lists_of(transpose(whole.out.matrix));

  if (options.parts > 1) {
    storage.parts = split(whole, block_owners(whole, options.parts), options.parts, device);
    return storage;
  }
  whole.out.matrix = std::move(whole.out.matrix).move_to(device);
  if (whole.in) whole.in->matrix = std::move(whole.in->matrix).move_to(device);
  storage.parts.push_back(std::move(whole));
  device.synchronize();
  return storage;
}

}  // namespace

Lists lists_of(Csr<double> matrix) {
  Lists lists{std::move(matrix)};
  const Adjacency view = lists.view();
  for (Vertex v = 0; v < lists.matrix.rows; ++v) {
    lists.max_degree = std::max(lists.max_degree, view.degree(v));
  }
  return lists;
}

void require_vertex(const Summary& graph, Vertex vertex) {
  if (vertex < graph.vertices) return;
  throw InputError(
      fmt::format("there is no vertex {}: the graph has {}, from 0", vertex, graph.vertices));
}

Vertex Part::find(Vertex vertex) const {
  if (ghosts_from.empty()) {
    require_vertex({.vertices = owned}, vertex);
    return vertex;
  }
  for (const auto run : {ids.span().first(owned), ids.span().subspan(owned)}) {
    const auto place = std::ranges::lower_bound(run, vertex);
    if (place != run.end() && *place == vertex) return static_cast<Vertex>(&*place - ids.data());
  }
  return no_vertex;
}

}  // namespace detail

Graph::Graph(Csr<double> arcs, const Device& device, const GraphOptions& options)
    : storage_(std::make_shared<detail::Storage>(
          detail::make_storage(std::move(arcs), device, options))) {}

Vertex Graph::vertices() const { return storage_->summary.vertices; }
Offset Graph::arcs() const { return storage_->summary.arcs; }
bool Graph::directed() const { return storage_->summary.directed; }
bool Graph::weighted() const { return storage_->summary.weighted; }
int Graph::parts() const { return static_cast<int>(storage_->parts.size()); }
const Device& Graph::device() const { return storage_->device; }
Vertex Graph::busiest_vertex() const { return storage_->summary.busiest; }

}  // namespace yoke::graph
