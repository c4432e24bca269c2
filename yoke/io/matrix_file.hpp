#pragma once

#include <cstdint>
#include <filesystem>

#include <yoke/core/csr.hpp>
#include <yoke/core/device.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/io/output_file.hpp>

namespace yoke::io {

/// Reads a Matrix Market or SciPy .npz file of any shape, perhaps compressed, onto `host`.
///
/// Symmetric storage is expanded, repeated entries are summed and explicit zeros stay. A pattern
/// without repeats has no values. Throws InputError with the file, line and cause.
Csr<double> read_matrix(const std::filesystem::path& path, const Device& host,
                        const ProgressCallback& progress = {});

/// `symmetric` is the caller's promise that the matrix equals its transpose.
enum class Symmetry : std::uint8_t { general, symmetric };

/// Writes a matrix that is on the CPU as Matrix Market, and commits the file. Of a symmetric one
/// only the lower triangle is written. A name that ends in .gz or .zst compresses it.
void write_matrix_market(OutputFile& file, const Csr<double>& matrix,
                         Symmetry symmetry = Symmetry::general);

/// Writes a matrix that is on the CPU for scipy.sparse.load_npz, and commits the file. The format
/// has no symmetric form and no patterns: every entry is written, those of a pattern as 1.
void write_npz(OutputFile& file, const Csr<double>& matrix);

/// write_npz if the file is named .npz, and otherwise write_matrix_market.
void write_matrix(OutputFile& file, const Csr<double>& matrix,
                  Symmetry symmetry = Symmetry::general);

}  // namespace yoke::io
