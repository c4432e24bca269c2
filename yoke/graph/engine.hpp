#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/graph/combine.hpp>
#include <yoke/graph/edge_array.hpp>
#include <yoke/graph/frontier.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/halo/results.hpp>
#include <yoke/graph/operators.hpp>
#include <yoke/graph/operators/control.hpp>
#include <yoke/graph/operators/session.hpp>
#include <yoke/graph/scalar.hpp>
#include <yoke/graph/shares.hpp>
#include <yoke/graph/vertex_array.hpp>

namespace yoke::graph {

namespace detail {
struct OnCpu;
struct OnCuda;
}  // namespace detail

/// Runs one algorithm on one part of a graph. An algorithm is a template over its engine, so that
/// one text serves every processor; `run` in run.hpp makes the engine that a graph needs.
///
/// If the graph is in parts, each has an engine and all run the same text side by side.
template <class Processor>
class BasicEngine {
 public:
  /// `link` joins the parts of a graph that has several.
  BasicEngine(const Graph& graph, const RunOptions& options,
              yoke::detail::Communicator* link = nullptr)
      : session_(graph, options, link) {}

  [[nodiscard]] const Graph& graph() const { return session_.graph; }
  [[nodiscard]] const Device& device() const { return session_.device; }
  [[nodiscard]] Edges edges() const { return part().edges(); }
  /// The graph's arcs, for an advance that replaces its frontier. In parts, it may then visit the
  /// arcs of a hub at its ghosts, so at a source it may read only ids and `min` and `max` arrays.
  /// It must not use an edge's index, nor write at a target that it does not accept.
  [[nodiscard]] Edges replicated_edges() { return session_.replicated_edges(); }
  [[nodiscard]] VertexIds ids() const { return {part().halo.ids.data()}; }

  /// Functions see vertex numbers below this: the part's own vertices, and then its ghosts.
  [[nodiscard]] Vertex local_vertices() const { return part().with_ghosts(); }

  [[nodiscard]] AllVertices vertices() const { return AllVertices(edges()); }
  /// For a `compute` that also visits this part's ghosts, and the padding among them, whose id is
  /// no_vertex.
  [[nodiscard]] AllVertices vertices_and_ghosts() const { return AllVertices(edges(), true); }
  [[nodiscard]] Frontier frontier(std::span<const Vertex> members = {}) const {
    for (const Vertex v : members) detail::require_vertex(graph().storage().summary, v);
    return {device(), part(), tuning(), members};
  }
  [[nodiscard]] Frontier frontier_of(Vertex member) const { return frontier({&member, 1}); }
  /// Starts a frontier again with these members. Unlike making a new one, it takes no time for the
  /// rest of the graph, if the last search was small and ran until the frontier was empty.
  void assign(Frontier& frontier, std::span<const Vertex> members) const {
    for (const Vertex v : members) detail::require_vertex(graph().storage().summary, v);
    frontier.assign(members);
  }
  [[nodiscard]] EdgeFrontier edge_frontier() const { return {device(), part(), tuning()}; }
  [[nodiscard]] Levels levels() const { return {device(), part(), tuning()}; }

  /// An array that only a vertex's owner writes: in a compute, a filter or a gather's `finish`.
  template <class T>
  [[nodiscard]] VertexArray<T> vertex_array(const T& initial, Ghosts ghosts = Ghosts::stale) {
    Buffer<T> values(device(), part().with_ghosts(), initial);
    return share(std::move(values), initial, {.mirrored = ghosts == Ghosts::mirrored});
  }

  /// An array that advances write at their targets. After each step, what was written at ghosts is
  /// combined into their owners by Rule. Only `min` and `max` arrays can be mirrored as well.
  template <class T, class Rule>
  [[nodiscard]] VertexArray<T> vertex_array(const T& initial, Rule /*rule*/,
                                            Ghosts ghosts = Ghosts::stale) {
    constexpr bool restarts =
        !std::is_same_v<Rule, combine::Min> && !std::is_same_v<Rule, combine::Max>;
    Buffer<T> values(device(), part().with_ghosts(), initial);
    if constexpr (restarts) {
      if (ghosts == Ghosts::mirrored) throw InputError("only min and max arrays can be mirrored");
      const T nothing = Rule::template identity<T>();
      device().backend().fill(values.data() + part().owned, values.size() - part().owned,
                              std::as_bytes(std::span(&nothing, 1)));
    }
    return share(std::move(values), initial,
                 {.merge = merge<T, Rule>,
                  .can_race = detail::GhostContributions::can_race<T>,
                  .mirrored = ghosts == Ghosts::mirrored,
                  .restarts = restarts});
  }

