#include <array>
#include <cmath>
#include <utility>

#include <yoke/geo/planner/maps.hpp>
#include <yoke/geo/planner/performance_model.hpp>
#include <yoke/geo/planner/tiling.hpp>

namespace yoke::geo::detail {
namespace {

/// To how many nodes each finished tile is sent, and how many each node receives from each column.
class NetworkLoad {
 public:
  NetworkLoad(const TileMap& map, std::size_t nodes)
      : nodes_(nodes), sent_(map.nodes.size()), received_(map.side * nodes), last_row_(nodes, -1) {
    for (std::size_t row = 0; row < map.side; ++row) count_row(map, row);
    for (std::size_t cell = received_.size() - nodes; cell-- > 0;) {
      received_[cell] += received_[cell + nodes];
    }
  }

  [[nodiscard]] int sent(std::size_t row, std::size_t column) const {
    return sent_[tiles_in_triangle(row) + column];
  }
  [[nodiscard]] int received(std::size_t column, std::size_t node) const {
    return received_[column * nodes_ + node];
  }

  /// The most copies that a node holds at once.
  [[nodiscard]] std::vector<int> max_copies() const {
    std::vector<int> held(nodes_);
    std::vector<int> most(nodes_);
    for (std::size_t column = 0; column < received_.size() / nodes_; ++column) {
      for (std::size_t node = 0; node < nodes_; ++node) {
        held[node] += received(column, node);
        if (column >= panels_ahead) held[node] -= received(column - panels_ahead, node);
        most[node] = std::max(most[node], held[node]);
      }
    }
    return most;
  }

 private:
  /// L(i, k) is read by the owners of column i, and of row i to the right of k. So the readers only
  /// grow leftwards, and `received_` need only note, for now, how a column differs from the next.
  void count_row(const TileMap& map, std::size_t row) {
    int readers = 0;
    const auto read_from = [&](std::size_t column, std::uint32_t node) {
      if (std::exchange(last_row_[node], static_cast<int>(row)) == static_cast<int>(row)) return;
      ++readers;
      ++received_[column * nodes_ + node];
    };
    for (std::size_t below = row + 1; below < map.side; ++below) read_from(row, map(below, row));
    for (std::size_t column = row + 1; column-- > 0;) {
      const std::uint32_t owner = map(row, column);
      read_from(column, owner);
      sent_[tiles_in_triangle(row) + column] = readers - 1;
      --received_[column * nodes_ + owner];  // It needs no copy of this one tile.
      if (column > 0) ++received_[(column - 1) * nodes_ + owner];
    }
  }

  std::size_t nodes_;
  std::vector<int> sent_, received_;
  std::vector<int> last_row_;
};

/// Follows an evaluation tile by tile and panel by panel. Each time that it notes is the latest of
/// several that the run cannot beat: by the tasks that depend on each other, by a node's load over
/// its workers, by its messages, and by the limit on copies.
class PerformanceModel {
 public:
  PerformanceModel(const Workload& work, const PredictedMaps& maps, const NetworkLoad& traffic)
      : work_(work),
        generator_(maps.generation),
        owner_(maps.factorisation),
        traffic_(traffic),
        nodes_(work.nodes.size()),
        times_(work.tiles()),
        delivered_{std::vector<double>(work.side), std::vector<double>(work.side)},
        released_(work.side) {
    for (std::size_t i = 0; i < work.side; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        NodeState& node = nodes_[owner_(i, j)];
        node.columns = std::max(node.columns, j + 1);
        node.waiting.add_tile(i, j, work.size_of(i, j));
        node.trailing[i == j ? Kernel::syrk : Kernel::gemm] += work.size_of(i, j);
      }
    }
  }

  double run() {
    along_antidiagonals(work_.side, [&](std::size_t i, std::size_t j) { generate(i, j); });
    // Panels may be sent between those tiles, so the links start afresh, less the time taken.
    for (NodeState& node : nodes_) node.sent = node.given * work_.hop_seconds;
    for (std::size_t column = 0; column < work_.side; ++column) {
      for (std::size_t row = column; row < work_.side; ++row) finish(row, column);
      apply_panel(column);
    }
    return std::max(end_, time_of(work_.side - 1, work_.side - 1));
  }

 private:
  struct NodeState {
    PerKernel waiting;              ///< Tasks on its tiles that are not yet generated.
    PerKernel finished;             ///< Tasks that made its finished tiles.
    PerKernel trailing;             ///< Its tasks for the current panel.
    PerKernel applied;              ///< All its generation, and its tasks for the panels so far.
    double generated = 0;           ///< When the last of its own tiles arrives.
    double sent = 0, received = 0;  ///< When it is through with its messages so far.
    double given = 0;               ///< Tiles that it generates for others.
    std::size_t columns = 0;        ///< The number of panels that it has tasks for.
    double updated = 0;             ///< When it has applied the panels so far.
  };

  double& time_of(std::size_t row, std::size_t column) {
    return times_[column * work_.side - tiles_in_triangle(column) + row];
  }

