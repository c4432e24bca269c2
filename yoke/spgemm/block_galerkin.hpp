#pragma once

#include <optional>

#include <yoke/core/csr.hpp>

namespace yoke::spgemm {

/// R (A P) on the CPU for matrices whose entries are dense blocks, with the bits that the expanded
/// matrices give. Rows and columns count blocks, and `values` holds each block row by row. Those of
/// P are `fine` by `coarse`. The patterns must be valid.
///
/// Returns nothing if the sizes do not agree, if P is too wide, or if the blocks are not those of
/// elasticity in two or three dimensions.
std::optional<Csr<double>> galerkin_of_blocks(const Csr<double>& r, const Csr<double>& a,
                                              const Csr<double>& p, Index fine, Index coarse);

}  // namespace yoke::spgemm
