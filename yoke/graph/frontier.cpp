#include <algorithm>
#include <utility>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/frontier.hpp>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph {
namespace detail {
namespace {

/// Few frontiers that are worth listing hold more than this share of the vertices.
constexpr Offset usual_share = 16;
constexpr Offset least_capacity = 256;

/// To grow a list, a GPU must leave its loop, which takes as long as a whole search of a graph with
/// this many vertices.
constexpr Offset least_gpu_capacity = 1 << 18;

Offset first_capacity(const Device& device, const Part& part, const Tuning& tuning) {
  const Offset all = part.with_ghosts();
  if (!tuning.just_enough_memory) {
    return tuning.frontier_size == 0 ? all : std::min(all, tuning.frontier_size);
  }
  const bool roomy = device.is_cuda() && device.memory().left_under_cap() > least_gpu_capacity
                                                                                << 10;
  return std::min(all, std::max(roomy ? least_gpu_capacity : least_capacity, all / usual_share));
}

/// Half as much again as is wanted, so that a set that keeps growing seldom stops the loop.
Offset with_slack(Offset wanted) { return wanted + wanted / 2; }

class FrontierOwner final : public SetOwner<FrontierState> {
 public:
  FrontierOwner(const Device& device, const Part& part, const Tuning& tuning,
                std::span<const Vertex> vertices)
      : device_(device), part_(&part), most_(part.with_ghosts()) {
    // One allocation and one fill serve the marks and the three bitmaps, which are never null.
    const Offset words = most_ / word_bits + 1;
    const Offset mark_words = words * word_bits / sizeof(Word);
    dense_ = Buffer<Word>(device, mark_words + 3 * words, 0);
    state.marks = reinterpret_cast<std::uint8_t*>(dense_.data());
    state.current.bits = dense_.data() + mark_words;
    state.next.bits = state.current.bits + words;
    state.piles.far = state.next.bits + words;
    reserve(first_capacity(device, part, tuning));
    state.listed = add(vertices).empty();
  }

  void assign(std::span<const Vertex> vertices) {
    // Until a step has measured it, a frontier holds nothing but its first members.
    const bool next_is_clear = state.listed || state.measured == nullptr;
    if (!next_is_clear || state.counts.vertices > 0 || state.piles.in_use) dense_.fill(0);
    state.counts = state.seen = {};
    state.measured = nullptr;
    state.piles = {state.piles.far};
    const std::vector<Vertex> members = add(vertices);
    state.listed = members.size() <= state.capacity;
    if (!state.listed || members.empty()) return;
    device_.backend().copy(state.current.list, members.data(), members.size() * sizeof(Vertex));
  }

  void grow() override {
    if (state.wanted > state.capacity) reserve(std::min(most_, with_slack(state.wanted)));
  }

 private:
  void reserve(Offset capacity) {
    lists_ = {};
    state.listed = false;
    state.capacity = 0;
    lists_ = Buffer<Offset>(device_, 3 * capacity);
    Offset* const starts = lists_.data();
    auto* const vertices = reinterpret_cast<Vertex*>(starts + 2 * capacity);
    state.current = {state.current.bits, vertices, starts};
    state.next = {state.next.bits, vertices + capacity, starts + capacity};
    state.capacity = capacity;
  }

  /// Sets the bits of an empty frontier's first members, and returns those that the part owns.
  std::vector<Vertex> add(std::span<const Vertex> vertices) {
    std::vector<Vertex> owned;
    for (const Vertex vertex : vertices) {
      if (const Vertex v = part_->find(vertex); v < part_->owned) owned.push_back(v);
    }
    std::ranges::sort(owned);
    owned.erase(std::ranges::unique(owned).begin(), owned.end());
    state.counts.vertices = owned.size();
    state.is_fresh = true;

    // One copy serves each run of members that have no long gap between them.
    constexpr Vertex long_gap = 1 << 16;
    for (std::size_t i = 0; i < owned.size();) {
      const Vertex first = owned[i] / word_bits;
      std::vector<Word> words;
      do {
        words.resize(owned[i] / word_bits - first + 1);
        words.back() |= bit_of(owned[i]);
        ++i;
      } while (i < owned.size() && owned[i] - owned[i - 1] < long_gap);
      device_.backend().copy(state.current.bits + first, words.data(), words.size() * sizeof(Word));
    }
    return owned;
  }

