#include "flags.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <yoke/core/error.hpp>

#include "../common/ranks.hpp"

namespace yoke::cli {
namespace {

using graph::Algorithm;

void add_arguments(const Command& command, GraphFlags& flags) {
  std::vector<std::string_view> names;
  for (const Algorithm& algorithm : graph::algorithms()) names.push_back(algorithm.name);
  const auto store = [&flags, names](const std::string& given) {
    std::vector<const Algorithm*> chosen;
    for (const std::string& name : split(given, ',')) {
      for (const Algorithm& each : graph::algorithms()) {
        if (name == each.call && name != each.name)
          throw InputError(fmt::format("in the command, {} is called {}", name, each.name));
      }
      chosen.push_back(&graph::algorithms()[parse_choice(name, names)]);
    }
    flags.algorithm.emplace(std::move(chosen));
  };
  command.argument({.shape = "ALGORITHM", .store = store, .choices = {names.begin(), names.end()}},
                   "One of those below, or several with commas between them");
  command.argument(text(flags.file, "FILE"), "The graph, perhaps .gz or .zst; - is standard input");
}

Value yes_or_no(std::optional<bool>& target) {
  return one_of(target, {{"yes", true}, {"no", false}});
}

void add_reading_flags(const Command& command, GraphFlags& flags) {
  using enum io::GraphFormat;
  io::ReadGraphOptions& reading = flags.reading;
  const Value format = one_of(reading.format, {{"auto", automatic},
                                               {"mtx", matrix_market},
                                               {"matrix-market", matrix_market},
                                               {"edges", edge_list},
                                               {"edge-list", edge_list},
                                               {"csv", edge_list},
                                               {"tsv", edge_list},
                                               {"snap", edge_list},
                                               {"dimacs", dimacs},
                                               {"metis", metis},
                                               {"npz", npz},
                                               {"adjacency", adjacency},
                                               {"sif", sif},
                                               {"graphml", graphml},
                                               {"gml", gml}});
  const Value columns{"FROM,TO[,WEIGHT]",
                      [&reading](const std::string& list) { reading.columns = split(list, ','); }};
  const Value repeats = one_of(reading.repeats, {{"min", Repeats::min},
                                                 {"max", Repeats::max},
                                                 {"sum", Repeats::sum},
                                                 {"count", Repeats::count}});

  command.option("--format", format.shown_as("NAME"),
                 "mtx, edges, dimacs, metis, npz, adjacency, sif, graphml or\ngml; by default, "
                 "found from the file");
  command.flag("--undirected", reading.undirected, "Every edge holds both ways");
  command.flag("--directed", reading.directed,
               "Every edge holds only as listed, whatever the file declares");
  command.flag("--bipartite", reading.bipartite,
               "Sources and targets, or a matrix's rows and columns, have\nseparate ids: left:ID "
               "and right:ID");
  command.option("--vertices", text(reading.vertices, "FILE"),
                 "Ids that are vertices even if no edge names them");
  command.option("--header", yes_or_no(reading.header),
                 "Whether an edge list's first row names its columns");
  command.option("--columns", columns, "An edge list's columns, by name or by number from 1");
  command.option(
      "--comments",
      one_of(reading.comments, {{"keep", io::Handling::keep}, {"drop", io::Handling::drop}}),
      "Read lines like `#tag user` as rows, or skip them");
  command.option("--quotes", yes_or_no(reading.quotes), "Whether double quotes enclose fields");
  command.flag("--literal-ids", reading.literal_ids, "Even NA and Total are ids");
  command.option("--decimal", one_of(reading.decimal_mark, {{"point", '.'}, {"comma", ','}}),
                 "The decimal mark of an edge list's weights");
  command.option("--repeats", repeats,
                 "How the weights of repeated edges merge; by default min\n"
                 "if they are lengths, and sum if they are amounts");
}

void add_partition_flags(const Command& command, GraphFlags& flags) {
  using enum graph::Partitioner;
  add_parts_flag(command, flags.common);
  command.option(
      "--partitioner",
      one_of(flags.partitioner, {{"block", block}, {"random", random}, {"metis", metis}}),
      "Runs of vertices (the default), a hash, or few cut edges");
  command.option("--partition", text(flags.partition, "FILE"),
                 "Each vertex's part: one a line, or rows of `id part`");
}

Value on_or_off(bool& target) { return one_of(target, {{"on", true}, {"off", false}}); }

void add_tuning_flags(const Command& command, graph::Tuning& tuning) {
  using graph::Balance, graph::Choice, graph::Direction;
  command.option("--direction",
                 one_of(tuning.direction, {{"auto", Direction::automatic},
                                           {"push", Direction::push},
                                           {"pull", Direction::pull}}),
                 "Which end of its edges a step starts from");
  command.option("--balance",
                 one_of(tuning.balance, {{"auto", Balance::automatic},
                                         {"vertices", Balance::vertices},
                                         {"edges", Balance::edges}}),
                 "Share out vertices by degree, or equal numbers of edges");
  command.option("--idempotence",
                 one_of(tuning.idempotence,
                        {{"auto", Choice::automatic}, {"on", Choice::on}, {"off", Choice::off}}),
                 "Note a step's targets without atomics");
  command.option("--pile-width", number(tuning.pile_width, 0),
                 "sssp: the near pile's range; 0 adapts, inf is one pile");
  command.option("--just-enough-memory", on_or_off(tuning.just_enough_memory),
                 "Start frontiers small and grow them; by default, on");
  command.option("--frontier-size", whole_number(tuning.frontier_size, 0),
                 "Start frontiers at N vertices; turns the above off");
  command.option("--device-loop", on_or_off(tuning.device_loop),
                 "Keep loops on the GPU; by default, on");
}

/// Only columns with a row for each vertex can stand side by side.
void check_one_table(const GraphFlags& flags) {
  if (flags.common.output.empty() || flags.algorithm->algorithms.size() == 1) return;
  for (const Algorithm* algorithm : flags.algorithm->algorithms) {
    const graph::Arguments arguments = flags.parameters.arguments(*algorithm);
    for (const graph::Column& column : algorithm->columns) {
      if (column.rows.empty() || !Algorithm::gives(column, arguments)) continue;
      throw InputError(
          fmt::format("{} gives a row for each {}, so it cannot share a table; run it by itself, "
                      "or leave out -o",
                      algorithm->name, column.rows));
    }
  }
}

void check_in_parts(const GraphFlags& flags) {
  for (const Algorithm* algorithm : flags.algorithm->algorithms) {
    if (!algorithm->needs_whole_graph(flags.parameters.arguments(*algorithm))) continue;
    std::string subject = algorithm->name;
    for (const std::string& name : algorithm->needs.whole_graph_with) {
      if (flags.parameters.has(name)) subject += " " + algorithm->parameter(name)->flag;
    }
    throw InputError(
        fmt::format("{} needs the whole graph, and cannot be split into parts; run it on "
                    "one device, in one process",
                    subject));
  }
  if (!flags.report.empty()) {
    throw InputError(
        "--report needs the whole graph, which cannot be split into parts; run it on "
        "one device, in one process");
  }
  if (has_ranks() && !flags.reading.repeats &&
      flags.algorithm->mixes_weights(flags.parameters.arguments())) {
    throw InputError(
        "some of these algorithms take the least weight of a repeated edge and others the sum, "
        "but ranks keep only one; give --repeats, or run them separately");
  }
}

}  // namespace

double GraphFlags::passes(double vertices) const {
  double total = 0;
  for (const Algorithm* each : algorithm->algorithms)
    total += each->passes(vertices, parameters.arguments(*each));
  return total;
}

void add_graph_flags(const Command& command, GraphFlags& flags) {
  add_arguments(command, flags);
  add_common_flags(command, flags.common, io::OutputFormat::table,
                   "The result as a table; CSV if named .csv, else TSV");
  command.option("--report", text(flags.report, "FILE"),
                 "An HTML page: statistics, top vertices and a drawing");
  command.flag("--largest-component", flags.largest_component,
               "Keep only the largest connected component, ignoring directions");
  add_parameter_flags(command.section("For some algorithms"), flags.parameters);
  add_reading_flags(command.section("Reading the graph"), flags);
  add_partition_flags(command.section("Parts"), flags);
  add_tuning_flags(command.section("Tuning, which changes no answer"), flags.tuning);
}

void check_graph_flags(const Command& command, const GraphFlags& flags) {
  check_parameter_flags(command, flags.parameters, *flags.algorithm);
  check_one_table(flags);
  for (const auto& [one, other] :
       {std::pair{"--directed", "--undirected"}, {"--partitioner", "--partition"}}) {
    if (command.given(one) && command.given(other)) {
      throw InputError(fmt::format("give {} or {}, not both", one, other));
    }
  }
  const auto is_standard_input = [](const auto& file) { return file.second == "-"; };
  if (has_ranks() &&
      (flags.partition == "-" || std::ranges::any_of(flags.parameters.files, is_standard_input))) {
    throw InputError(
        "every rank reads --partition, --personalize and the like, but only the first has standard "
        "input; "
        "give a file");
  }
  const bool in_parts =
      has_ranks() || flags.common.parts > 1 || flags.common.device.gpus.size() > 1;
  if (in_parts) check_in_parts(flags);
}

}  // namespace yoke::cli
