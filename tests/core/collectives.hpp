#pragma once

#include <array>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include <yoke/core/buffer.hpp>
#include <yoke/core/detail/communicator.hpp>

/// Checks that every kind of Communicator must pass. All parts call them.
namespace yoke::test {

inline void check_all_to_all(detail::Communicator& link) {
  std::vector<int> small(link.size());
  std::vector<std::array<int, 100>> large(link.size());
  std::vector<std::vector<int>> lists(link.size());
  for (int peer = 0; peer < link.size(); ++peer) {
    small[peer] = 100 * link.rank() + peer;
    large[peer].fill(small[peer]);
    lists[peer].assign(peer, link.rank());
  }
  small = link.all_to_all(small);
  large = link.all_to_all(large);
  lists = link.all_to_all_v(lists);
  for (int peer = 0; peer < link.size(); ++peer) {
    EXPECT_EQ(small[peer], 100 * peer + link.rank());
    EXPECT_EQ(large[peer].back(), small[peer]);
    EXPECT_EQ(lists[peer], std::vector<int>(link.rank(), peer));
  }
}

/// Each part sends each, itself included, two messages whose lengths are multiples of `unit`.
/// If they are `offered`, they are declined once, and then accepted.
inline void check_transfer(detail::Communicator& link, std::size_t unit, bool offered = false) {
  const auto content = [&](int from, int to, int which) {
    std::vector<int> values(unit * ((from + 2 * to + which) % 4));
    std::iota(values.begin(), values.end(), 100 * from + 10 * to + which);
    return values;
  };
  std::vector<Buffer<int>> sent;
  std::vector<Buffer<int>> received;
  std::vector<detail::PeerMessage> outgoing;
  std::vector<detail::PeerMessage> incoming;
  for (const int which : {0, 1}) {
    for (int peer = 0; peer < link.size(); ++peer) {
      const std::vector<int> values = content(link.rank(), peer, which);
      auto& from = sent.emplace_back(link.device(), std::span(values));
      auto& to = received.emplace_back(link.device(), content(peer, link.rank(), which).size(), -1);
      outgoing.push_back({peer, from.data(), from.size() * sizeof(int)});
      incoming.push_back({peer, to.data(), to.size() * sizeof(int)});
    }
  }
  link.device().synchronize();
  const std::vector told(link.size(), link.rank());
  std::vector heard(link.size(), -1);
  const auto offer = [&](bool accepts) {
    return link.offer(std::as_bytes(std::span(told)), std::as_writable_bytes(std::span(heard)),
                      link.device(), outgoing, [&] {
                        EXPECT_EQ(std::exchange(heard.back(), -1), link.size() - 1);
                        using Places = std::optional<std::span<const detail::PeerMessage>>;
                        return accepts ? Places(incoming) : Places();
                      });
  };
  if (offered) {
    EXPECT_FALSE(offer(false));
    for (const Buffer<int>& place : received) {
      EXPECT_TRUE(place.to_vector() == std::vector(place.size(), -1));
    }
    EXPECT_TRUE(offer(true));
  } else {
    link.send_receive(link.device(), outgoing, incoming);
  }
  for (int i = 0; i < std::ssize(received); ++i) {
    EXPECT_TRUE(received[i].to_vector() == content(i % link.size(), link.rank(), i / link.size()));
  }
}

}  // namespace yoke::test
