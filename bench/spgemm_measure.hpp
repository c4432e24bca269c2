#pragma once

#include <string>

#include <yoke/core/csr.hpp>

#include "measure.hpp"

/// What the GPU's and the CPU's benchmarks of sparse products share.
namespace yoke::bench {

Csr<double> copy_to(const Device& device, const Csr<double>& matrix);

/// Throws, naming `what`, unless every column and value of `square` is that of A·A, as a plain
/// dense accumulator finds it. `a` is on the CPU and has positive values.
void check_square(const Csr<double>& a, const Csr<double>& square, const std::string& what);

}  // namespace yoke::bench
