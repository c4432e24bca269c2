#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include <yoke/core/detail/downloads.hpp>
#include <yoke/spgemm/download.hpp>
#include <yoke/spgemm/driver/batches.hpp>

namespace yoke::spgemm::detail {
namespace {

/// The entries of some rows, on the device that computes them.
template <class Value>
struct Slice {
  Offset start = 0;  ///< Their place in the whole product.
  Buffer<Index> columns;
  Buffer<Value> values;

  void copy_into(Csr<Value>& whole) const {
    const std::array<yoke::detail::Transfer, 2> transfers{
        {{whole.columns.data() + start, columns.data(), columns.size() * sizeof(Index)},
         {whole.values.data() + start, values.data(), values.size() * sizeof(Value)}}};
    const Device& device = columns.device();
#if YOKE_HAS_CUDA
    if (device.is_cuda()) return yoke::detail::download_aside(device, transfers);
#endif
    for (const auto& [to, from, bytes] : transfers) device.backend().copy(to, from, bytes);
  }
};

template <class Value>
Product<Value> in_slices(const ProductProblem<Value>& problem, const ProgressCallback& progress,
                         const DownloadOptions& download) {
  const Device& device = problem.device();
  const Device host = device.host();
  yoke::detail::report(progress, {"rows", 0, problem.rows()});
  const auto symbolic = problem.symbolic_phase();
  const RowCounts counts = symbolic->count({0, problem.rows()});
  host.memory().require(counts.entries * entry_bytes<Value>);
  Csr<Value> c{problem.rows(),
               problem.cols(),
               counts.offsets.copy_to(host),
               Buffer<Index>(host, counts.entries),
               Buffer<Value>(host, counts.entries),
               problem.makes_integers()};
  const std::span<const Offset> starts = c.offsets.span();
  Offset wanted = std::clamp<Offset>(download.first_slice, 1, counts.entries + 1);

  std::optional<Slice<Value>> finished;
  std::size_t batches = 0;
  for (Index row = 0; starts[row] < counts.entries; ++batches) {
    if (row > 0) yoke::detail::report(progress, {"rows", row, c.rows});
    const Offset left = counts.entries - starts[row];
    const Offset goal = starts[row] + (left < wanted + wanted / 2 ? left : wanted);
    if (batches < 2) wanted *= 4;
    const auto end = static_cast<Index>(std::ranges::lower_bound(starts, goal) - starts.begin());
    const Offset entries = starts[end] - starts[row];
    Slice<Value> next{starts[row], {device, entries}, {device, entries}};
    // A GPU only queues this work, and does it during the copy.
    problem.numeric(
        *symbolic,
        {{row, end}, counts.offsets.data() + row, next.columns.data(), next.values.data()});
    if (finished) finished->copy_into(c);
    device.synchronize();
    finished.emplace(std::move(next));
    row = end;
  }
  if (finished) finished->copy_into(c);
  yoke::detail::report(progress, {"rows", c.rows, c.rows});
  return {std::move(c), counts.products, std::max<std::size_t>(batches, 1)};
}

}  // namespace
}  // namespace yoke::spgemm::detail

namespace yoke::spgemm {

template <class Value>
Product<Value> multiply_to_host(const Csr<Value>& a, const Csr<Value>& b,
                                const Options<Value>& options, const DownloadOptions& download) {
  const detail::ProductProblem<Value> problem(a, b, options);
  const auto then_copied = [&] {
    Product<Value> product = detail::solve(problem, options);
    product.matrix = std::move(product.matrix).move_to(problem.device().host());
    return product;
  };
  if (options.prunes() || problem.rows() == 0) return then_copied();
  try {
    return detail::in_slices(problem, options.progress, download);
  } catch (const OutOfMemory&) {
    return then_copied();  // Its batches shrink to fit.
  }
}

template Product<double> multiply_to_host(const Csr<double>&, const Csr<double>&,
                                          const Options<double>&, const DownloadOptions&);
template Product<float> multiply_to_host(const Csr<float>&, const Csr<float>&,
                                         const Options<float>&, const DownloadOptions&);
template Product<Complex> multiply_to_host(const Csr<Complex>&, const Csr<Complex>&,
                                           const Options<Complex>&, const DownloadOptions&);

}  // namespace yoke::spgemm
