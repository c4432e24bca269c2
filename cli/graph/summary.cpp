#include "summary.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>
#include <type_traits>

#include <fmt/format.h>

namespace yoke::cli {
namespace {

using graph::Vertex;

constexpr std::size_t ranking_length = 10;

template <class T>
Fact as_fact(T value) {
  return static_cast<std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>>(value);
}

/// The rows with the highest values, a tie going to the earlier row.
template <class T>
std::vector<Offset> top_rows(std::span<const T> values) {
  std::vector<Offset> top;
  const auto is_above = [&](Offset a, Offset b) { return values[a] > values[b]; };
  for (Offset row = 0; row < values.size(); ++row) {
    if (top.size() == ranking_length && !is_above(row, top.back())) continue;
    top.insert(std::ranges::upper_bound(top, row, is_above), row);
    if (top.size() > ranking_length) top.pop_back();
  }
  return top;
}

std::string plural_of(const std::string& noun) {
  return noun.ends_with('y') ? noun.substr(0, noun.size() - 1) + "ies" : noun + "s";
}

/// Says what there is to say of one step. It keeps the facts, whose keys depend on the other steps.
class StepSummary {
 public:
  StepSummary(const GraphStep& step, std::span<const GraphStep> all, const io::VertexIds& ids,
              Job& job)
      : step_(step), ids_(ids), job_(job), is_alone_(all.size() == 1) {
    const graph::Remarks& remarks = step.output.remarks;
    for (const auto& [key, fact] : remarks.facts)
      facts_.emplace_back(key, std::visit([](auto value) { return Fact(value); }, fact));
    if (!remarks.sentence.empty()) say(remarks.sentence);
    // Under MPI, only the first rank has the columns.
    if (!job.group().is_first()) return;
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
    if (column.kind == graph::Column::Kind::score) rank_scores(column, heading, values);
    if (!column.rows.empty()) return;
    if (column.kind == graph::Column::Kind::distance) describe_reach(column.name, values);
    if constexpr (std::is_same_v<T, Vertex>) {
      if (column.kind == graph::Column::Kind::group) count_groups(column.name, heading, values);
    }
  }

  /// A row of a table is known by its vertices.
  template <class T>
  void rank_scores(const graph::Column& column, const std::string& heading,
                   std::span<const T> scores) {
    const std::vector<Offset> top = top_rows(scores);
    Ranking ranking{{}, std::vector<std::vector<Fact>>(top.size())};
    const auto add_column = [&](const std::string& name, const std::function<Fact(Offset)>& cell) {
      ranking.columns.push_back(name);
      for (std::size_t i = 0; i < top.size(); ++i) ranking.rows[i].push_back(cell(top[i]));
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
    add_column(heading, [&](Offset row) { return as_fact(scores[row]); });
    job_.report().rank(std::move(ranking), heading);
  }

  void count_groups(const std::string& name, const std::string& heading,
                    std::span<const Vertex> groups) {
    Buffer<Index> counts(job_.group().host(), groups.size(), 0);
    const std::span<Index> sizes = counts.span();
    for (const Vertex group : groups) ++sizes[group];

    Ranking ranking{{heading, "vertices"}, {}};
    for (const Offset group : top_rows<Index>(sizes)) {
      if (sizes[group] == 0) break;
      ranking.rows.push_back({ids_.text(static_cast<Vertex>(group)), as_fact(sizes[group])});
    }
    job_.report().rank(std::move(ranking), heading);
    const std::uint64_t total = sizes.size() - std::ranges::count(sizes, 0);
    record(plural_of(name), total);
    say("Found " + counted(total, name, plural_of(name)) + ".");
  }

  template <class T>
  void describe_reach(const std::string& name, std::span<const T> distances) {
    using Limits = std::numeric_limits<T>;
    constexpr T no_path = Limits::has_infinity ? Limits::infinity() : static_cast<T>(-1);
    // A search for one path does not learn how far the other vertices are.
    if (std::ranges::any_of(distances, [](T each) { return std::isnan(each); })) return;
    const std::vector<Vertex> sources = step_.vertices("source");
    std::uint64_t reached = 0;
    Vertex farthest = sources.front();
    for (Vertex vertex = 0; vertex < distances.size(); ++vertex) {
      if (distances[vertex] == no_path) continue;
      ++reached;
      if (distances[vertex] > distances[farthest]) farthest = vertex;
    }
    record("reached", reached);
    record("max_" + name, as_fact(distances[farthest]));
    say(fmt::format("Reached {} from {}; the farthest is {}, at {} {}.",
                    counted(reached, "vertex", "vertices"),
                    sources.size() == 1 ? ids_.text(sources[0]) : counted(sources.size(), "source"),
                    ids_.text(farthest), name, distances[farthest]));
  }

  void describe_path(const std::vector<Vertex>& vertices) {
    std::vector<std::string>& path = path_.emplace();
    for (const Vertex vertex : vertices) path.push_back(ids_.text(vertex));
    if (!path.empty()) return say(fmt::format("Path: {}", fmt::join(path, " -> ")));
    if (step_.output.remarks.sentence.empty()) say("There is no path to the target.");
  }

  const GraphStep& step_;
  const io::VertexIds& ids_;
  Job& job_;
  bool is_alone_;
  Facts facts_;
  std::optional<std::vector<std::string>> path_;
};

}  // namespace

void summarise(std::span<const GraphStep> steps, const io::VertexIds& ids, Job& job) {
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
