#pragma once

#include <chrono>
#include <stop_token>

#include <yoke/remote/place.hpp>
#include <yoke/remote/wire/system.hpp>

/// From places to TCP sockets. Each is closed on exec from the moment that it is made, and sends
/// without delay.
namespace yoke::remote::detail {

/// A client's machine that answers no probe for this long is dead.
inline constexpr std::chrono::seconds longest_absence{30};

/// Tries the host's addresses in turn, which share `limit`. Throws LinkError.
Descriptor dial(const Place& place, std::chrono::milliseconds limit,
                const std::stop_token& stop = {});

/// Throws InputError.
Descriptor listen_at(const Place& place);
/// Does not wait. If it gives none, errno says why.
Descriptor accept_from(const Descriptor& listener);

/// Has the connection fail after `longest_absence`. It is only for one whose peer never lets bytes
/// pile up unread, which counts as absence too.
void watch_peer(const Descriptor& socket);

/// With the host as a number.
Place own_address(const Descriptor& socket);
Place peer_address(const Descriptor& socket);

bool is_on_loopback(const Descriptor& socket);
/// Whether they have an address and their port in common, as this machine resolves them.
bool is_same_server(const Place& one, const Place& other);

}  // namespace yoke::remote::detail
