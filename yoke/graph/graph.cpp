#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/core/error.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/halo/sides.hpp>
#include <yoke/graph/partition/blocks.hpp>
#include <yoke/graph/partition/owners.hpp>
#include <yoke/graph/partition/split.hpp>
#include <yoke/graph/storage/storage.hpp>
#include <yoke/graph/storage/summary.hpp>

namespace yoke::graph {
namespace detail {
namespace {

Group group_for(const Group& group, const GraphOptions& options) {
  if (options.parts < 1 || options.parts > Group::max_local_parts) {
    throw InputError(
        fmt::format("a graph has 1 to {} parts, not {}", Group::max_local_parts, options.parts));
  }
  if (const auto* owner_of = std::get_if<OwnerOf>(&options.partitioner); owner_of && !*owner_of) {
    throw InputError("a graph's partitioner is an empty function");
  }
  if (options.parts == 1 || options.parts == group.size()) return group;
  if (group.size() > 1 || group.devices().front().is_cuda()) {
    throw InputError(
        "`parts` splits a graph only on the CPU of one process; otherwise leave it at 1, and give "
        "a Group with a device for each part");
  }
  return Group::of_parts(group.devices().front(), options.parts);
}

void move_to(Part& part, const Device& device) {
  part.out.matrix = std::move(part.out.matrix).move_to(device);
  if (part.in) part.in->matrix = std::move(part.in->matrix).move_to(device);
  if (HaloMap& halo = part.halo; device.is_cuda() && !halo.ghost_starts.empty()) {
    halo.host_ids = std::move(halo.ids);
    halo.ids = halo.host_ids.copy_to(device);
    halo.shared = std::move(halo.shared).move_to(device);
  }
  device.synchronize();
}

/// The caller may free what it has lent a GPU.
template <class T>
void own_on(const Device& device, Buffer<T>& array) {
  const bool is_lent = array.is_borrowed() && device.is_cuda();
  array = is_lent ? array.copy_to(device) : std::move(array).move_to(device);
}

/// On the host, if a GPU has room for the result but not to make it.
Csr<double> incoming_arcs(const Csr<double>& arcs) {
  const Device& device = arcs.offsets.device();
  const std::size_t result = arcs.offsets.size() * sizeof(Offset) +
                             arcs.entries() * sizeof(Vertex) + arcs.values.size() * sizeof(double);
  const std::size_t working = arcs.entries() * sizeof(Vertex) + result / 4;
  if (!device.is_cuda() || result + working <= device.memory().available()) return transpose(arcs);
  device.memory().require(result);
  const Device host = device.host();
  return transpose({arcs.rows, arcs.cols, arcs.offsets.copy_to(host), arcs.columns.copy_to(host),
                    arcs.values.copy_to(host)});
}

Storage in_one_part(Csr<double> arcs, const Group& group, const GraphOptions& options) {
  const Device& device = group.devices().front();
  // There is nothing to choose, but a partition that was meant for more parts is a mistake.
  if (const auto* owner_of = std::get_if<OwnerOf>(&options.partitioner)) {
    for (Vertex v = 0; v < arcs.rows; ++v) given_owner(v, *owner_of, 1);
  }
  own_on(device, arcs.offsets);
  own_on(device, arcs.columns);
  own_on(device, arcs.values);
  validate(arcs);
  const RowStatistics all = row_statistics(arcs, 0, options.directed, device.threads());
  Storage storage = unsplit(std::move(arcs), all, group);
  Part& whole = storage.parts.front();
  if (options.directed) whole.in = lists_of(incoming_arcs(whole.out.matrix));
  move_to(whole, device);
  return storage;
}

/// From a block of rows for each part in this process.
Storage in_parts(std::vector<RowBlock<double>> blocks, const Group& group,
                 const GraphOptions& options) {
  Storage storage{group, {}, {}, std::vector<Part>(blocks.size())};
  group.run([&](Communicator& link) {
    const int local = group.local_index(link.rank());
    RowBlock<double> block = std::move(blocks[local]);
    const Summary summary = summarise(link.all_gather(row_statistics(
        block.rows, block.starts[link.rank()], options.directed, link.device().threads())));

    Part& part = storage.parts[local];
    part = split(std::move(block), summary, options, link);
    std::vector<PartSize> sizes = link.all_gather(size_of(part, link.device().host()));
    pair_sides(part.halo, link);
    move_to(part, link.device());
    if (local != 0) return;
    storage.summary = summary;
    storage.sizes = std::move(sizes);
  });
  return storage;
}

Storage from_matrix(Csr<double> arcs, const Group& group, const GraphOptions& options) {
  if (arcs.rows != arcs.cols) {
    throw InputError(
        fmt::format("a graph's matrix must be square, not {} by {}", arcs.rows, arcs.cols));
  }
  if (group.size() == 1) return in_one_part(std::move(arcs), group, options);
  validate(arcs);
  if (arcs.offsets.device().is_cuda()) arcs = std::move(arcs).move_to(group.host());
  std::vector<RowBlock<double>> blocks = local_blocks(arcs, group);
  arcs = {};
  return in_parts(std::move(blocks), group, options);
}

Storage from_block(RowBlock<double> block, const Group& group, const GraphOptions& options) {
  // A lone process has all the rows, however many parts it is to make of them.
  if (!group.has_ranks()) return from_matrix(std::move(block.rows), group, options);
  group.run([&](Communicator& link) { check_block(block, link); });
  std::vector<RowBlock<double>> blocks;
  blocks.push_back(std::move(block));
  return in_parts(std::move(blocks), group, options);
}

}  // namespace

void require_vertex(const Summary& graph, Vertex vertex) {
  if (vertex < graph.vertices) return;
  throw InputError(
      fmt::format("there is no vertex {}: the graph has {}, from 0", vertex, graph.vertices));
}

Vertex Part::find(Vertex vertex) const {
  if (halo.ghost_starts.empty()) return vertex < owned ? vertex : no_vertex;
  if (vertex == no_vertex) return no_vertex;
  const Vertex* const ids = (halo.host_ids.empty() ? halo.ids : halo.host_ids).data();
  // The owned vertices ascend, as do each part's ghosts, and padding comes last in both.
  const Vertex* run = ids;
  for (const Vertex end : halo.ghost_starts) {
    const Vertex* const place = std::lower_bound(run, ids + end, vertex);
    run = ids + end;
    if (place != run && *place == vertex) return static_cast<Vertex>(place - ids);
  }
  return no_vertex;
}

}  // namespace detail

Graph::Graph(Csr<double> arcs, const Group& group, const GraphOptions& options)
    : storage_(std::make_shared<detail::Storage>(
          detail::from_matrix(std::move(arcs), detail::group_for(group, options), options))) {}

Graph::Graph(RowBlock<double> arcs, const Group& ranks, const GraphOptions& options)
    : storage_(std::make_shared<detail::Storage>(
          detail::from_block(std::move(arcs), detail::group_for(ranks, options), options))) {}

Vertex Graph::vertices() const { return storage_->summary.vertices; }
Offset Graph::arcs() const { return storage_->summary.arcs; }
bool Graph::directed() const { return storage_->summary.directed; }
bool Graph::weighted() const { return storage_->summary.weighted; }
int Graph::parts() const { return storage_->group.size(); }
const std::vector<PartSize>& Graph::part_sizes() const { return storage_->sizes; }
const Group& Graph::group() const { return storage_->group; }
const Device& Graph::device() const { return storage_->group.devices().front(); }
Vertex Graph::busiest_vertex() const { return storage_->summary.busiest; }

}  // namespace yoke::graph
