#pragma once

#include <cstddef>

#include <yoke/core/csr.hpp>

/// Whether a product of matrices that are on the host is worth sending to a GPU.
namespace yoke::spgemm {

/// A rough measure of a job, from a sample of its operands.
struct ProductCost {
  double products = 0;     ///< Scalar products.
  double entries = 0;      ///< That are computed, before any pruning.
  double entries_in = 0;   ///< Of the operands, which a GPU must be sent.
  double entries_out = 0;  ///< Of the result, which it must send back.
  double launches = 1;     ///< Products that are made one after another.
};

struct CostOptions {
  bool transpose_a = false;
  bool transpose_b = false;
  Offset most_kept = 0;  ///< A bound on the result's entries, from a mask or `keep_top`; 0 if none.
};

/// Estimates the cost of A B in some microseconds. It reads only the patterns, which are on the
/// CPU. If their shapes do not match, there are no products.
template <class Value>
ProductCost estimate_product(const Csr<Value>& a, const Csr<Value>& b,
                             const CostOptions& options = {});
/// The same for R A P.
ProductCost estimate_galerkin(const Csr<double>& a, const Csr<double>& p);
/// The same for Markov clustering.
ProductCost estimate_clustering(const Csr<double>& similarities);

/// Whether a GPU would finish a job sooner than `threads` of the CPU, transfers included.
///
/// A GPU that is not yet open takes a while to start. That is held against it until the jobs that
/// this function has turned away would together have saved as much.
bool is_faster_on_gpu(const ProductCost& cost, int threads);

}  // namespace yoke::spgemm
