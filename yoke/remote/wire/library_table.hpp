#pragma once

#include <cstdint>

#include <cublasLt.h>
#include <cusolverDn.h>
#if YOKE_HAS_CUDNN
#include <cudnn.h>
#endif

/// The functions of cuBLASLt, cuDNN and cuSOLVER that can be called on a borrowed GPU. A function's
/// place in its library's table is its number on the wire, so only the ends can grow without a new
/// version of the protocol.
///
/// A row is X(name, a letter for each parameter). The types come from NVIDIA's prototypes, which
/// the letters are checked against when they are compiled. The shim defines the function of an X
/// row by itself. That of a Y row is written by hand, and uses the row.
///   H   the library's handle          T   a stream
///   v   a number                      k   a number that says which attribute is set
///   y   the data type of the scalars that go with this descriptor
///   d   a pointer to the device       z   a pointer that must be null
///   s   a scalar on the host          i   one struct on the host, or null
///   aN  an array on the host, whose length is parameter N, counted from 0
///   o   one result on the host        rN  an array of results, whose length is parameter N
///   O   a tensor descriptor that gets a result
///   w   a workspace on the host, whose size is the next parameter
///   D   a descriptor, or null
///   N   the descriptor that is created; S, that is set; X, that is destroyed
// clang-format off
#define YOKE_CUBLAS_LT_FUNCTIONS(X, Y) \
  X(cublasLtMatmulDescCreate, "Nvy") \
  Y(cublasLtMatmulDescSetAttribute, "Ska3v") \
  X(cublasLtMatmulDescDestroy, "X") \
  X(cublasLtMatrixLayoutCreate, "Nvvvv") \
  X(cublasLtMatrixLayoutSetAttribute, "Ska3v") \
  X(cublasLtMatrixLayoutDestroy, "X") \
  X(cublasLtMatmulPreferenceCreate, "N") \
  X(cublasLtMatmulPreferenceSetAttribute, "Ska3v") \
  X(cublasLtMatmulPreferenceDestroy, "X") \
  X(cublasLtMatmulAlgoGetHeuristic, "HDDDDDDvr7o") \
  X(cublasLtMatmul, "HDsdDdDsdDdDidvT")

#if YOKE_HAS_CUDNN
#define YOKE_CUDNN_FUNCTIONS(X, Y) \
  YOKE_CUDNN_DESCRIPTOR(X, Tensor) \
  X(cudnnSetTensor4dDescriptor, "Svyvvvv") \
  X(cudnnSetTensorNdDescriptor, "Syva2a2") \
  X(cudnnGetTensorNdDescriptor, "Dvoor1r1") \
  YOKE_CUDNN_DESCRIPTOR(X, Filter) \
  X(cudnnSetFilterNdDescriptor, "Syvva3") \
  X(cudnnGetFilterNdDescriptor, "Dvooor1") \
  YOKE_CUDNN_DESCRIPTOR(X, Activation) \
  X(cudnnSetActivationDescriptor, "Svvv") \
  \
  X(cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize, "HvvDDDDDo") \
  X(cudnnGetBatchNormalizationBackwardExWorkspaceSize, "HvvDDDDDDDo") \
  X(cudnnGetBatchNormalizationTrainingExReserveSpaceSize, "HvvDDo") \
  X(cudnnBatchNormalizationForwardInference, "HvssDdDdDddddv") \
  X(cudnnBatchNormalizationForwardTrainingEx, "HvvssDdDdDdDddvddvddDdvdv") \
  X(cudnnBatchNormalizationBackwardEx, "HvvssssDdDdDdDdDdDddddvddDdvdv") \
  \
  YOKE_CUDNN_DESCRIPTOR(X, Dropout) \
  X(cudnnDropoutGetStatesSize, "Ho") \
  Y(cudnnSetDropoutDescriptor, "SHvdvv") \
  X(cudnnRestoreDropoutDescriptor, "SHvdvv") \
  YOKE_CUDNN_DESCRIPTOR(X, RNN) \
  X(cudnnSetRNNDescriptor_v8, "SvvvvvvvvvvvvDv") \
  YOKE_CUDNN_DESCRIPTOR(X, RNNData) \
  X(cudnnSetRNNDataDescriptor, "Svvvvva4z") \
  X(cudnnGetRNNTempSpaceSizes, "HDvDoo") \
  X(cudnnGetRNNWeightSpaceSize, "HDo") \
  Y(cudnnGetRNNWeightParams, "HDvvdvOoOo") \
  X(cudnnRNNForward, "HDvdDdDdDddDddvdvdvd") \
  X(cudnnRNNBackwardData_v8, "HDdDddDdDdddDdddvdvdvd") \
  X(cudnnRNNBackwardWeights_v8, "HDvdDdDdDdvdvdvd") \
  \
  YOKE_CUDNN_DESCRIPTOR(X, SpatialTransformer) \
  X(cudnnSetSpatialTransformerNdDescriptor, "Svyva3") \
  X(cudnnSpatialTfGridGeneratorForward, "HDdd") \
  X(cudnnSpatialTfGridGeneratorBackward, "HDdd") \
  X(cudnnSpatialTfSamplerForward, "HDsDddsDd") \
  X(cudnnSpatialTfSamplerBackward, "HDsDdsDdsDddsd")
