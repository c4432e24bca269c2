#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/graph/combine.hpp>
#include <yoke/graph/operators/session.hpp>

namespace yoke::graph::detail {
namespace {

/// Over a range of weights this wide, a vertex improves about this many others (Meyer and Sanders).
constexpr double improvements_in_a_narrow_pile = 4;

}  // namespace

Session::Session(Graph whole, RunOptions run_options, yoke::detail::Communicator* link)
    : graph(std::move(whole)),
      options(std::move(run_options)),
      part(&graph.storage().parts.at(link != nullptr ? link->rank() : 0)),
      threads(std::max(1, graph.device().threads() / graph.parts())) {
  if (!(options.tuning.pile_width >= 0)) throw InputError("a pile's width must not be negative");
  if (graph.parts() != (link != nullptr ? link->size() : 1)) {
    throw InputError("a graph in parts needs an engine for each: use graph::run");
  }
  if (link == nullptr) return;
  exchange.emplace(*part, *link);
  if (!exchange->is_first()) options.progress = nullptr;
}

Context Session::context(const Thresholds& thresholds) const {
  const Summary& summary = graph.storage().summary;
  const double narrow = improvements_in_a_narrow_pile * summary.mean_weight / summary.branching;
  return {.tuning = options.tuning,
          .thresholds = thresholds,
          .owned = part->owned,
          .words = (Offset{part->with_ghosts()} + word_bits - 1) / word_bits,
          .in_parts = exchange.has_value(),
          .narrow_pile = std::max(narrow, summary.min_positive_weight / 2)};
}

Offset Session::over_parts(Offset count) {
  return exchange ? exchange->combine(count, combine::sum) : count;
}

void Session::require_one_part(std::string_view algorithm) const {
  if (!exchange) return;
  throw InputError(fmt::format("{} cannot run on a graph that is split into parts", algorithm));
}

void Session::report(const Progress& progress) {
  reported_ = progress;
  yoke::detail::report(options.progress, progress);
}

void Session::report_round(std::uint32_t round) const {
  yoke::detail::report(options.progress, reported_.value_or(Progress{"rounds", round, 0}));
}

}  // namespace yoke::graph::detail
