// What a graph's weights are depends on what they are for, if its edges left that open.

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include <yoke/core/error.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/io/arcs.hpp>

namespace yoke::graph {

struct detail::OpenWeights {
  std::string error;
  bool has_repeats = false;
  /// Makes the graph with summed weights, and is empty once it has.
  std::function<std::optional<Graph>()> sum_repeats;
  std::optional<Graph> summed;
  std::mutex summing;
};

Graph::Graph(io::Arcs&& arcs, const Group& group, const GraphOptions& options)
    : open_weights_(std::make_shared<detail::OpenWeights>()) {
  if (arcs.values.empty()) open_weights_->error = std::move(arcs.weight_error);
  if (arcs.summed) {
    open_weights_->has_repeats = true;
    // A user's partitioner and progress callback need not outlive this call.
    GraphOptions later = options;
    later.progress = nullptr;
    if (std::holds_alternative<OwnerOf>(later.partitioner)) later.partitioner = Partitioner::block;
    open_weights_->sum_repeats = [summed = std::move(arcs.summed), fingerprint = arcs.fingerprint(),
                                  group, later]() -> std::optional<Graph> {
      std::optional<Csr<double>> sums = summed(fingerprint);
      if (!sums) return std::nullopt;
      return Graph(std::move(*sums), group, later);
    };
  }
  storage_ = Graph(static_cast<Csr<double>&&>(arcs), group, options).storage_;
}

std::string Graph::weight_error() const { return open_weights_ ? open_weights_->error : ""; }

bool Graph::has_open_repeats() const { return open_weights_ && open_weights_->has_repeats; }

const Graph& Graph::with_lengths() const {
  if (open_weights_ && !open_weights_->error.empty()) throw InputError(open_weights_->error);
  return *this;
}

const Graph& Graph::with_strengths() const {
  if (!with_lengths().open_weights_) return *this;
  detail::OpenWeights& open = *open_weights_;
  const std::scoped_lock lock(open.summing);
  if (open.sum_repeats) {
    open.summed = open.sum_repeats();
    open.sum_repeats = nullptr;
  }
  return open.summed ? *open.summed : *this;
}

}  // namespace yoke::graph
