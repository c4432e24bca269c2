#pragma once

#include <memory>

#include <yoke/core/csr.hpp>
#include <yoke/core/progress.hpp>

#include "flags.hpp"

namespace yoke::cli {

/// A product's matrices on its device. A file that is named twice is read and held once.
template <class Value>
struct Operands {
  std::shared_ptr<const Csr<Value>> a;
  std::shared_ptr<const Csr<Value>> b;
  std::shared_ptr<const Csr<Value>> mask;  ///< Null without --mask.
};

/// Throws InputError, naming the files, if their shapes do not match.
template <class Value>
Operands<Value> load_operands(const SpgemmFlags& flags, const Device& device,
                              const ProgressCallback& progress);

}  // namespace yoke::cli
