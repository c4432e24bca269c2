// Both ends of cuBLAS, joined directly, in front of a mock of the real library.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <random>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <yoke/remote/cuda/blas.hpp>
#include <yoke/remote/shim/exports.hpp>
#include <yoke/remote/wire/blas_call.hpp>
#include <yoke/remote/wire/types.hpp>

#include "mock.hpp"

using namespace yoke::remote::detail;  // NOLINT(google-build-using-namespace)
using testing::ElementsAre;

namespace {

/// What lies between the two ends.
struct Link {
  std::unique_ptr<Blas> blas;
  std::vector<CallMode> modes;
  Bytes last_request;
  int failure = 0;
} between;

}  // namespace

// NOLINTBEGIN(readability-*)
int yoke_create_blas(BlasHandle* /*handle*/) {
  between = {std::make_unique<Blas>()};
  return 0;
}

void* yoke_real_function(const char* /*soname*/, const char* /*name*/) { return nullptr; }

int yoke_destroy_blas(BlasHandle /*handle*/) {
  between = {};
  return 0;
}

int yoke_call_blas(BlasHandle /*handle*/, CUstream_st* given, ByteView request, CallMode mode,
                   std::span<std::byte> result) try {
  between.modes.push_back(mode);
  between.last_request.assign(request.begin(), request.end());
  if (between.failure != 0) return between.failure;
  const Bytes reply = between.blas->call(given, request);
  if (reply.size() != result.size()) return cudaErrorUnknown;
  std::ranges::copy(reply, result.begin());
  return 0;
} catch (const CallError& error) {
  return error.code();
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind) {
  if (width > std::min(to_pitch, from_pitch)) return cudaErrorInvalidPitchValue;
  for (size_t row = 0; row < height; ++row) {
    std::memcpy(static_cast<char*>(to) + row * to_pitch,
                static_cast<const char*>(from) + row * from_pitch, width);
  }
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t) {
  return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t) {
  return cudaMemcpy(to, from, bytes, kind);
}
// NOLINTEND(readability-*)

namespace {

constexpr cublasStatus_t success = CUBLAS_STATUS_SUCCESS;
constexpr cublasStatus_t invalid = CUBLAS_STATUS_INVALID_VALUE;

class Cublas : public testing::Test {
 protected:
  void SetUp() override {
    setenv("LD_LIBRARY_PATH", DECOY_FOLDER "::" MOCK_FOLDER, 1);
    ASSERT_EQ(cublasCreate(&handle_), success);
  }

  void TearDown() override { EXPECT_EQ(cublasDestroy(handle_), success); }

  static const MockRecord& seen() {
    void* mock = dlopen(MOCK_FOLDER "/libcublas.so.13", RTLD_LAZY);
    return *static_cast<const MockRecord*>(dlsym(mock, "mock_record"));
  }

  cublasStatus_t axpy(const float* alpha) {
    return cublasSaxpy(handle_, 2, alpha, x_.data(), 1, y_.data(), 2);
  }

  cublasStatus_t gemm(int lda, double* c, double alpha = 2) {
    static const std::array<double, 4> a{1, 2, 3, 4};
    const double beta = 10;
    return cublasDgemm(handle_, CUBLAS_OP_N, CUBLAS_OP_N, 2, 1, 2, &alpha, a.data(), lda, a.data(),
                       2, &beta, c, 2);
  }