  /// An array to read, from one value for each of the graph's vertices, in host memory.
  template <class T>
  [[nodiscard]] VertexArray<T> vertex_array_of(std::span<const T> values) {
    if (values.size() != graph().vertices()) throw InputError("expected one value for each vertex");
    if (!session_.exchange) return {part(), Buffer<T>(device(), values), nullptr};
    const detail::HaloMap& halo = part().halo;
    const Vertex* const id = (device().is_cuda() ? halo.host_ids : halo.ids).data();
    Buffer<T> local(device().host(), part().with_ghosts());
    for (Vertex v = 0; v < local.size(); ++v)
      local.data()[v] = values[id[v] == no_vertex ? 0 : id[v]];
    return {part(), std::move(local).move_to(device()), nullptr};
  }

  /// An array to read at the part's own vertices, from what `result` gave.
  template <class T>
  [[nodiscard]] VertexArray<T> vertex_array_of(const Buffer<T>& result) {
    if (!session_.exchange) return {part(), result.copy_to(device()), nullptr};
    Buffer<T> local(device(), part().with_ghosts());
    if (mover().is_whole(result.size())) {
      mover().scatter(result.data(), sizeof(T), local.data());
    } else if (part().owned > 0) {
      mover().require_own_share(result.device(), result.size());
      device().backend().copy(local.data(), result.data(), result.size() * sizeof(T));
    }
    return {part(), std::move(local), nullptr};
  }

  /// The same from a result that stayed on this graph's parts.
  template <class T>
  [[nodiscard]] VertexArray<T> vertex_array_of(const Shares<T>& shares) {
    if (&shares.graph().storage() != &graph().storage()) {
      throw InputError("these shares are on the parts of another graph; gather them first");
    }
    return vertex_array_of(shares.values(local_part()));
  }

  /// A value for each of this part's arcs, in the order of `edges().out`.
  template <class T>
  [[nodiscard]] EdgeArray<T> edge_array(const T& initial) const {
    return edge_array(initial, edges().out);
  }

  /// The same for other lists, such as `edges().in`, whose arcs a gather numbers.
  template <class T>
  [[nodiscard]] EdgeArray<T> edge_array(const T& initial, const Adjacency& lists) const {
    return EdgeArray<T>(Buffer<T>(device(), lists.arcs, initial));
  }

  template <class T, class Rule>
  [[nodiscard]] Scalar<T, Rule> scalar(const T& initial, Rule /*rule*/) const {
    return {device(), initial};
  }

  /// An array's values for the whole graph, on its device. Of several parts, the first gets them;
  /// but with RunOptions::on_parts, each gets those of its own vertices.
  template <class T>
  [[nodiscard]] Buffer<T> result(VertexArray<T> array) {
    Buffer<T> values = std::move(array).release();
    if (!session_.exchange) return values;
    if (!keeps_shares()) return assemble(values);
    values.resize(part().owned);
    device().synchronize();  // The caller may read them from another part's thread.
    return values;
  }

  /// What `result` gave, for the whole graph and in host memory, even if it stayed on the parts.
  /// Only the first part gets any values.
  template <class T>
  [[nodiscard]] std::vector<T> gathered(const Buffer<T>& result) {
    return keeps_shares() ? assemble(result).to_vector() : result.to_vector();
  }

  /// Gives the vertex for each place in what `result` returns.
  [[nodiscard]] VertexIds result_ids() const { return keeps_shares() ? ids() : VertexIds{nullptr}; }

  /// The place of one of the graph's vertices in what `result` returns in this part, or no_vertex.
  [[nodiscard]] Vertex place_in_result(Vertex vertex) const {
    if (!keeps_shares()) return link() == nullptr || link()->rank() == 0 ? vertex : no_vertex;
    const Vertex v = part().find(vertex);
    return v < part().owned ? v : no_vertex;
  }

  /// An array's values, on the graph's device. It needs the graph in one part.
  template <class T>
  [[nodiscard]] Buffer<T> result(EdgeArray<T> array) const {
    require_one_part("an algorithm with a result for each arc");
    return std::move(array).release();
  }

  /// Every part's list, one after another, in host memory.
  template <class T>
  [[nodiscard]] std::vector<T> from_all_parts(const std::vector<T>& ours) {
    return session_.exchange ? session_.exchange->join(ours) : ours;
  }

