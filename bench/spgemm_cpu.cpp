// usage: spgemm_cpu_bench [MATRIX…]
//
// Prints, as Markdown, the time of A·A in double precision on the CPU, beside that of
// SuiteSparse:GraphBLAS with the same threads. Both make sorted rows, and both are checked.

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include <fmt/format.h>
extern "C" {
#include <GraphBLAS.h>
}

#include <yoke/spgemm/generate.hpp>
#include <yoke/spgemm/multiply.hpp>
#include <yoke/spgemm/plan.hpp>

#include "spgemm_measure.hpp"

namespace yoke::bench {
namespace {

void check(GrB_Info status) {
  if (status == GrB_SUCCESS) return;
  throw Error(fmt::format("GraphBLAS failed with status {}", static_cast<int>(status)));
}

struct FreeMatrix {
  void operator()(GrB_Matrix matrix) const { GrB_Matrix_free(&matrix); }
};
using PeerMatrix = std::unique_ptr<std::remove_pointer_t<GrB_Matrix>, FreeMatrix>;

PeerMatrix to_peer(const Csr<double>& matrix) {
  const std::vector<GrB_Index> columns(matrix.columns.span().begin(), matrix.columns.span().end());
  GrB_Matrix made = nullptr;
  check(GrB_Matrix_import_FP64(&made, GrB_FP64, matrix.rows, matrix.cols, matrix.offsets.data(),
                               columns.data(), matrix.values.data(), matrix.offsets.size(),
                               columns.size(), columns.size(), GrB_CSR_FORMAT));
  PeerMatrix owned(made);
  check(GrB_Matrix_wait(made, GrB_MATERIALIZE));
  return owned;
}

Csr<double> from_peer(const PeerMatrix& peer, Index size, const Device& host) {
  GrB_Index entries = 0;
  check(GrB_Matrix_nvals(&entries, peer.get()));
  Csr<double> matrix{size, size, {host, Offset{size} + 1}, {host, entries}, {host, entries}};
  std::vector<GrB_Index> columns(entries);
  GrB_Index lengths[] = {matrix.offsets.size(), entries, entries};
  check(GrB_Matrix_export_FP64(matrix.offsets.data(), columns.data(), matrix.values.data(),
                               &lengths[0], &lengths[1], &lengths[2], GrB_CSR_FORMAT, peer.get()));
  std::ranges::transform(columns, matrix.columns.data(),
                         [](GrB_Index column) { return static_cast<Index>(column); });
  return matrix;
}

/// Waiting is what makes GraphBLAS sort the rows.
PeerMatrix peer_square(const PeerMatrix& a, Index size) {
  GrB_Matrix made = nullptr;
  check(GrB_Matrix_new(&made, GrB_FP64, size, size));
  PeerMatrix c(made);
  check(GrB_mxm(made, nullptr, nullptr, GrB_PLUS_TIMES_SEMIRING_FP64, a.get(), a.get(), nullptr));
  check(GrB_Matrix_wait(made, GrB_MATERIALIZE));
  return c;
}

double time_product(const std::string& name, const Csr<double>& a, const Device& cpu) {
  const auto square = [&] { return spgemm::multiply(a, a).matrix; };
  check_square(a, square(), name + ": the product");
  return median_milliseconds(cpu, square);
}

double time_peer(const std::string& name, const Csr<double>& a, const Device& cpu) {
  const PeerMatrix peer = to_peer(a);
  const auto square = [&] { return peer_square(peer, a.rows); };
  check_square(a, from_peer(square(), a.rows, cpu), name + ": GraphBLAS's product");
  return median_milliseconds(cpu, square);
}

double time_update(const std::string& name, const Csr<double>& a, const Device& cpu) {
  Csr<double> ones = copy_to(cpu, a);
  ones.values.fill(1);
  spgemm::Plan<double> plan(ones, ones);
  const double milliseconds = median_milliseconds(cpu, [&] { return &plan.update(a, a); });
  check_square(a, plan.matrix(), name + ": the update");
  return milliseconds;
}

void run(const std::vector<std::string>& names) {
  const Device cpu = Device::cpu();
  check(GrB_init(GrB_NONBLOCKING));
  check(GxB_Global_Option_set(GxB_GLOBAL_NTHREADS, cpu.threads()));
  Table table;
  std::vector<double> speed_ups;
  for (const std::string& name : names) {
    const Csr<double> a = spgemm::generate(name, cpu);
    const double ours = time_product(name, a, cpu);
    const double peer = time_peer(name, a, cpu);
    speed_ups.push_back(peer / ours);
    table.add_column(name);
    table.set("Yoke", digits(ours));
    table.set("GraphBLAS", digits(peer));
    table.set("speed-up", fmt::format("{:.2f}×", speed_ups.back()));
    table.set("Yoke, new values on a known pattern", digits(time_update(name, a, cpu)));
  }
  check(GrB_finalize());

  fmt::print("On {} threads of {}, with SuiteSparse:GraphBLAS {}.{}.{}.\n", cpu.threads(),
             cpu.model(), GxB_IMPLEMENTATION_MAJOR, GxB_IMPLEMENTATION_MINOR,
             GxB_IMPLEMENTATION_SUB);
  table.print("A·A, ms");
  fmt::print("\nGeometric mean of the speed-ups: {:.2f}.\n", geometric_mean(speed_ups));
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  return yoke::bench::run_benchmark(
      {argv, argv + argc}, {"lap7-80", "lap27-50", "fem-25", "er-18", "rmat-15"}, yoke::bench::run);
}