  cublasHandle_t handle_ = nullptr;
  const float three_ = 3;
  std::array<float, 2> x_{1, 2};
  std::array<float, 3> y_{10, 20, 30};
};

TEST_F(Cublas, ScalarsOnTheHostTravelByValue) {
  ASSERT_EQ(axpy(&three_), success);
  EXPECT_THAT(y_, ElementsAre(13, 20, 36));
  EXPECT_NE(seen().alpha, &three_);

  std::array<double, 2> c{1, 2};
  ASSERT_EQ(gemm(2, c.data()), success);
  EXPECT_THAT(c, ElementsAre(24, 40));
}

TEST_F(Cublas, ScalarsAndResultsOnTheDeviceTravelByAddress) {
  ASSERT_EQ(cublasSetPointerMode(handle_, CUBLAS_POINTER_MODE_DEVICE), success);
  ASSERT_EQ(axpy(&three_), success);
  EXPECT_EQ(seen().alpha, &three_);

  const std::array<double, 2> x{3, 4};
  double dot = 0;
  ASSERT_EQ(cublasDdot(handle_, 2, x.data(), 1, x.data(), 1, &dot), success);
  EXPECT_EQ(dot, 25);

  int info = 1;  // It is on the host in either mode.
  ASSERT_EQ(cublasSgetrsBatched(handle_, CUBLAS_OP_N, 0, 0, {}, 1, {}, {}, 1, &info, 0), success);
  EXPECT_EQ(info, 0);
  EXPECT_THAT(between.modes, ElementsAre(CallMode::confirm, CallMode::confirm, CallMode::fetch));
}

TEST_F(Cublas, ResultsForTheHostAreFetchedAtTheirFullWidth) {
  std::array<std::int64_t, 2> index{0, -1};
  ASSERT_EQ(cublasIsamax_64(handle_, 1L << 40, x_.data(), -3, index.data()), success);
  EXPECT_THAT(index, ElementsAre((1L << 40) - 3, -1));
  EXPECT_THAT(between.modes, ElementsAre(CallMode::fetch));
}

TEST_F(Cublas, OnlyTheLikeOfAnAcceptedCallIsPosted) {
  alignas(16) std::array<double, 4> c{};
  EXPECT_EQ(gemm(2, c.data()), success);
  EXPECT_EQ(gemm(2, &c[2], 5), success);
  EXPECT_THAT(between.modes, ElementsAre(CallMode::confirm, CallMode::post));

  between.modes.clear();
  EXPECT_EQ(gemm(2, &c[1]), success);
  EXPECT_EQ(gemm(2, nullptr), invalid);
  EXPECT_EQ(gemm(1, c.data()), invalid);
  EXPECT_EQ(gemm(1, c.data()), invalid);
  EXPECT_EQ(between.modes, std::vector(4, CallMode::confirm));
}

TEST_F(Cublas, UntypedScalarsHaveTheSizeOfTheComputeType) {
  std::array<unsigned char, 16> ones{};
  ones.fill(1);
  const auto bytes_sent = [&](cudaDataType type, cublasComputeType_t compute) {
    EXPECT_EQ(cublasGemmStridedBatchedEx(handle_, CUBLAS_OP_N, CUBLAS_OP_T, 1, 2, 3, ones.data(),
                                         {}, type, 4, 1L << 35, {}, type, 5, 6, ones.data(), {},
                                         type, 7, -8, 9, compute, CUBLAS_GEMM_DEFAULT),
              success);
    return std::ranges::count(seen().alpha_bytes, 1);
  };
  EXPECT_EQ(bytes_sent(CUDA_R_16F, CUBLAS_COMPUTE_16F), 2);
  EXPECT_EQ(bytes_sent(CUDA_R_16F, CUBLAS_COMPUTE_32F), 4);
  EXPECT_EQ(bytes_sent(CUDA_R_32I, CUBLAS_COMPUTE_32I), 4);
  EXPECT_EQ(bytes_sent(CUDA_C_32F, CUBLAS_COMPUTE_32F_FAST_TF32), 8);
  EXPECT_EQ(bytes_sent(CUDA_R_64F, CUBLAS_COMPUTE_64F), 8);
  EXPECT_EQ(bytes_sent(CUDA_C_64F, CUBLAS_COMPUTE_64F), 16);
  EXPECT_THAT(seen().numbers, ElementsAre(1L << 35, -8, 9, CUBLAS_GEMM_DEFAULT));
}

TEST_F(Cublas, ANewRealHandleGetsAllTheSettings) {
  alignas(256) std::array<char, 512> workspace{};
  auto* stream = reinterpret_cast<cudaStream_t>(&x_);
  ASSERT_EQ(cublasSetStream(handle_, stream), success);
  ASSERT_EQ(cublasSetWorkspace(handle_, workspace.data(), workspace.size()), success);
  ASSERT_EQ(cublasSetPointerMode(handle_, CUBLAS_POINTER_MODE_DEVICE), success);
  ASSERT_EQ(cublasSetMathMode(handle_, CUBLAS_TF32_TENSOR_OP_MATH), success);
  ASSERT_EQ(cublasSetAtomicsMode(handle_, CUBLAS_ATOMICS_ALLOWED), success);
  ASSERT_EQ(cublasSetSmCountTarget(handle_, 12), success);
  ASSERT_EQ(axpy(&three_), success);

  auto* moved_stream = reinterpret_cast<cudaStream_t>(&y_);
  Blas().call(moved_stream, between.last_request);
  EXPECT_EQ(seen().stream, moved_stream);
  EXPECT_EQ(seen().workspace, workspace.data());
  EXPECT_EQ(seen().workspace_bytes, workspace.size());
  EXPECT_EQ(seen().pointer_mode, CUBLAS_POINTER_MODE_DEVICE);
  EXPECT_EQ(seen().math_mode, CUBLAS_TF32_TENSOR_OP_MATH);
  EXPECT_EQ(seen().atomics_mode, CUBLAS_ATOMICS_ALLOWED);
  EXPECT_EQ(seen().multiprocessors, 12);

  ASSERT_EQ(cublasSetStream(handle_, stream), success);
  ASSERT_EQ(axpy(&three_), success);
  EXPECT_EQ(seen().stream, stream);
  EXPECT_EQ(seen().workspace, nullptr);
}

TEST_F(Cublas, ASettingThatIsRefusedChangesNothing) {
  ASSERT_EQ(cublasSetMathMode(handle_, CUBLAS_PEDANTIC_MATH), success);
  EXPECT_EQ(cublasSetMathMode(handle_, static_cast<cublasMath_t>(7)), invalid);
  cublasMath_t mode{};
  ASSERT_EQ(cublasGetMathMode(handle_, &mode), success);
  EXPECT_EQ(mode, CUBLAS_PEDANTIC_MATH);
}

TEST_F(Cublas, MistakesAndFailuresGiveStatuses) {
  EXPECT_EQ(cublasSscal(nullptr, 2, &three_, x_.data(), 1), CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(cublasSetStream(nullptr, nullptr), CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(axpy(nullptr), invalid);
  EXPECT_EQ(cublasSnrm2(handle_, 2, x_.data(), 1, nullptr), invalid);
  EXPECT_EQ(cublasGetStream(handle_, nullptr), invalid);
  // The mock lacks this one.
  EXPECT_EQ(cublasSscal(handle_, 2, &three_, x_.data(), 1), CUBLAS_STATUS_NOT_SUPPORTED);
  between.failure = cudaErrorIllegalAddress;
  EXPECT_EQ(axpy(&three_), CUBLAS_STATUS_EXECUTION_FAILED);
}

TEST(CublasCopies, FollowTheirStrides) {
  const std::array from{1, 2, 3, 4, 5, 6};
  std::array<int, 6> to{};
  ASSERT_EQ(cublasSetVector(2, sizeof(int), from.data(), 3, to.data(), 2), success);
  EXPECT_THAT(to, ElementsAre(1, 0, 4, 0, 0, 0));
  ASSERT_EQ(cublasGetMatrixAsync(2, 2, sizeof(int), from.data(), 3, to.data(), 4, {}), success);
  EXPECT_THAT(to, ElementsAre(1, 2, 4, 0, 4, 5));
  ASSERT_EQ(cublasSetMatrix_64(3, 2, sizeof(int), from.data(), 3, to.data(), 3), success);
  EXPECT_EQ(to, from);
  EXPECT_EQ(cublasGetVector(2, sizeof(int), from.data(), 0, to.data(), 1), invalid);
  EXPECT_EQ(cublasSetMatrix(3, 2, 4, from.data(), 2, to.data(), 3), CUBLAS_STATUS_MAPPING_ERROR);
}

TEST(CublasTable, AgreesWithTheRealLibrary) {
  void* real = dlopen(REAL_CUBLAS, RTLD_LAZY | RTLD_LOCAL);
  ASSERT_NE(real, nullptr);
  for (const BlasRoutine& routine : blas_routines()) {
    EXPECT_NE(dlsym(real, routine.name), nullptr) << routine.name;
  }
  using Text = const char* (*)(int);
  for (int number = 0; number <= CUBLAS_STATUS_LICENSE_ERROR + 1; ++number) {
    const auto status = static_cast<cublasStatus_t>(number);
    EXPECT_STREQ(cublasGetStatusName(status),
                 reinterpret_cast<Text>(dlsym(real, "cublasGetStatusName"))(number));
    EXPECT_STREQ(cublasGetStatusString(status),
                 reinterpret_cast<Text>(dlsym(real, "cublasGetStatusString"))(number));
  }
}

TEST(CublasRequest, OfAnotherLengthRoutineOrPointerModeIsMalformed) {
  const auto decode = [](const BlasCall& call) {
    return decode_blas_call(std::as_bytes(std::span(&call, 1)));
  };
  EXPECT_THROW(decode({.routine = blas_routines().size()}), Malformed);
  EXPECT_THROW(decode({.settings = {.pointer_mode = 2}}), Malformed);
  for (std::size_t size = 0; size < 2 * sizeof(BlasCall); ++size) {
    if (size == sizeof(BlasCall)) continue;
    EXPECT_THROW(decode_blas_call(Bytes(size)), Malformed);
  }
}

TEST(CublasRequest, NeverChoosesAnAddressOnTheHost) {
  std::mt19937_64 random(7);
  for (std::size_t number = 0; number < blas_routines().size(); ++number) {
    BlasCall call{.routine = number};
    std::ranges::generate(call.arguments, std::ref(random));
    BlasCall::Scalar result;
    EXPECT_LE(bind_host_arguments(call, result), result.size());
    const BlasRoutine& routine = blas_routines()[number];
    for (std::size_t i = 0; i < routine.count; ++i) {
      if (routine.parameters[i].role < BlasParameter::Role::scalar) continue;
      EXPECT_THAT(std::bit_cast<BlasCall::Scalar*>(call.arguments[i]),
                  testing::AnyOf(&result, call.scalars.data(), &call.scalars[1]))
          << routine.name;
    }
  }
}

}  // namespace