#else
#define YOKE_CUDNN_FUNCTIONS(X, Y)
#endif

#define YOKE_CUDNN_DESCRIPTOR(X, kind) \
  X(cudnnCreate##kind##Descriptor, "N") X(cudnnDestroy##kind##Descriptor, "X")

#define YOKE_CUSOLVER_FUNCTIONS(X, Y) \
  X(cusolverDnCreateParams, "N") X(cusolverDnDestroyParams, "X") \
  X(cusolverDnCreateSyevjInfo, "N") X(cusolverDnDestroySyevjInfo, "X") \
  X(cusolverDnCreateGesvdjInfo, "N") X(cusolverDnDestroyGesvdjInfo, "X") \
  X(cusolverDnXgesvdjSetMaxSweeps, "Sv") \
  X(cusolverDnXgesvdjSetSortEig, "Sv") \
  X(cusolverDnXgesvdjSetTolerance, "Sv") \
  \
  YOKE_SOLVER_ALL(X, geqrf, "Hvvdvddvd", "Hvvdvo") \
  YOKE_SOLVER_ALL(X, gesvd, "Hvvvvdvddvdvdvdd", "Hvvo") \
  YOKE_SOLVER_ALL(X, gesvdaStridedBatched, "Hvvvvdvvdvdvvdvvdvdzv", "Hvvvvdvvdvdvvdvvov") \
  YOKE_SOLVER_ALL(X, gesvdj, "HvvvvdvddvdvdvdD", "HvvvvdvddvdvoD") \
  YOKE_SOLVER_ALL(X, gesvdjBatched, "HvvvdvddvdvdvdDv", "HvvvdvddvdvoDv") \
  YOKE_SOLVER_ALL(X, getrf, "Hvvdvddd", "Hvvdvo") \
  YOKE_SOLVER_ALL(X, potrf, "Hvvdvdvd", "Hvvdvo") \
  YOKE_SOLVER_ALL(X, sytrf, "Hvvdvddvd", "Hvdvo") \
  YOKE_SOLVER_PAIRS(X, orgqr, ungqr, "Hvvvdvddvd", "Hvvvdvdo") \
  YOKE_SOLVER_PAIRS(X, ormqr, unmqr, "Hvvvvvdvddvdvd", "Hvvvvvdvddvo") \
  YOKE_SOLVER_PAIRS(X, syevd, heevd, "Hvvvdvddvd", "Hvvvdvdo") \
  YOKE_SOLVER_PAIRS(X, syevj, heevj, "HvvvdvddvdD", "HvvvdvdoD") \
  YOKE_SOLVER_PAIRS(X, syevjBatched, heevjBatched, "HvvvdvddvdDv", "HvvvdvdoDv") \
  YOKE_SOLVER_PLAIN(X, getrs, "Hvvvdvddvd") \
  YOKE_SOLVER_PLAIN(X, potrfBatched, "Hvvdvdv") \
  YOKE_SOLVER_PLAIN(X, potrs, "Hvvvdvdvd") \
  YOKE_SOLVER_PLAIN(X, potrsBatched, "Hvvvdvdvdv") \
  \
  YOKE_SOLVER_ONE(X, Xgeev, "HDvvvvdvvdvdvvdvvdvwvd", "HDvvvvdvvdvdvvdvvoo") \
  YOKE_SOLVER_ONE(X, Xgeqrf, "HDvvvdvvdvdvwvd", "HDvvvdvvdvoo") \
  YOKE_SOLVER_ONE(X, Xpotrf, "HDvvvdvvdvwvd", "HDvvvdvvoo") \
  YOKE_SOLVER_ONE(X, XsyevBatched, "HDvvvvdvvdvdvwvdv", "HDvvvvdvvdvoov") \
  YOKE_SOLVER_ONE(X, Xsyevd, "HDvvvvdvvdvdvwvd", "HDvvvvdvvdvoo") \
  YOKE_SOLVER_ONE(X, Xsytrs, "Hvvvvdvdvdvdvwvd", "Hvvvvdvdvdvoo") \
  X(cusolverDnXpotrs, "HDvvvvdvvdvd")

// Most of cuSOLVER's routines come in four precisions, each with a query for its workspace.
#define YOKE_SOLVER_ONE(X, name, letters, query) \
  X(cusolverDn##name, letters) X(cusolverDn##name##_bufferSize, query)
#define YOKE_SOLVER_PAIRS(X, real, complex, ...) \
  YOKE_SOLVER_ONE(X, S##real, __VA_ARGS__) YOKE_SOLVER_ONE(X, D##real, __VA_ARGS__) \
  YOKE_SOLVER_ONE(X, C##complex, __VA_ARGS__) YOKE_SOLVER_ONE(X, Z##complex, __VA_ARGS__)
#define YOKE_SOLVER_ALL(X, name, ...) YOKE_SOLVER_PAIRS(X, name, name, __VA_ARGS__)
#define YOKE_SOLVER_PLAIN(X, name, letters) \
  X(cusolverDnS##name, letters) X(cusolverDnD##name, letters) \
  X(cusolverDnC##name, letters) X(cusolverDnZ##name, letters)
// clang-format on
