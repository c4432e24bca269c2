#include <memory>
#include <string>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/graph/generate.hpp>
#include <yoke/io/matrix_file.hpp>

#include "commands.hpp"
#include "common/job.hpp"

namespace yoke::cli {
namespace {

constexpr const char* footer =
    R"(Names, each for an undirected graph of 2^S vertices with weights from 1 to 255:
  kron-S    Graph500's Kronecker graph: a few huge degrees, like a social network
  urand-S   uniform random, 16 edges drawn a vertex
  road-S    a lattice that keeps 70% of its edges: a huge diameter, like a road map

Example:
  yoke generate kron-16 -o kron.mtx)";

struct GenerateFlags {
  std::string name;
  CommonFlags common;
};

void run(GenerateFlags flags) {
  if (flags.common.device.kind == DeviceChoice::Kind::cuda) {
    throw InputError("--device", "examples are generated on the CPU; leave the flag out");
  }
  flags.common.device.kind = DeviceChoice::Kind::cpu;
  Job job(flags.common, {});
  const Csr<double> arcs = job.compute(
      [&](const ProgressCallback&) { return graph::generate(flags.name, job.device()); });
  if (job.output() != nullptr) io::write_matrix(*job.output(), arcs, io::Symmetry::symmetric);

  const Offset edges = arcs.entries() / 2;
  Report& report = job.report();
  report.record("name", flags.name);
  report.record("vertices", std::uint64_t{arcs.rows});
  report.record("edges", edges);
  report.record("arcs", arcs.entries());
  report.say(fmt::format("{}: {} and {}.{}", flags.name, counted(arcs.rows, "vertex", "vertices"),
                         counted(edges, "undirected edge"),
                         job.output() == nullptr ? " Give -o FILE to keep it." : ""));
  job.finish();
}

}  // namespace

void add_generate_command(const Command& program) {
  const Command command = program.subcommand("generate", "Write an example graph", footer);
  const auto flags = std::make_shared<GenerateFlags>();
  command.argument(text(flags->name, "NAME"), "One of the names below");
  add_common_flags(command, flags->common, "Matrix Market, perhaps .gz or .zst; or SciPy's .npz");
  command.on_run([flags] { run(*flags); });
}

}  // namespace yoke::cli
