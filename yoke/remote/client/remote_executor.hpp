#pragma once

#include <memory>

#include <yoke/remote/client/tether.hpp>
#include <yoke/remote/executor.hpp>

namespace yoke::remote::detail {

/// A GPU behind a server. It and its calls throw LinkError, with the cause, once that is lost.
std::unique_ptr<Executor> borrow(const Place& server, const Application& application);

}  // namespace yoke::remote::detail
