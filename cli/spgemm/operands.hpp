#pragma once

#include <memory>

#include <yoke/core/csr.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/io/triples.hpp>
#include <yoke/spgemm/shared.hpp>

#include "flags.hpp"

namespace yoke::cli {

/// A product's matrices, where it is made. A file that is named twice is read and held once.
template <class Matrix>
struct LoadedOperands {
  std::shared_ptr<const Matrix> a;
  std::shared_ptr<const Matrix> b;
  std::shared_ptr<const Matrix> mask;             ///< Null without --mask.
  std::shared_ptr<const io::ProductNames> names;  ///< Null unless the files are tables.
};

// These throw InputError, naming the files, if their shapes do not match.

template <class Value>
LoadedOperands<Csr<Value>> load_operands(const SpgemmFlags& flags, const Device& device,
                                         const ProgressCallback& progress);

/// Under MPI, each rank reads only its share of a matrix, but the whole of a table.
template <class Value>
LoadedOperands<spgemm::SharedMatrix<Value>> distribute_operands(const SpgemmFlags& flags,
                                                                const Group& group,
                                                                const ProgressCallback& progress);

}  // namespace yoke::cli
