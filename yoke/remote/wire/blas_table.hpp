#pragma once

#include <cstdint>
#include <type_traits>

#include <cublas_v2.h>

/// The routines of cuBLAS that can be called on a borrowed GPU. A routine's place here is its
/// number on the wire, so only the end can grow without a new version of the protocol.
///
/// A row is X(name, the count of arguments after the handle, a letter for each pointer among them).
/// The types come from cuBLAS's prototypes, which the rest is checked against when it is compiled.
///   d  on the device
///   s  a scalar, on the host or the device as the pointer mode says
///   r  a result, likewise
///   h  a result that is always on the host
// clang-format off
#define YOKE_BLAS_ROUTINES(X) \
  YOKE_BLAS_ALL(X, axpy_v2, 6, "sdd") \
  YOKE_BLAS_ALL(X, scal_v2, 4, "sd") \
  YOKE_BLAS_TWO(X, Cs, Zd, scal_v2, 4, "sd") \
  YOKE_BLAS_ALL(X, copy_v2, 5, "dd") \
  YOKE_BLAS_ALL(X, swap_v2, 5, "dd") \
  YOKE_BLAS_TWO(X, S, D, dot_v2, 6, "ddr") \
  YOKE_BLAS_TWO(X, C, Z, dotu_v2, 6, "ddr") \
  YOKE_BLAS_TWO(X, C, Z, dotc_v2, 6, "ddr") \
  YOKE_BLAS_FOUR(X, S, D, Sc, Dz, nrm2_v2, 4, "dr") \
  YOKE_BLAS_FOUR(X, S, D, Sc, Dz, asum_v2, 4, "dr") \
  YOKE_BLAS_FOUR(X, Is, Id, Ic, Iz, amax_v2, 4, "dr") \
  YOKE_BLAS_FOUR(X, Is, Id, Ic, Iz, amin_v2, 4, "dr") \
  YOKE_BLAS_ALL(X, rot_v2, 7, "ddss") \
  YOKE_BLAS_TWO(X, Cs, Zd, rot_v2, 7, "ddss") \
  \
  YOKE_BLAS_ALL(X, gemv_v2, 11, "sddsd") \
  YOKE_BLAS_TWO(X, S, D, ger_v2, 9, "sddd") \
  YOKE_BLAS_TWO(X, C, Z, geru_v2, 9, "sddd") \
  YOKE_BLAS_TWO(X, C, Z, gerc_v2, 9, "sddd") \
  YOKE_BLAS_ALL(X, symv_v2, 10, "sddsd") \
  YOKE_BLAS_TWO(X, C, Z, hemv_v2, 10, "sddsd") \
  YOKE_BLAS_ALL(X, trsv_v2, 8, "dd") \
  YOKE_BLAS_ALL(X, trmv_v2, 8, "dd") \
  YOKE_BLAS_ALL(X, syr_v2, 7, "sdd") \
  YOKE_BLAS_TWO(X, C, Z, her_v2, 7, "sdd") \
  \
  YOKE_BLAS_ALL(X, gemm_v2, 13, "sddsd") \
  YOKE_BLAS_ALL(X, syrk_v2, 10, "sdsd") \
  YOKE_BLAS_TWO(X, C, Z, herk_v2, 10, "sdsd") \
  YOKE_BLAS_ALL(X, syr2k_v2, 12, "sddsd") \
  YOKE_BLAS_ALL(X, symm_v2, 12, "sddsd") \
  YOKE_BLAS_TWO(X, C, Z, hemm_v2, 12, "sddsd") \
  YOKE_BLAS_ALL(X, trsm_v2, 11, "sdd") \
  YOKE_BLAS_ALL(X, trmm_v2, 13, "sddd") \
  YOKE_BLAS_ALL(X, geam, 12, "sdsdd") \
  YOKE_BLAS_ALL(X, dgmm, 9, "ddd") \
  \
  YOKE_BLAS_ALL(X, gemmBatched, 14, "sddsd") \
  YOKE_BLAS_ALL(X, gemmStridedBatched, 17, "sddsd") \
  YOKE_BLAS_ALL(X, trsmBatched, 12, "sdd") \
  YOKE_BLAS_LAPACK(X, getrfBatched, 6, "ddd") \
  YOKE_BLAS_LAPACK(X, getriBatched, 8, "dddd") \
  YOKE_BLAS_LAPACK(X, getrsBatched, 10, "dddh") \
  \
  YOKE_BLAS_ONE(X, Hgemm, 13, "sddsd") \
  YOKE_BLAS_ONE(X, HgemmBatched, 14, "sddsd") \
  YOKE_BLAS_ONE(X, HgemmStridedBatched, 17, "sddsd") \
  YOKE_BLAS_TWO(X, S, C, gemmEx, 16, "sddsd") \
  YOKE_BLAS_ONE(X, GemmEx, 18, "sddsd") \
  YOKE_BLAS_ONE(X, GemmBatchedEx, 19, "sddsd") \
  YOKE_BLAS_ONE(X, GemmStridedBatchedEx, 22, "sddsd") \
  \
  YOKE_BLAS_LAPACK(X, geqrfBatched, 7, "ddh") \
  YOKE_BLAS_LAPACK(X, gelsBatched, 11, "ddhd")

// Most routines come in several precisions, and each with sizes of 32 bits and of 64.
#define YOKE_BLAS_ONE(X, name, ...) X(cublas##name, __VA_ARGS__) X(cublas##name##_64, __VA_ARGS__)
#define YOKE_BLAS_TWO(X, a, b, name, ...) \
  YOKE_BLAS_ONE(X, a##name, __VA_ARGS__) YOKE_BLAS_ONE(X, b##name, __VA_ARGS__)
#define YOKE_BLAS_FOUR(X, a, b, c, d, ...) \
  YOKE_BLAS_TWO(X, a, b, __VA_ARGS__) YOKE_BLAS_TWO(X, c, d, __VA_ARGS__)
#define YOKE_BLAS_ALL(X, ...) YOKE_BLAS_FOUR(X, S, D, C, Z, __VA_ARGS__)
#define YOKE_BLAS_LAPACK(X, name, ...) \
  X(cublasS##name, __VA_ARGS__) X(cublasD##name, __VA_ARGS__) \
  X(cublasC##name, __VA_ARGS__) X(cublasZ##name, __VA_ARGS__)
// clang-format on

namespace yoke::remote::detail {

template <class... T>
auto with_short_sizes(cublasStatus_t (*)(T...))
    -> cublasStatus_t (*)(std::conditional_t<std::is_same_v<T, std::int64_t>, int, T>...);

template <auto Routine>
using WithShortSizes = std::remove_pointer_t<decltype(with_short_sizes(Routine))>;

// cuBLAS's header overloads these for old programs. In this namespace, each name has one type.
#define YOKE_WITHOUT_OVERLOADS(name) extern "C" WithShortSizes<name##_64> name
YOKE_WITHOUT_OVERLOADS(cublasGemmEx);
YOKE_WITHOUT_OVERLOADS(cublasGemmBatchedEx);
YOKE_WITHOUT_OVERLOADS(cublasGemmStridedBatchedEx);

}  // namespace yoke::remote::detail
