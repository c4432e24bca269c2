#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include <yoke/core/communicator.hpp>
#include <yoke/graph/operators/sets.hpp>
#include <yoke/graph/storage.hpp>

namespace yoke::graph::detail {

/// A vertex array as the exchange sees it, with its type reduced to a size and a rule.
struct SharedArray {
  /// Combines a ghost's value into its owner's, and says whether that changed.
  using Merge = bool (*)(std::byte* own, const std::byte* offer);

  std::byte* data = nullptr;
  std::size_t width = 0;
  Vertex owned = 0;
  Merge merge = nullptr;  ///< Null if ghosts' writes are dropped.
  bool mirrored = false;
  /// Whether a ghost starts again after each merge, as it must if merging twice would count twice.
  bool restarts = false;
  /// Each ghost's value after the last exchange. One that differs from it has news for its owner.
  std::vector<std::byte> agreed;

  [[nodiscard]] std::byte* at(Vertex v) const { return data + v * width; }
  [[nodiscard]] std::byte* agreed_at(Vertex ghost) { return &agreed[(ghost - owned) * width]; }
  void note_agreed(Vertex v) {
    if (v >= owned) std::memcpy(agreed_at(v), at(v), width);
  }
};

/// All that passes between the parts of a graph. Every part must make the same calls in one order.
class Exchange {
 public:
  Exchange(const Part& part, yoke::detail::Communicator& communicator)
      : part_(&part), communicator_(&communicator) {}

  /// Includes an array in every later `settle`, for as long as it lives.
  void share(const std::shared_ptr<SharedArray>& array);

  /// Merges ghosts into their owners, then refreshes mirrored ghosts. Ghosts in `frontier`, a
  /// bitmap that may be null, pass to their owners, except those whose news the owner had already.
  void settle(Word* frontier);

  /// Sets each ghost's bit to its owner's.
  void mirror(Word* bits);

  /// Every part's `value`, combined in the order of the parts.
  template <class T, class Rule>
  T combine(const T& value, Rule rule) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    T total = Rule::template identity<T>();
    for (const auto& message : to_all(bytes)) {
      T theirs;
      std::memcpy(&theirs, message.data(), sizeof(T));
      total = rule(total, theirs);
    }
    return total;
  }

  /// Puts every part's owned values, of `width` bytes each, in their places in part 0's `whole`.
  void assemble(const void* owned, std::size_t width, void* whole);

  [[nodiscard]] bool is_first() const { return communicator_->rank() == 0; }

 private:
  using Arrays = std::vector<std::shared_ptr<SharedArray>>;

  std::vector<yoke::detail::Message> to_all(std::span<const std::byte> bytes);
  /// Calls write(peer, message) for each peer, exchanges, and calls read(peer, reader) for each.
  template <class Write, class Read>
  void trade(Write write, Read read);
  void merge_ghosts(const Arrays& arrays, Word* frontier);
  void refresh_ghosts(const Arrays& arrays);

  const Part* part_;
  yoke::detail::Communicator* communicator_;
  std::vector<std::weak_ptr<SharedArray>> arrays_;
};

}  // namespace yoke::graph::detail
