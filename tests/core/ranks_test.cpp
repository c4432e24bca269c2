// Three ranks run these together; tests/cli/test_ranks.py starts them.

#include <cstddef>
#include <stdexcept>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <yoke/core/group.hpp>
#include <yoke/core/machine.hpp>

#include "../support/devices.hpp"
#include "collectives.hpp"

namespace yoke::test {
namespace {

using detail::Communicator;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

class Ranks : public DeviceTest {
 protected:
  [[nodiscard]] Group ranks() const { return Group::of_ranks(device()); }
};

TEST_P(Ranks, ExchangePiecesOfAnySize) { ranks().run(check_all_to_all); }

TEST_P(Ranks, MoveMessagesOfAnySize) {
  for (const std::size_t unit : {0, 1, 700'001}) {
    ranks().run([&](Communicator& link) {
      for (const bool offered : {false, true}) check_transfer(link, unit, offered);
    });
  }
}

TEST_P(Ranks, AllThrowOnesFailureAndCanRunAgain) {
  const Group group = ranks();
  for (const bool meet_again : {false, true}) {
    const auto fail = [&](Communicator& link) {
      if (link.rank() == 2) throw InputError("bad");
      if (meet_again) check_transfer(link, 10);
    };
    EXPECT_THAT([&] { group.run(fail); }, ThrowsMessage<InputError>(StartsWith("bad")));
    group.run(check_all_to_all);
  }
}

TEST_P(Ranks, KeepTheirOwnExceptionsWhenAllFail) {
  EXPECT_THROW(ranks().run([](Communicator&) { throw std::out_of_range("all"); }),
               std::out_of_range);
}

TEST_P(Ranks, LearnHowMuchMemoryOneNeeded) {
  const Group group = ranks();
  group.begin_work(1024);
  const auto fail = [](Communicator& link) {
    const Buffer<char> bytes(link.device(), link.rank() == 1 ? 2048 : 1);
  };
  EXPECT_THAT([&] { group.run(fail); }, ThrowsMessage<OutOfMemory>(HasSubstr("2 KiB")));
  EXPECT_EQ(group.usage().at(2).peak_bytes, 1);
}

YOKE_ON_EACH_DEVICE(Ranks);

TEST(LargeMessages, MayHaveOverTwoBillionBytes) {
  constexpr std::size_t bytes = (std::size_t{1} << 31) + 5;
  if (yoke::usable_memory() < 3 * bytes) GTEST_SKIP() << "there is too little memory";
  Group::of_ranks(Device::cpu(1)).run([](Communicator& link) {
    Buffer<char> peer_message(link.device(), link.rank() < 2 ? bytes : 0);
    std::vector<detail::PeerMessage> outgoing;
    std::vector<detail::PeerMessage> incoming;
    if (link.rank() == 0) {
      peer_message.set(bytes - 1, 'z');
      outgoing.push_back({1, peer_message.data(), bytes});
    }
    if (link.rank() == 1) incoming.push_back({0, peer_message.data(), bytes});
    link.send_receive(link.device(), outgoing, incoming);
    EXPECT_TRUE(peer_message.empty() || peer_message.get(bytes - 1) == 'z');
  });
}

}  // namespace
}  // namespace yoke::test
