#pragma once

#include <cstddef>
#include <functional>

#include <yoke/geo/execution.hpp>

namespace yoke::geo::detail {

inline constexpr const char* vecchia_advice = "--method vecchia approximates the model in far less";

/// Calls `open_exact` if the execution allows the exact method, and returns whether that succeeded.
/// If it runs out of memory, the automatic method is left to approximate, and the exact one throws
/// with that advice.
bool try_exact(std::size_t sites, const Execution& execution,
               const std::function<void()>& open_exact);

/// Tells the user if the automatic method chose the exact one, and that will take long.
void warn_if_slow(double seconds, const Execution& execution);

/// With the method that a model was fitted by, unless another is chosen.
Execution execution_following(const Model& model, Execution execution);

}  // namespace yoke::geo::detail
