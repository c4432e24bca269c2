#pragma once

#include <optional>

#include <yoke/spgemm/distributed/part.hpp>

/// Transposes of a distributed matrix. All parts make these calls together.
namespace yoke::spgemm::detail {

/// On the parts' devices. GPUs that have too little memory for the work leave it to their hosts.
template <class Value>
MatrixPart<Value> transposed(const MatrixPart<Value>& part, Communicator& link);

/// Each part transposes its own rows, and sends every part a slab of the result. That takes one
/// exchange, but more memory than sorting in rounds does. If any part lacks it, all get nothing.
template <class Value>
std::optional<RowBlock<Value>> transposed_at_once(const MatrixPart<Value>& part,
                                                  Communicator& link);

}  // namespace yoke::spgemm::detail
