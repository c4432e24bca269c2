#pragma once

#include <cuda_runtime.h>

#include <yoke/geo/tasks/processor.hpp>

/// The GPU's kernels that cuBLAS does not have. Each is as Processor describes it, is only queued,
/// and takes addresses on the GPU.
namespace yoke::geo::detail::kernels {

void generate(const Source& source, Matrix to, cudaStream_t stream);

/// After cuSOLVER's factorisation, which has set the note's `failed_pivot`: clears the upper half,
/// and adds the determinant and a stricter look at the pivots.
void finish_factor(Matrix a, Note* note, cudaStream_t stream);

inline constexpr int narrow_solve = 64;
/// As `solve`, for at most `narrow_solve` columns. The triangle is part of a tile of `lower_rows`.
void solve_narrow(const double* lower, int lower_rows, Matrix b, cudaStream_t stream);

void add_row_squares(Matrix a, double* sums, cudaStream_t stream);
void subtract_thin_product(Matrix a, Matrix b, Way way, Matrix c, cudaStream_t stream);
void subtract_correlations(Matrix a, const Source& h, Matrix c, cudaStream_t stream);

void fill_identity(Matrix a, cudaStream_t stream);
void unpack(Matrix from, double* to, cudaStream_t stream);
void pack_floats(const double* from, Matrix to, cudaStream_t stream);
/// Adds to the note's norms.
void pack_halves(const double* from, Matrix inverse, Matrix to, Note* note, cudaStream_t stream);

}  // namespace yoke::geo::detail::kernels
