#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/frontier.hpp>
#include <yoke/graph/storage.hpp>

namespace yoke::graph {
namespace detail {
namespace {

/// Few frontiers that are worth listing hold more than this share of the vertices.
constexpr Offset usual_share = 16;
constexpr Offset least_capacity = 256;

Offset first_capacity(const Part& part, const Tuning& tuning) {
  const Offset all = part.with_ghosts();
  if (tuning.just_enough_memory) return std::min(all, std::max(least_capacity, all / usual_share));
  return tuning.frontier_size == 0 ? all : std::min(all, tuning.frontier_size);
}

/// Half as much again as is wanted, so that a set that keeps growing seldom stops the loop.
Offset with_slack(Offset wanted) { return wanted + wanted / 2; }

class FrontierOwner final : public SetOwner<FrontierState> {
 public:
  FrontierOwner(const Device& device, const Part& part, const Tuning& tuning,
                std::span<const Vertex> vertices)
      : device_(device), most_(part.with_ghosts()) {
    // One allocation and one fill serve the marks and the three bitmaps, which are never null.
    const Offset words = most_ / word_bits + 1;
    const Offset mark_words = words * word_bits / sizeof(Word);
    dense_ = Buffer<Word>(device, mark_words + 3 * words, 0);
    state.marks = reinterpret_cast<std::uint8_t*>(dense_.data());
    state.current.bits = dense_.data() + mark_words;
    state.next.bits = state.current.bits + words;
    state.piles.far = state.next.bits + words;
    reserve(first_capacity(part, tuning));
    add(part, vertices);
  }

  void grow() override {
    if (state.wanted > state.capacity) reserve(std::min(most_, with_slack(state.wanted)));
  }

 private:
  void reserve(Offset capacity) {
    lists_ = {};
    starts_ = {};
    state.listed = false;
    state.capacity = 0;
    lists_ = Buffer<Vertex>(device_, 2 * capacity);
    starts_ = Buffer<Offset>(device_, 2 * capacity);
    state.current = {state.current.bits, lists_.data(), starts_.data()};
    state.next = {state.next.bits, lists_.data() + capacity, starts_.data() + capacity};
    state.capacity = capacity;
  }

  /// Sets the first members' bits, by sending the stretch of words that holds them.
  void add(const Part& part, std::span<const Vertex> vertices) {
    std::vector<Vertex> owned;
    for (const Vertex vertex : vertices) {
      if (const Vertex v = part.find(vertex); v < part.owned) owned.push_back(v);
    }
    if (owned.empty()) return;
    const auto [low, high] = std::ranges::minmax(owned);
    const Vertex first = low / word_bits;
    std::vector<Word> words(high / word_bits - first + 1);
    for (const Vertex v : owned) words[v / word_bits - first] |= bit_of(v);
    device_.backend().copy(state.current.bits + first, words.data(), words.size() * sizeof(Word));
    for (const Word word : words) state.tally.vertices += std::popcount(word);
  }

  Device device_;
  Offset most_;
  Buffer<Word> dense_;
  Buffer<Vertex> lists_;
  Buffer<Offset> starts_;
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
      // The levels of one search hold no vertex twice.
      const Offset roomy = 2 * state.wanted;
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

EdgeFrontier::EdgeFrontier(const Device& device, const detail::Part& part, const Tuning& tuning)
    : Set(std::make_unique<detail::EdgeFrontierOwner>(
              device, tuning.just_enough_memory ? 0 : part.out.matrix.entries()),
          part.edges()) {}

Levels::Levels(const Device& device, const detail::Part& part, const Tuning& tuning)
    : Set(std::make_unique<detail::LevelsOwner>(
              device, tuning.just_enough_memory ? detail::first_capacity(part, tuning) : part.owned,
              part.owned),
          part.edges()) {}

}  // namespace yoke::graph