  /// Performs the steps in order, round and round, until an `until` or `until_empty` among them
  /// ends the loop. Returns the Step index at which it did.
  template <class... Steps>
  std::uint32_t loop(const Steps&... steps) {
    return Processor::loop(session_, steps...);
  }

  /// Performs the steps once, in order.
  template <class... Steps>
  void run(const Steps&... steps) {
    loop(steps..., detail::Stop{});
  }

  /// Calls `body(Offset)` for each number below `count`, in parallel, after all earlier steps. Each
  /// is as much work as about `cost` arcs. It is not a step, so parts exchange nothing after it.
  template <class Body>
  void for_each(Offset count, Body body, [[maybe_unused]] Offset cost = 1) const {
    if (session_.exchange) session_.exchange->note_writes_aside();
    if constexpr (std::is_same_v<Processor, detail::OnCpu>) {
      const yoke::detail::Blocks blocks{count, std::max(count / 4096, 4096 / (cost + 1)) + 1};
      yoke::detail::for_each_task(device(), blocks.count(), [&](std::size_t block) {
        const Body local = body;  // The compiler can keep a copy's members in registers.
        for (Offset i = blocks.begin(block), end = blocks.end(block); i < end; ++i) local(i);
      });
    } else {
      Processor::for_each(device(), count, body);
    }
  }

  /// Advances a frontier with `visit` until it is empty.
  template <class Visit>
  void until_empty(const Frontier& frontier, Visit visit) {
    loop(advance(frontier, visit), yoke::graph::until_empty(frontier));
  }

  /// How many vertices a frontier holds, its far pile aside.
  [[nodiscard]] Offset size(const Frontier& frontier) {
    return session_.over_parts(frontier.ref().owner->state.counts.vertices);
  }
  [[nodiscard]] Offset size(const VertexList& list) {
    return session_.over_parts(list.ref().counts.vertices);
  }
  [[nodiscard]] Offset size(const EdgeFrontier& frontier) {
    return session_.over_parts(frontier.ref().owner->state.size);
  }

  /// Whether searches are likely to have many small levels, as on a road map, so that a `drain` is
  /// quicker than going level by level.
  [[nodiscard]] bool spreads_slowly() const { return session_.spreads_slowly(); }

  /// Tells the caller how far the algorithm has come. Without it, loops report their rounds.
  void report(const Progress& progress) { session_.report(progress); }

  /// Throws InputError if the graph is in parts, for an algorithm that reads or writes vertices
  /// beyond the two ends of an edge.
  void require_one_part(std::string_view algorithm) const { session_.require_one_part(algorithm); }

  /// Not part of the public interface. Null if the graph is in one part.
  [[nodiscard]] yoke::detail::Communicator* link() const {
    return session_.exchange ? &session_.exchange->link() : nullptr;
  }

  /// Which of this process's parts the engine runs, from 0.
  [[nodiscard]] int local_part() const {
    return link() != nullptr ? graph().group().local_index(link()->rank()) : 0;
  }

 private:
  [[nodiscard]] bool keeps_shares() const {
    return session_.exchange && session_.options.on_parts != nullptr;
  }

  template <class T>
  [[nodiscard]] Buffer<T> assemble(const Buffer<T>& owned) const {
    Buffer<T> whole(device(), link()->rank() == 0 ? graph().vertices() : 0);
    mover().assemble(owned.data(), sizeof(T), whole.data());
    return whole;
  }

  [[nodiscard]] detail::ResultMover mover() const {
    return {part(), graph().part_sizes(), *link()};
  }
  [[nodiscard]] const detail::Part& part() const { return *session_.part; }
  [[nodiscard]] const Tuning& tuning() const { return session_.options.tuning; }

  template <class T, class Rule>
  static void merge(const Device& device, const detail::GhostContributions& contributions) {
    Processor::for_each(device, contributions.count,
                        detail::MergeContributions<T, Rule>{contributions});
  }

  template <class T>
  VertexArray<T> share(Buffer<T> values, const T& initial, detail::SharedArray how) {
    std::shared_ptr<detail::SharedArray> shared;
    if (session_.exchange) {
      how.data = reinterpret_cast<std::byte*>(values.data());
      how.width = sizeof(T);
      shared = std::make_shared<detail::SharedArray>(std::move(how));
      session_.exchange->share(shared, std::as_bytes(std::span(&initial, 1)));
    }
    return {part(), std::move(values), std::move(shared)};
  }

  detail::RunContext session_;
};

using CpuEngine = BasicEngine<detail::OnCpu>;
using CudaEngine = BasicEngine<detail::OnCuda>;

}  // namespace yoke::graph
