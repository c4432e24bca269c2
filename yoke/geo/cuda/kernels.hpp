#pragma once

#include <cuda_runtime.h>

#include <yoke/geo/tasks/processor.hpp>

/// The GPU's kernels that cuBLAS does not have. Each is as Processor describes it, is only queued,
/// and takes addresses on the GPU.
namespace yoke::geo::detail::kernels {

void generate(Matrix row_points, Matrix column_points, const double* coefficients,
              const table::Lookup& lookup, Matrix to, cudaStream_t stream);

/// After cuSOLVER's factorisation, which has set the note's `failed_pivot`: clears the upper half,
/// and adds the determinant and a stricter look at the pivots.
void finish_factor(Matrix a, Note* note, cudaStream_t stream);

void add_row_squares(Matrix a, double* sums, cudaStream_t stream);
void unpack(Matrix from, double* to, cudaStream_t stream);
void pack_floats(const double* from, Matrix to, cudaStream_t stream);
/// Adds to the note's `squared_norm`.
void pack_halves(const double* from, Matrix to, Note* note, cudaStream_t stream);

}  // namespace yoke::geo::detail::kernels
