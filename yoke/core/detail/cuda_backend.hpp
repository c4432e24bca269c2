#pragma once

#include <memory>

#include <yoke/core/detail/backend.hpp>

namespace yoke::detail {

/// `threads` share the host's side of large copies.
std::shared_ptr<Backend> make_cuda_backend(int ordinal, int threads);

}  // namespace yoke::detail
