#pragma once

#include <cstddef>
#include <memory>
#include <typeinfo>

#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph {

/// Returns `make()`, which derives a Layout from the graph's arcs alone, such as the same arcs in
/// another order. The graph keeps it for later calls, one of each type, unless the graph is in
/// parts or the layout takes more than a quarter of the memory that is left.
///
/// ```
/// const auto lists = derived<SortedByWeight>(engine, [&] { return sort_by_weight(engine); });
/// ```
template <class Layout, class Engine, class Make>
std::shared_ptr<const Layout> derived(Engine& engine, Make make) {
  detail::LayoutCache& cache = *engine.graph().storage().layouts;
  if (const auto kept = cache.find(typeid(Layout))) {
    return std::static_pointer_cast<const Layout>(kept);
  }
  const MemoryBudget& memory = engine.device().memory();
  const std::size_t before = memory.held();
  auto layout = std::make_shared<const Layout>(make());
  if (engine.graph().parts() == 1 && memory.held() <= before + memory.available() / 4) {
    cache.keep(typeid(Layout), layout);
  }
  return layout;
}

}  // namespace yoke::graph
