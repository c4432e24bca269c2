#pragma once

#include <functional>

#include <yoke/spgemm/multiply.hpp>

namespace yoke::spgemm {

struct DownloadOptions {
  /// Gives another Device on the operands' processor. Its stream copies while theirs computes. This
  /// is called only for a product of several slices.
  std::function<Device()> copier;
  /// The least entries in a slice, on average. A smaller copy would not use the link's whole speed.
  Offset slice_entries = Offset{1} << 24;
};

/// What `multiply` gives, but on the host. Unless the product is pruned, it is made in slices of
/// rows, each of which is copied to its final place while the next is computed.
template <class Value>
Product<Value> multiply_to_host(const Csr<Value>& a, const Csr<Value>& b,
                                const Options<Value>& options, const DownloadOptions& download);

}  // namespace yoke::spgemm
