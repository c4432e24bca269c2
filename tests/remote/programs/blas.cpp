// A loop of cuBLAS calls whose results depend on each of the handle's settings, and cuBLAS's part
// of the walk.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include <cublas_v2.h>

#include "walk.hpp"
#include "workloads.hpp"

namespace programs {

static void require(cublasStatus_t status, const char* what) {
  if (status != CUBLAS_STATUS_SUCCESS) std::fprintf(stderr, "cuBLAS's status is %d\n", status);
  require(status == CUBLAS_STATUS_SUCCESS, what);
}

namespace {

constexpr int n = 256;
constexpr int cells = n * n;
constexpr std::size_t workspace_bytes = 32 << 20;
constexpr cublasOperation_t plain = CUBLAS_OP_N;

int shuffled(int i) { return (5 * i + 3) % n; }

/// Small whole numbers, so that sums are exact in any order.
std::vector<double> whole_numbers() {
  std::vector<double> matrix(cells);
  for (int i = 0; i < cells; ++i) matrix[i] = static_cast<double>(mix(i) % 201) - 100;
  return matrix;
}

std::vector<double> permutation() {
  std::vector<double> matrix(cells);
  for (int i = 0; i < n; ++i) matrix[shuffled(i) + n * i] = 1;
  return matrix;
}

/// -(P X)ᵀ
std::vector<double> next_state(const std::vector<double>& x) {
  std::vector<double> next(cells);
  for (int i = 0; i < cells; ++i) next[i / n + n * shuffled(i % n)] = -x[i];
  return next;
}

/// Squares a matrix whose entries TF32 rounds, so the result's bits show the math mode.
class Square {
 public:
  Square() {
    std::vector<float> entries(cells);
    for (int i = 0; i < cells; ++i) entries[i] = static_cast<float>(mix(i) % 1000) / 999;
    factor_ = upload(entries);
  }

  std::vector<float> compute(cublasHandle_t handle, cudaStream_t stream) const {
    const float one = 1;
    const float zero = 0;
    REQUIRE(cudaMemsetAsync(result_, 0, cells * sizeof(float), stream));
    REQUIRE(cublasSgemm(handle, plain, plain, n, n, n, &one, factor_, n, factor_, n, &zero, result_,
                        n));
    REQUIRE(cudaStreamSynchronize(stream));
    return download(result_, cells);
  }

 private:
  float* factor_ = nullptr;
  float* result_ = allocate<float>(cells);
};

}  // namespace

void multiply_matrices(Rounds rounds) {
  cudaStream_t stream = nullptr;
  cublasHandle_t handle = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  REQUIRE(cublasCreate(&handle));
  REQUIRE(cublasSetStream(handle, stream));
  REQUIRE(cublasSetWorkspace(handle, allocate<char>(workspace_bytes), workspace_bytes));
  const Square square;
  const std::vector<float> precise = square.compute(handle, stream);
  REQUIRE(cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH));
  const std::vector<float> rounded = square.compute(handle, stream);

  std::vector<double> state = whole_numbers();
  const double squares = std::inner_product(state.begin(), state.end(), state.begin(), 0.0);
  const double one = 1;
  const double zero = 0;
  const double* p = upload(permutation());
  double* x = upload(state);
  auto* y = allocate<double>(cells);
  double* scalars = upload(std::vector<double>{-1, 0, 0});
  std::printf("multiplying matrices of %d rows\n", n);

  for (unsigned round = 0; rounds.includes(round); ++round) {
    REQUIRE(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    REQUIRE(cublasDgemm(handle, CUBLAS_OP_T, CUBLAS_OP_T, n, n, n, scalars, x, n, p, n, scalars + 1,
                        y, n));
    REQUIRE(cublasDdot(handle, cells, x, 1, y, 1, scalars + 2));
    REQUIRE(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    REQUIRE(cublasDscal(handle, cells, &zero, x, 1));
    REQUIRE(cublasDaxpy(handle, cells, &one, y, 1, x, 1));
    double found = 0;
    REQUIRE(cublasDdot(handle, cells, x, 1, x, 1, &found));
    REQUIRE(found == squares);
    REQUIRE(square.compute(handle, stream) == rounded);

    const std::vector<double> next = next_state(state);
    REQUIRE(download(x, cells) == next);
    REQUIRE(download(scalars, 3)[2] ==
            std::inner_product(state.begin(), state.end(), next.begin(), 0.0));
    state = next;
  }
  REQUIRE(cublasDestroy(handle));
  std::printf("the squares add up to %.0f\n", squares);
  std::printf("in single precision: %016llx; in TF32: %016llx\n", digest(precise), digest(rounded));
  rounds.report(digest(state));
}

void walk_blas() {
  cublasHandle_t handle = nullptr;
  SEE(cublasCreate(&handle));
  cublasPointerMode_t mode{};
  cublasMath_t math{};
  cudaStream_t stream = cudaStreamPerThread;
  SEE(cublasGetPointerMode(handle, &mode));
  SEE(cublasGetMathMode(handle, &math));
  SEE(cublasGetStream(handle, &stream));
  see("a new handle", mode, math, stream == nullptr);

  const std::vector<float> entries{3, -4, 12, 0};
  auto* a = allocate<float>(4);
  float* c = upload(std::vector<float>(4));
  const float one = 1;
  float norm = 0;
  int largest = 0;
  SEE(cublasSetVector(4, sizeof(float), entries.data(), 1, a, 1));
  SEE(cublasSnrm2(handle, 4, a, 1, &norm));
  SEE(cublasIsamax(handle, 4, a, 1, &largest));
  expect("the norm and the largest entry", std::abs(norm - 13) < 1e-4 && largest == 3);
  SEE(cublasSdot(handle, 0, a, 1, a, 1, &norm));
  see("an empty dot product", norm);

  SEE(cublasSgemm(handle, plain, plain, -1, 2, 2, &one, a, 2, a, 2, &one, c, 2));
  SEE(cublasSgemm(handle, plain, plain, 2, 2, 2, &one, a, 1, a, 2, &one, c, 2));
  SEE(cublasSgemm(handle, plain, plain, 2, 2, 2, &one, a, 2, a, 2, &one, c, 1));
  SEE(cublasSgemm(handle, plain, plain, 0, 0, 0, &one, a, 1, a, 1, &one, c, 1));
  SEE(cublasSgemm(nullptr, plain, plain, 2, 2, 2, &one, a, 2, a, 2, &one, c, 2));
  SEE(cublasSgemv(handle, plain, 2, 2, &one, a, 2, a, 0, &one, c, 1));
  SEE(cublasSetVector(4, 0, entries.data(), 1, a, 1));
  SEE(cublasSetWorkspace(handle, c + 1, 4));

  SEE(cudaMemset(c, 0, 4 * sizeof(float)));  // cuBLAS takes some of those for sound.
  SEE(cublasSgemm(handle, plain, plain, 2, 2, 2, &one, a, 2, a, 2, &one, c, 2));
  std::vector<float> product(4);
  SEE(cublasGetMatrix(2, 2, sizeof(float), c, 2, product.data(), 2));
  expect("a product after the bad calls", product == std::vector<float>{-39, -12, 36, -48});
  SEE(cublasDestroy(handle));
}

}  // namespace programs
