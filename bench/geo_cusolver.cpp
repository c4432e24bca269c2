#include "geo_cusolver.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/core/detail/cuda.cuh>
#include <yoke/geo/covariance/covariance_table.hpp>
#include <yoke/geo/cuda/kernels.hpp>
#include <yoke/geo/cuda/libraries.hpp>

namespace yoke::bench {
namespace {

using geo::detail::check;

/// The correlation matrix in the data's own order, as one square.
class Square {
 public:
  Square(const geo::Observations& data, const geo::Parameters& parameters, const Device& gpu)
      : side_(static_cast<int>(data.size())),
        correlation_({geo::Form(), geo::Domain()}, parameters),
        coefficients_(gpu, correlation_.coefficients()),
        entries_(gpu, data.size() * data.size()) {
    std::vector<double> axes;
    for (const geo::Column& axis : data.places.coordinates) {
      axes.insert(axes.end(), axis.values.begin(), axis.values.end());
    }
    namespace column = geo::detail::point_column;
    axes.resize(column::scale * data.size());
    axes.resize(column::count * data.size(), 1);
    points_ = Buffer<double>(gpu, axes);
  }

  double* generate(cudaStream_t stream) {
    const geo::detail::TileView points{points_.data(), side_, geo::detail::point_column::count};
    geo::detail::kernels::generate({points, points, coefficients_.data(), correlation_.lookup()},
                                   {entries_.data(), side_, side_}, stream);
    return entries_.data();
  }

 private:
  int side_;
  geo::detail::CovarianceTable correlation_;
  Buffer<double> coefficients_;
  Buffer<double> entries_;
  Buffer<double> points_;
};

double loglik_from(const double* factor, const geo::Observations& data, double scale,
                   const Device& gpu, cudaStream_t stream) {
  const auto n = static_cast<std::int64_t>(data.size());
  Buffer<double> solved(gpu, data.value.values);
  Buffer<double> diagonal(gpu, data.size());
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  check(cublasSetStream(blas, stream));
  check(cublasDtrsv_64(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, factor,
                       n, solved.data(), 1));
  check(cublasDcopy_64(blas, n, factor, n + 1, diagonal.data(), 1));
  double sum = static_cast<double>(n) * std::log(2 * std::numbers::pi * scale);
  for (const double value : solved.to_vector()) sum += value * value / scale;
  for (const double pivot : diagonal.to_vector()) sum += 2 * std::log(pivot);
  check(cublasDestroy(blas));
  return -sum / 2;
}

}  // namespace

BareCholesky bare_cholesky(const geo::Observations& data, const geo::Parameters& parameters,
                           const Device& gpu) {
  cudaStream_t stream = detail::activate(gpu).stream;
  const auto n = static_cast<std::int64_t>(data.size());
  Square square(data, parameters, gpu);
  double* const a = square.generate(stream);

  cusolverDnHandle_t solver = nullptr;
  check(cusolverDnCreate(&solver));
  check(cusolverDnSetStream(solver, stream));
  std::size_t on_gpu = 0;
  std::size_t on_host = 0;
  check(cusolverDnXpotrf_bufferSize(solver, nullptr, CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F, a, n,
                                    CUDA_R_64F, &on_gpu, &on_host));
  Buffer<std::byte> workspace(gpu, on_gpu);
  std::vector<std::byte> host_workspace(on_host);
  Buffer<int> failed_pivot(gpu, 1);

  std::vector<double> times(6);
  for (double& time : times) {
    square.generate(stream);
    gpu.synchronize();
    const auto start = std::chrono::steady_clock::now();
    check(cusolverDnXpotrf(solver, nullptr, CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F, a, n, CUDA_R_64F,
                           workspace.data(), on_gpu, host_workspace.data(), on_host,
                           failed_pivot.data()));
    gpu.synchronize();
    time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  check(cusolverDnDestroy(solver));
  if (failed_pivot.get(0) != 0) throw Error("cuSOLVER found the matrix not positive definite");

  times.erase(times.begin());  // The warm-up.
  std::ranges::sort(times);
  return {times[times.size() / 2],
          loglik_from(a, data, parameters.variance + parameters.nugget, gpu, stream)};
}

}  // namespace yoke::bench
