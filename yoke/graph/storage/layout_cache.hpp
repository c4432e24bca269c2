#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>
#include <utility>

namespace yoke::graph::detail {

/// What algorithms have derived from a graph's arcs, by type. Any thread may use it.
class LayoutCache {
 public:
  /// Null if there is none.
  [[nodiscard]] std::shared_ptr<const void> find(std::type_index type) const {
    const std::scoped_lock lock(mutex_);
    const auto found = layouts_.find(type);
    return found != layouts_.end() ? found->second : nullptr;
  }

  void keep(std::type_index type, std::shared_ptr<const void> layout) {
    const std::scoped_lock lock(mutex_);
    layouts_.emplace(type, std::move(layout));
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::type_index, std::shared_ptr<const void>> layouts_;
};

}  // namespace yoke::graph::detail