  void generate(std::size_t row, std::size_t column) {
    const Machine& machine = work_.nodes[generator_(row, column)];
    NodeState& from = nodes_[generator_(row, column)];
    NodeState& to = nodes_[owner_(row, column)];
    // Its workers generate in rounds.
    const double each = machine.quickest[Kernel::generate];
    const double a_round = each * machine.rate[Kernel::generate];
    const double size = work_.size_of(row, column);
    const double tiles = from.applied[Kernel::generate] += size;
    double time = each * (std::ceil((tiles - size / 2) / a_round) - (1 - size));
    if (&from != &to) {
      from.given += 1;
      from.sent = std::max(from.sent, time) + work_.hop_seconds;
      to.received = std::max(to.received, time) + work_.hop_seconds;
      time = std::max(from.sent, to.received);
    }
    time_of(row, column) = time;
    to.generated = std::max(to.generated, time);
    end_ = std::max(end_, time + work_.nodes[owner_(row, column)].seconds(to.waiting));
    to.waiting.add_tile(row, column, -size);
  }

  /// Replaces the time at which a tile is generated with that at which it is finished.
  void finish(std::size_t row, std::size_t column) {
    const std::uint32_t owner = owner_(row, column);
    const Machine& machine = work_.nodes[owner];
    const auto arrival = [&](std::size_t i, std::size_t j) {
      return owner_(i, j) == owner ? time_of(i, j) : delivered_[j % 2][i];
    };
    const Kernel update = row == column ? Kernel::syrk : Kernel::gemm;
    const Kernel last = row == column ? Kernel::potrf : Kernel::trsm;
    const double size = work_.size_of(row, column);
    double time = time_of(row, column);
    if (column > 0) {
      // A tile's updates run one after another, each once its panel is there.
      const double each = size * machine.quickest[update];
      time = std::max(time, time_of(0, 0)) + static_cast<double>(column) * each;
      time = std::max(time, std::max(arrival(row, column - 1), arrival(column, column - 1)) + each);
      if (column > panels_ahead) time = std::max(time, released_[column - 1 - panels_ahead] + each);
    }
    NodeState& node = nodes_[owner];
    if (row > column) time = std::max(time, arrival(column, column));
    nodes_[generator_(row, column)].finished[Kernel::generate] += size;
    node.finished.add_tile(row, column, size);
    node.trailing[update] -= size;
    node.trailing[last] += size;
    time = std::max(time + size * machine.quickest[last], machine.seconds(node.finished));
    if (row > column) {
      time = std::max(time, arrival(column, column) + node.trailing[last] / machine.rate[last]);
    }
    time_of(row, column) = time;
    send(node, row, column);
  }

  /// The readers are served one after another, so on average a tile arrives halfway through.
  void send(NodeState& owner, std::size_t row, std::size_t column) {
    const int readers = traffic_.sent(row, column);
    if (readers == 0) return;
    const double start = std::max(owner.sent, time_of(row, column));
    owner.sent = start + readers * work_.hop_seconds;
    delivered_[column % 2][row] = (start + work_.hop_seconds + owner.sent) / 2;
    released_[column] = std::max(released_[column], owner.sent);
  }

  void apply_panel(std::size_t column) {
    const double gate = column >= panels_ahead ? released_[column - panels_ahead] : 0;
    const double start = std::max(gate, time_of(column, column));
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const Machine& machine = work_.nodes[index];
      NodeState& node = nodes_[index];
      if (column >= node.columns) continue;
      PerKernel& tasks = node.trailing;
      for (const Kernel kernel : all_kernels) node.applied[kernel] += tasks[kernel];
      tasks[Kernel::potrf] = 0;  // It is over by `start`.
      node.updated = std::max(node.updated, start) + machine.seconds(tasks);
      tasks[Kernel::trsm] = 0;
      double done = std::max({node.updated, node.generated, machine.seconds(node.applied)});
      if (const int received = traffic_.received(column, index); received > 0) {
        node.received = std::max(node.received, start) + received * work_.hop_seconds;
        done = std::max(done, node.received);
        released_[column] = std::max(released_[column], done);
      }
      end_ = std::max(end_, done);
    }
  }

  const Workload& work_;
  const TileMap& generator_;
  const TileMap& owner_;
  const NetworkLoad& traffic_;
  std::vector<NodeState> nodes_;
  std::vector<double> times_;  ///< Of the tiles, column after column.
  /// When the tiles of the latest two columns reach other nodes.
  std::array<std::vector<double>, 2> delivered_;
  std::vector<double> released_;  ///< When the last copy of each panel is dropped.
  double end_ = 0;
};

/// A node's own tiles, its copies, and a tile for each worker that generates for other nodes.
std::vector<std::uint64_t> peak_bytes(const Workload& work, const PredictedMaps& maps,
                                      const NetworkLoad& traffic) {
  TileCounts bytes = count_tiles(maps.factorisation, work.nodes.size());
  TileCounts given(bytes.size());
  for (std::size_t tile = 0; tile < work.tiles(); ++tile) {
    const std::uint32_t generator = maps.generation.nodes[tile];
    if (generator != maps.factorisation.nodes[tile]) ++given[generator];
  }
  const std::vector<int> copies = traffic.max_copies();
  for (std::size_t node = 0; node < bytes.size(); ++node) {
    bytes[node] += copies[node] + std::min<std::uint64_t>(given[node], work.nodes[node].workers);
    bytes[node] *= work.tile_bytes;
  }
  return bytes;
}

}  // namespace

PredictedMaps predict_performance(const Workload& work, TileMap generation, TileMap factorisation) {
  PredictedMaps result{std::move(generation), std::move(factorisation)};
  const NetworkLoad traffic(result.factorisation, work.nodes.size());
  result.seconds = PerformanceModel(work, result, traffic).run();
  result.bytes = peak_bytes(work, result, traffic);
  return result;
}

}  // namespace yoke::geo::detail
