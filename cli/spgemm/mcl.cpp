#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <yoke/io/shares.hpp>
#include <yoke/io/table.hpp>
#include <yoke/spgemm/markov_clustering.hpp>

#include "../commands.hpp"
#include "../common/job.hpp"
#include "../common/terminal.hpp"
#include "device.hpp"
#include "table_flags.hpp"

namespace yoke::cli {
namespace {

constexpr const char* mcl_footer =
    R"(Each pair of vertices has the greatest of its similarities, as with `mcl --abc`. In a table
of BLAST's, that is minus the logarithm of the E-value, up to 200. The defaults are mcl's.

Examples:
  yoke mcl similarities.abc --inflation 1.4 -o clusters.tsv
  yoke mcl all-against-all.blast.gz --weights bitscore -o families.csv
  mpirun -n 4 --bind-to none yoke mcl hits.m8 -o families.tsv)";

struct MclFlags {
  std::filesystem::path file;
  io::ReadGraphOptions reading{.repeats = Repeats::max,
                               .weights = io::Weights::non_negative,
                               .similarity = io::Similarity::automatic,
                               .triples = true};
  spgemm::MarkovOptions clustering;
  CommonFlags common;
};

void add_mcl_flags(const Command& command, MclFlags& flags) {
  using enum io::Similarity;
  spgemm::MarkovOptions& options = flags.clustering;
  command.argument(text(flags.file, "FILE"),
                   "Rows of `label label similarity`, a table of BLAST's, or any graph");
  add_common_flags(command, flags.common, io::OutputFormat::table,
                   "A table of each vertex and its cluster");
  add_parts_flag(command, flags.common);

  const Command process = command.section("The clustering");
  process.option("-I,--inflation", number(options.inflation, 1),
                 "A higher one gives smaller clusters; by default, 2");
  process.option("--cutoff", number(options.cutoff, 0, 1),
                 "Drop smaller probabilities; by default, 0.0001");
  process.option("--select", whole_number(options.select, 1),
                 "Then cut each row to N entries; by default, 1100");
  process.option("--recover", whole_number(options.recover, 0),
                 "Let a row that lost too much have up to N; by default, 1400");
  process.option("--recover-mass", number(options.recover_mass, 0, 1),
                 "The probability that a row should keep; by default, 0.9");
  process.option("--tolerance", number(options.tolerance, 0),
                 "Stop when the chaos is less; by default, 0.0001");
  process.option("--max-iterations", whole_number(options.max_iterations, 1),
                 "Stop after so many in any case; by default, 10000");

  const Command input = command.section("Reading");
  input.option("--weights",
               one_of(flags.reading.similarity,
                      {{"similarity", as_given}, {"evalue", e_value}, {"bitscore", bit_score}}),
               "What the weights are; by default, E-values in a table of\n"
               "BLAST's, and otherwise similarities");
  input.flag("--directed", flags.reading.directed, "Every edge holds only as listed");
  input.option("--format",
               one_of(flags.reading.format, {{"auto", io::GraphFormat::automatic},
                                             {"edges", io::GraphFormat::edge_list}}),
               "With edges, the file is a table whatever it looks like");
  add_table_flags(input, flags.reading, "FROM,TO[,WEIGHT]");
}

/// Without ranks, the share is the whole graph, and its arcs are in `file`.
io::GraphShare read_similarities(const MclFlags& flags, Job& job) {
  return job.load([&](const ProgressCallback& progress) -> io::GraphShare {
    io::ReadGraphOptions options = flags.reading;
    options.undirected = !options.directed;
    options.progress = progress;
    if (job.group().has_ranks()) return io::read_graph_share(flags.file, job.group(), options);
    return {io::read_graph(flags.file, job.group().host(), options)};
  });
}

spgemm::MarkovClustering cluster(io::GraphShare& share, const MclFlags& flags, Job& job) {
  const auto compute = [&](auto place) {
    const auto matrix = job.load([&](const ProgressCallback&) { return place(); });
    return job.compute([&](const ProgressCallback& progress) {
      spgemm::MarkovOptions options = flags.clustering;
      options.directed = true;  // The reader has listed each undirected edge both ways.
      options.progress = progress;
      return spgemm::markov_clustering(matrix, options);
    });
  };
  const Group& group = job.group();
  if (group.size() == 1) {
    return compute([&] { return std::move(share.file.arcs).move_to(job.device()); });
  }
  return compute([&] {
    using Matrix = spgemm::SharedMatrix<double>;
    return group.has_ranks() ? Matrix(group, std::move(share.arcs))
                             : Matrix(group, std::exchange(share.file.arcs, {}));
  });
}

void report_clusters(const spgemm::MarkovClustering& found, const io::GraphFile& file,
                     Report& report) {
  constexpr Index most_shown = 10;
  const std::span<const Index> clusters = found.clusters.span();
  Ranking largest{{"cluster", "size", "first_vertex"}};
  for (Index cluster = 0; cluster < std::min(found.count, most_shown); ++cluster) {
    const auto first = static_cast<Index>(std::ranges::find(clusters, cluster) - clusters.begin());
    const auto size = static_cast<std::uint64_t>(std::ranges::count(clusters, cluster));
    largest.rows.push_back({std::uint64_t{cluster}, size, file.ids.text(first)});
  }
  report.record("vertices", std::uint64_t{file.ids.size()});
  report.record("edges", file.listed_edges);
  report.record("clusters", std::uint64_t{found.count});
  report.record("iterations", std::uint64_t{found.iterations});
  report.record("converged", found.converged);
  report.record("products", found.products);
  report.say(fmt::format("Found {} among {} and {}, in {}.", counted(found.count, "cluster"),
                         counted(file.ids.size(), "vertex", "vertices"),
                         counted(file.listed_edges, "edge"),
                         counted(found.iterations, "iteration")));
  report.rank(std::move(largest));
  if (!found.converged) note("the clusters have not converged; raise --max-iterations");
}

void run_mcl(const MclFlags& flags) {
  spgemm::check_options(flags.clustering);
  Job job(on_cpu_until_chosen(flags.common), {flags.file});
  io::GraphShare share = read_similarities(flags, job);
  for (const std::string& warning : share.file.warnings) note(warning);
  if (leave_device_open(flags.common)) {
    move_to_gpu_if_faster(spgemm::estimate_clustering(share.file.arcs), flags.common, job);
  }
  const spgemm::MarkovClustering found = cluster(share, flags, job);
  job.report().record("inflation", flags.clustering.inflation);
  report_clusters(found, share.file, job.report());
  if (io::OutputFile* const file = job.output()) {
    const Index escaped = io::write_table(*file, share.file.ids,
                                          {{"cluster", found.clusters.span()}}, job.group().host());
    if (escaped > 0) note("put an apostrophe before ids that a spreadsheet would run as formulas");
  }
  job.finish();
}

}  // namespace

void add_mcl_command(const Command& program) {
  const Command command =
      program.subcommand("mcl", "Cluster a graph of similarities by Markov clustering", mcl_footer);
  const auto flags = std::make_shared<MclFlags>();
  add_mcl_flags(command, *flags);
  command.on_run([flags] { run_mcl(*flags); });
}

}  // namespace yoke::cli
