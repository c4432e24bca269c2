#include <memory>

#include "commands.hpp"
#include "common/devices.hpp"
#include "spgemm/flags.hpp"
#include "spgemm/task.hpp"

namespace yoke::cli {
namespace {

constexpr const char* spgemm_footer =
    R"(Rows come out sorted, and entries that cancel stay. Under --memory, a product of any size
is made in batches of rows; without -o it is only counted and summed.

Examples:
  yoke spgemm a.mtx b.mtx -o c.mtx
  yoke spgemm ratings.npz --transpose-a --keep-top 20 -o similar.npz
  yoke spgemm ratings.csv --transpose-a --keep-top 20 --rank-by value --drop-diagonal -o c.csv
  yoke spgemm roads.mtx --semiring min-plus --memory 2G -o two-hops.mtx.zst
  mpirun -n 4 --bind-to none yoke spgemm a.mtx -o c.npz)";

void run(const SpgemmFlags& flags) {
  check_spgemm_flags(flags);
  CommonFlags common = flags.chooses_device() ? on_cpu_until_chosen(flags.common) : flags.common;
  if (flags.writes_triples()) common.output_format = io::OutputFormat::table;
  Job job(common, {flags.a, flags.b, flags.mask});
  run_product(flags, job);
  job.finish();
}

}  // namespace

void add_spgemm_command(const Command& program) {
  const Command command =
      program.subcommand("spgemm", "Multiply two sparse matrices", spgemm_footer);
  const auto flags = std::make_shared<SpgemmFlags>();
  add_spgemm_flags(command, *flags);
  command.on_run([flags] { run(*flags); });
}

}  // namespace yoke::cli
