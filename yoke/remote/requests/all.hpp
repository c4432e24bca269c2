#pragma once

#include <yoke/remote/requests/blas.hpp>
#include <yoke/remote/requests/device.hpp>
#include <yoke/remote/requests/graphs.hpp>
#include <yoke/remote/requests/kernels.hpp>
#include <yoke/remote/requests/libraries.hpp>
#include <yoke/remote/requests/memory.hpp>
#include <yoke/remote/requests/streams.hpp>

namespace yoke::remote::detail::requests {

/// Every request that a server understands.
inline constexpr auto all = device_requests + memory_requests + stream_requests + kernel_requests +
                            blas_requests + library_requests + graph_requests;

}  // namespace yoke::remote::detail::requests
