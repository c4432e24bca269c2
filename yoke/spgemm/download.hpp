#pragma once

#include <yoke/spgemm/multiply.hpp>

namespace yoke::spgemm {

struct DownloadOptions {
  /// About how many entries the first slice has. Nothing is copied while it is computed, so it is
  /// small. The next two are each four times as large as the one before, and the rest as the third.
  Offset first_slice = Offset{1} << 22;
};

/// What `multiply` gives, but on the host. Unless the product is pruned, it is made in slices of
/// rows, each of which is copied to its final place while the next is computed.
///
/// ```cpp
/// const yoke::Csr<double> on_gpu = std::move(a).move_to(yoke::Device::cuda());
/// const yoke::Csr<double> on_host = yoke::spgemm::multiply_to_host(on_gpu, on_gpu).matrix;
/// ```
template <class Value>
Product<Value> multiply_to_host(const Csr<Value>& a, const Csr<Value>& b,
                                const Options<Value>& options = {},
                                const DownloadOptions& download = {});

}  // namespace yoke::spgemm
