#pragma once

#include <memory>

#include <yoke/remote/wire/channel.hpp>

/// Peers that turn out to be one user's on one machine pass their calls through shared memory, as
/// the two trips through TCP take longer than a launch and its wait. The channel that they began
/// with still wakes a sleeper, and tells when the other is gone. It must outlive the result.
///
/// Each returns null if there is no shortcut. YOKE_REMOTE_SHARED_MEMORY=0 has a client decline.
namespace yoke::remote::detail {

std::unique_ptr<Channel> offer_shortcut(Channel& to_client);
std::unique_ptr<Channel> accept_shortcut(Channel& to_server);

}  // namespace yoke::remote::detail