  Device device_;
  const Part* part_;
  Offset most_;
  Buffer<Word> dense_;
  Buffer<Offset> lists_;  ///< Both sides' starts, and then their vertices.
};

class EdgeFrontierOwner final : public SetOwner<EdgeFrontierState> {
 public:
  EdgeFrontierOwner(Device device, Offset capacity) : device_(std::move(device)) {
    reserve(capacity);
  }

  /// Only a step that replaces all the edges asks for room, so none needs to be kept.
  void grow() override {
    if (state.wanted > state.capacity) reserve(state.wanted);
  }

 private:
  void reserve(Offset capacity) {
    edges_ = {};
    state = {};
    edges_ = Buffer<Edge>(device_, 2 * capacity);
    state = {edges_.data(), edges_.data() + capacity, 0, capacity, 0};
  }

  Device device_;
  Buffer<Edge> edges_;
};

class LevelsOwner final : public SetOwner<LevelsState> {
 public:
  LevelsOwner(const Device& device, Offset capacity, Offset vertices)
      : vertices_(vertices),
        list_(device, capacity),
        starts_(device, capacity),
        below_(device, least_capacity) {
    point();
  }

  void grow() override {
    if (state.wanted > state.capacity) {
      // The levels of one search hold no vertex twice. A deep search that has come this far is
      // likely to reach most of them, and growing again would copy what it has.
      const bool is_deep = state.depth > least_capacity && state.wanted <= vertices_;
      const Offset roomy = is_deep ? vertices_ : 2 * state.wanted;
      list_.resize(state.wanted <= vertices_ ? std::min(vertices_, roomy) : roomy);
      starts_.resize(list_.size());
    }
    if (state.depth == state.depth_capacity) below_.resize(4 * state.depth);
    point();
  }

 private:
  void point() {
    state.list = list_.data();
    state.starts = starts_.data();
    state.capacity = list_.size();
    state.below = below_.data();
    state.depth_capacity = below_.size();
  }

  Offset vertices_;
  Buffer<Vertex> list_;
  Buffer<Offset> starts_;
  Buffer<Level> below_;
};

}  // namespace
}  // namespace detail

Frontier::Frontier(const Device& device, const detail::Part& part, const Tuning& tuning,
                   std::span<const Vertex> vertices)
    : Set(std::make_unique<detail::FrontierOwner>(device, part, tuning, vertices), part.edges()) {}

void Frontier::assign(std::span<const Vertex> vertices) {
  static_cast<detail::FrontierOwner*>(ref().owner)->assign(vertices);
}

EdgeFrontier::EdgeFrontier(const Device& device, const detail::Part& part, const Tuning& tuning)
    : Set(std::make_unique<detail::EdgeFrontierOwner>(
              device, tuning.just_enough_memory ? 0 : part.out.matrix.entries()),
          part.edges()) {}

Levels::Levels(const Device& device, const detail::Part& part, const Tuning& tuning)
    : Set(std::make_unique<detail::LevelsOwner>(
              device,
              tuning.just_enough_memory ? detail::first_capacity(device, part, tuning) : part.owned,
              part.owned),
          part.edges()) {}

VertexList Levels::all() const {
  const detail::LevelsState& state = ref().owner->state;
  return {{state.list, nullptr, {state.top.begin + state.top.counts.vertices, 0}}, edges()};
}

void Levels::clear() {
  detail::LevelsState& state = ref().owner->state;
  state.top = {};
  state.depth = 0;
}

}  // namespace yoke::graph
