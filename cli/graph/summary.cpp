#include "summary.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <type_traits>

#include <fmt/format.h>

#include <yoke/graph/reductions.hpp>

namespace yoke::cli {
namespace {

using graph::HeldRows;
using graph::Vertex;

template <class T>
Fact as_fact(T value) {
  return static_cast<std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>>(value);
}

std::string plural_of(const std::string& noun) {
  return noun.ends_with('y') ? noun.substr(0, noun.size() - 1) + "ies" : noun + "s";
}

/// Says what there is to say of one step. It keeps the facts, whose keys depend on the other steps.
class StepSummary {
 public:
  StepSummary(const GraphStep& step, std::span<const GraphStep> all, const io::DistributedIds& ids,
              Job& job)
      : step_(step), ids_(ids), job_(job), is_alone_(all.size() == 1) {
    const graph::Remarks& remarks = step.output.remarks;
    for (const auto& [key, fact] : remarks.facts)
      facts_.emplace_back(key, std::visit([](auto value) { return Fact(value); }, fact));
    if (!remarks.sentence.empty()) say(remarks.sentence);
    describe_rows();
    for (const graph::Output::Values& each : step.output.columns) {
      if (each.column->is_matrix || !each.column->per.empty()) continue;
      const std::string heading = step.heading(*each.column, all);
      std::visit([&](const auto* values) { describe(*each.column, heading, values->span()); },
                 each.values);
    }
    if (remarks.path) describe_path(*remarks.path);
  }

  [[nodiscard]] const Facts& facts() const { return facts_; }
  [[nodiscard]] const std::optional<std::vector<std::string>>& path() const { return path_; }

 private:
  void say(const std::string& sentence) {
    job_.report().say(is_alone_ ? sentence : step_.algorithm->name + ": " + sentence);
  }

  /// The algorithm may have given this fact itself.
  void record(const std::string& key, Fact fact) {
    if (std::ranges::count(facts_, key, &Facts::value_type::first) > 0) return;
    facts_.emplace_back(key, std::move(fact));
  }

  void describe_rows() {
    const graph::Output::Values& first = step_.output.columns.front();
    if (first.column->rows.empty()) return;
    const std::uint64_t rows = first.size() / std::max<std::size_t>(first.width, 1);
    record("rows", rows);
    if (step_.output.remarks.sentence.empty())
      say("The result has " + counted(rows, first.column->rows) + ".");
  }

  template <class T>
  void describe(const graph::Column& column, const std::string& heading,
                std::span<const T> values) {
    const HeldRows<T> rows{values, step_.held.span(), job_.group()};
    if (column.kind == graph::Column::Kind::score) rank_scores(column, heading, rows);
    if (!column.rows.empty()) return;
    if (column.kind == graph::Column::Kind::distance) describe_reach(column.name, rows);
    if constexpr (std::is_same_v<T, Vertex>) {
      if (column.kind == graph::Column::Kind::group) count_groups(column.name, heading, rows);
    }
  }

  /// A row of a table is known by its vertices.
  template <class T>
  void rank_scores(const graph::Column& column, const std::string& heading,
                   const HeldRows<T>& scores) {
    const std::vector<graph::RowValue<T>> top = graph::top_rows(scores);
    Ranking ranking{{}, std::vector<std::vector<Fact>>(top.size())};
    const auto add_column = [&](const std::string& name, const std::function<Fact(Offset)>& cell) {
      ranking.columns.push_back(name);
      for (std::size_t i = 0; i < top.size(); ++i) ranking.rows[i].push_back(cell(top[i].row));
    };
    if (column.rows.empty())
      add_column("vertex", [&](Offset row) { return ids_.text(static_cast<Vertex>(row)); });
    for (const graph::Output::Values& each : step_.output.columns) {
      if (column.rows.empty() || each.column->kind != graph::Column::Kind::vertex) continue;
      add_column(each.column->name, [&](Offset row) {
        const auto vertex_in = [&](const auto* all) { return static_cast<Vertex>(all->get(row)); };
        return ids_.text(std::visit(vertex_in, each.values));
      });
    }
    ranking.columns.push_back(heading);
    for (std::size_t i = 0; i < top.size(); ++i) ranking.rows[i].push_back(as_fact(top[i].value));
    job_.report().rank(std::move(ranking), heading);
  }

  void count_groups(const std::string& name, const std::string& heading,
                    const HeldRows<Vertex>& groups) {
    const graph::GroupSizes sizes = graph::group_sizes(groups, ids_.size());
    Ranking ranking{{heading, "vertices"}, {}};
    for (const auto& [group, size] : sizes.largest)
      ranking.rows.push_back({ids_.text(static_cast<Vertex>(group)), as_fact(size)});
    job_.report().rank(std::move(ranking), heading);
    record(plural_of(name), sizes.count);
    say("Found " + counted(sizes.count, name, plural_of(name)) + ".");
  }

  template <class T>
  void describe_reach(const std::string& name, const HeldRows<T>& distances) {
    const std::vector<Vertex> sources = step_.vertices("source");
    const auto reach = graph::reach_of(distances, sources.front());
    if (!reach) return;
    const auto& [farthest, distance] = reach->farthest;
    const std::vector<std::string> ends =
        ids_.texts(std::vector{sources.front(), static_cast<Vertex>(farthest)});
    record("reached", reach->reached);
    record("max_" + name, as_fact(distance));
    say(fmt::format("Reached {} from {}; the farthest is {}, at {} {}.",
                    counted(reach->reached, "vertex", "vertices"),
                    sources.size() == 1 ? ends[0] : counted(sources.size(), "source"), ends[1],
                    name, distance));
  }

  void describe_path(const std::vector<Vertex>& vertices) {
    const std::vector<std::string>& path = path_.emplace(ids_.texts(vertices));
    if (!path.empty()) return say(fmt::format("Path: {}", fmt::join(path, " -> ")));
    if (step_.output.remarks.sentence.empty()) say("There is no path to the target.");
  }

  const GraphStep& step_;
  const io::DistributedIds& ids_;
  Job& job_;
  bool is_alone_;
  Facts facts_;
  std::optional<std::vector<std::string>> path_;
};

}  // namespace

void summarise(std::span<const GraphStep> steps, const io::DistributedIds& ids, Job& job) {
  std::vector<StepSummary> summaries;
  std::map<std::string, int> uses;
  for (const GraphStep& step : steps) {
    const StepSummary& summary = summaries.emplace_back(step, steps, ids, job);
    for (const auto& [key, fact] : summary.facts()) ++uses[key];
    if (summary.path()) ++uses["path"];
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto distinct = [&](const std::string& key) {
      return uses[key] > 1 ? steps[i].algorithm->name + "_" + key : key;
    };
    for (const auto& [key, fact] : summaries[i].facts()) job.report().record(distinct(key), fact);
    if (const auto& path = summaries[i].path()) job.report().record_names(distinct("path"), *path);
  }
}

}  // namespace yoke::cli
