#include <cmath>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/kriging/method.hpp>

namespace yoke::geo::detail {
namespace {

std::string duration_in_words(double seconds) {
  if (seconds < 5400) return fmt::format("{:.0f} minutes", seconds / 60);
  if (seconds < 48 * 3600) return fmt::format("{:.0f} hours", seconds / 3600);
  return fmt::format("{:.0f} days", seconds / 86400);
}

}  // namespace

bool try_exact(std::size_t sites, const Execution& execution,
               const std::function<void()>& open_exact) {
  if (execution.method == Method::exact && execution.neighbors > 0) {
    throw InputError("--neighbors", "they are for Vecchia's approximation, not for --method exact");
  }
  if (execution.method == Method::vecchia || execution.neighbors > 0) return false;
  try {
    open_exact();
    return true;
  } catch (const OutOfMemory& error) {
    // With so small a matrix, it is the workers that lack room.
    if (std::pow(static_cast<double>(sites), 2) * 32 < static_cast<double>(error.needed())) throw;
    if (execution.method == Method::exact || execution.plan) {
      throw OutOfMemory(error, vecchia_advice);
    }
    if (!execution.on_note) return false;
    execution.on_note(
        fmt::format("the exact method would need at least {} for {} points, so this uses Vecchia's "
                    "approximation",
                    format_bytes(error.needed()), sites));
    return false;
  }
}

void warn_if_slow(double seconds, const Execution& execution) {
  constexpr double long_time = 120;
  if (execution.method != Method::automatic || !execution.on_note || seconds < long_time) return;
  execution.on_note(fmt::format(
      "the exact method will take about {} here; --method vecchia approximates it in far less",
      duration_in_words(seconds)));
}

Execution execution_following(const Model& model, Execution execution) {
  if (execution.method == Method::automatic && model.method == Method::vecchia) {
    execution.method = Method::vecchia;
  }
  return execution;
}

}  // namespace yoke::geo::detail
