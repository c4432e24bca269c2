#pragma once

#include <cstdint>

#include <yoke/remote/client/job.hpp>

namespace yoke::remote::detail {

/// One side of a copy.
struct End {
  Device* device = nullptr;  ///< Null for the host.
  Rows rows;
  /// If there is one, the address is an offset into it, as its own changes when the device moves.
  const Variable* variable = nullptr;
};

struct Copy {
  End to;
  End from;
  Extent extent;
  Stream stream;
  bool is_async = false;
};

struct Fill {
  End to;
  Extent extent;
  std::uint8_t value = 0;
  Stream stream;
};

// As CUDA does them: they return no sooner than it would, and keep to the stream's order. The
// extents must not be empty.
void submit(Job& job, const Copy& given);
void submit(Job& job, const Fill& fill);

}  // namespace yoke::remote::detail
