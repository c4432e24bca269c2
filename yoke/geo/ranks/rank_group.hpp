#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <yoke/core/detail/serialization.hpp>
#include <yoke/core/device.hpp>
#include <yoke/core/group/world.hpp>
#include <yoke/geo/execution.hpp>

namespace yoke::geo::detail {

enum class CommandKind : std::uint8_t {
  probe,
  open,
  factorise,
  multiply,
  krige,
  invert,
  open_terms,
  sum_terms,
  gather_effort,
  close,
  shut_down
};

/// What the first rank tells the others to do next.
struct RankCommand {
  CommandKind kind{};
  std::uint32_t matrix = 0;
};

/// The ranks that share matrices. The first has the data and takes every decision, so ranks whose
/// arithmetic differs in the last bit cannot fall out of step. For each of its commands all run the
/// same code, in which the others learn the arguments through `broadcast`.
class RankGroup {
 public:
  /// Of this process alone, until it joins the ranks.
  RankGroup(Device device, std::vector<Device> more_gpus)
      : device_(std::move(device)), more_gpus_(std::move(more_gpus)) {}

  /// Does nothing without a launcher. All ranks must call it.
  void join_ranks();

  [[nodiscard]] int rank() const { return world_ != nullptr ? world_->rank() : 0; }
  [[nodiscard]] int size() const { return world_ != nullptr ? world_->size() : 1; }
  [[nodiscard]] bool is_first() const { return rank() == 0; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const std::vector<Device>& more_gpus() const { return more_gpus_; }

  // For the first rank.

  /// Has the others execute `command` while this one runs `body`, which must be the same work.
  void run_on_all(RankCommand command, const std::function<void()>& body);
  /// Has the others forget a matrix, unless they are gone already.
  void close(std::uint32_t matrix) noexcept;
  /// Makes the other ranks leave their main loop.
  void shut_down();
  [[nodiscard]] std::uint32_t number_matrix() { return ++matrices_; }

  // All ranks call these together.

  /// If `body` throws on any rank, it throws on all.
  void together(const std::function<void()>& body);
  void barrier();
  /// Whether it holds on any rank.
  bool any(bool holds);

  /// Gives all ranks the first one's values.
  template <class... T>
  void broadcast(T&... values) {
    if (world_ == nullptr) return;
    using yoke::detail::raw;
    yoke::detail::Payload message;
    if (is_first()) message = yoke::detail::serialize(raw(values)...);
    world_->broadcast(message);
    if (!is_first()) yoke::detail::deserialize(message, raw(values)...);
  }

  /// Gives the first rank every rank's values, in the order of the ranks, and the others nothing.
  template <class... T>
  std::vector<std::tuple<T...>> gather(const T&... values) {
    if (world_ == nullptr) return {std::tuple<T...>(values...)};
    std::vector<std::tuple<T...>> all;
    using yoke::detail::raw;
    for (const auto& message : world_->gather(yoke::detail::serialize(raw(values)...))) {
      std::apply([&](T&... theirs) { yoke::detail::deserialize(message, raw(theirs)...); },
                 all.emplace_back());
    }
    return all;
  }

  /// The bytes that the slowest rank sends in a second, while it receives as many. For a rank that
  /// is alone, those that it copies. Measured once, and known only to the first.
  double network_speed();

 private:
  Device device_;
  std::vector<Device> more_gpus_;
  yoke::detail::World* world_ = nullptr;
  std::uint32_t matrices_ = 0;
  std::optional<double> network_speed_;
  bool is_shut_down_ = false;
};

/// That of the execution's ranks, or else one of this process alone.
std::shared_ptr<RankGroup> rank_group_for(const Execution& execution, const Device& device);

}  // namespace yoke::geo::detail
