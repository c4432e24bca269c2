#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <thread>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <yoke/core/buffer.hpp>
#include <yoke/core/detail/communicator.hpp>
#include <yoke/core/group.hpp>
#include <yoke/core/group/copy_stream.hpp>
#include <yoke/core/group/staging.hpp>

#include "../support/devices.hpp"
#include "collectives.hpp"

namespace yoke::test {
namespace {

using namespace std::chrono_literals;
using detail::Communicator;
using detail::PeerMessage;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Groups : public DeviceTest {
 protected:
  [[nodiscard]] Group group_of(int parts) const {
    if (!device().is_cuda()) return Group::of_parts(device(), parts);
    std::vector<Device> gpus;
    gpus.reserve(parts);
    for (int part = 0; part < parts; ++part) gpus.push_back(Device::cuda(0, 1));
    return Group(gpus);
  }
};

/// Copies between CPUs, but for the last `lost` bytes of each copy, and reports success.
class LossyCopyStream final : public detail::CopyStream {
 public:
  explicit LossyCopyStream(std::size_t lost) : lost_(lost) {}

  void make_current() const override {}
  [[nodiscard]] bool device_has_work() const override { return false; }
  void connect(const Device& /*sender*/) const override {}
  std::span<std::byte> staging(std::size_t /*bytes*/) override { return {}; }
  void fetch(void* to, const void* from, std::size_t bytes, const Device& /*sender*/) override {
    copy(to, from, bytes - std::min(bytes, lost_));
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }
  void wait() override {}
  void finish() override {}

 private:
  std::size_t lost_;
};

TEST(CopyStreams, ALinkThatLosesDataIsRefused) {
  const std::vector devices{Device::cpu(1), Device::cpu(1)};
  const auto check = [&](std::size_t lost) {
    LossyCopyStream copy_stream(lost);
    detail::check_copies(devices, devices[1], copy_stream);
  };
  EXPECT_NO_THROW(check(0));
  for (const std::size_t lost : {std::size_t{1}, ~std::size_t{0}}) {
    EXPECT_THAT([&] { check(lost); }, ThrowsMessage<DeviceError>(HasSubstr("did not arrive")));
  }
}

TEST_P(Groups, ExchangePiecesOfAnySize) {
  for (const int parts : {1, 2, 5}) group_of(parts).run(check_all_to_all);
}

TEST_P(Groups, MoveMessagesOfAnySize) {
  for (const int parts : {1, 2, 3}) {
    for (const std::size_t unit : {0, 1, 100'000}) {
      group_of(parts).run([&](Communicator& link) {
        for (const bool offered : {false, true}) check_transfer(link, unit, offered);
      });
    }
  }
}

TEST_P(Groups, ThrowTheFirstFailureAndCanRunAgain) {
  const Group group = group_of(3);
  for (int part = 0; part < 3; ++part) {
    const auto fail = [&](Communicator& link) {
      check_transfer(link, 10);
      if (link.rank() == part) throw InputError("bad");
      check_transfer(link, 10);
    };
    EXPECT_THAT([&] { group.run(fail); }, ThrowsMessage<InputError>("bad"));
    group.run(check_all_to_all);
  }
}

TEST_P(Groups, MeterWhatGoesToOthers) {
  const Group group = group_of(2);
  group.run(check_all_to_all);
  group.begin_work(0, true);
  group.run([](Communicator& link) {
    Buffer<char> bytes(link.device(), 600, 0);
    link.device().synchronize();
    const int other = 1 - link.rank();
    const std::vector<PeerMessage> sent{{other, bytes.data(), 100},
                                        {link.rank(), bytes.data(), 200}};
    const std::vector<PeerMessage> received{{other, bytes.data() + 200, 100},
                                            {link.rank(), bytes.data() + 300, 200}};
    link.send_receive(link.device(), sent, received);
    link.all_gather(std::uint32_t{1});
  });
  for (const PartUsage& usage : group.usage()) {
    EXPECT_EQ(usage.bytes_sent, 104);
    EXPECT_EQ(usage.peak_bytes, 600);
    ASSERT_EQ(usage.supersteps.size(), 3);
    EXPECT_EQ(usage.supersteps[0].bytes_received, 100);
    EXPECT_TRUE(usage.supersteps[0].moved_messages);
    EXPECT_FALSE(usage.supersteps[0].overlapped);
    EXPECT_FALSE(usage.supersteps[1].moved_messages);
  }
}

YOKE_ON_EACH_DEVICE(Groups);

TEST(Group, DividesThreadsAndTheCapAmongParts) {
  const Group group = Group::of_parts(Device::cpu(7), 3);
  group.begin_work(3000);
  std::vector<int> threads;
  for (const Device& part : group.devices()) {
    threads.push_back(part.threads());
    EXPECT_EQ(part.memory().available(), 1000);
  }
  EXPECT_THAT(threads, ElementsAre(3, 2, 2));
  EXPECT_EQ(group.host().threads(), 7);
}

TEST(Group, RefusesImpossibleParts) {
  const Device cpu = Device::cpu(1);
  EXPECT_THROW(Group::of_parts(cpu, 0), InputError);
  EXPECT_THROW(Group::of_parts(cpu, Group::max_local_parts + 1), InputError);
  EXPECT_THROW(Group(std::vector{cpu, cpu}), InputError);
}

TEST(Group, KeepsEachPartOnItsThread) {
  const Group group = Group::of_parts(Device::cpu(1), 3);
  const auto threads = [&] {
    std::vector<std::thread::id> ids(3);
    group.run([&](Communicator& link) { ids[link.rank()] = std::this_thread::get_id(); });
    return ids;
  };
  EXPECT_EQ(threads(), threads());
  EXPECT_EQ(threads().front(), std::this_thread::get_id());
}

TEST(Group, MeetsOftenWithMorePartsThanCores) {
  Group::of_parts(Device::cpu(1), 16).run([](Communicator& link) {
    for (int step = 0; step < 2000; ++step) ASSERT_THAT(link.all_gather(step), Each(step));
  });
}

TEST(Group, DoesNotWaitForAPartThatHasReturned) {
  const auto uneven = [](Communicator& link) {
    if (link.rank() > 0) link.all_gather(0);
  };
  EXPECT_THAT([&] { Group::of_parts(Device::cpu(1), 3).run(uneven); },
              ThrowsMessage<Error>(HasSubstr("same calls")));
}

TEST(Group, RefusesMessagesThatDoNotMatch) {
  const auto uneven = [](Communicator& link) {
    std::vector<char> bytes(16);
    const int other = 1 - link.rank();
    link.send_receive(
        link.device(), std::vector<PeerMessage>{{other, bytes.data(), 8}},
        std::vector<PeerMessage>{{other, bytes.data() + 8, link.rank() == 0 ? 8U : 4U}});
  };
  EXPECT_THROW(Group::of_parts(Device::cpu(1), 2).run(uneven), Error);
}

TEST(Group, DoesNotCountWaitingAsWork) {
  const Group group = Group::of_parts(Device::cpu(1), 2);
  group.run([](Communicator& link) {
    if (link.rank() == 0) std::this_thread::sleep_for(200ms);
    link.all_gather(0);
  });
  EXPECT_GE(group.usage()[0].busy_seconds, 0.2);
  EXPECT_LT(group.usage()[1].busy_seconds, 0.1);
}

TEST(Group, LetsOnePartWorkAtATimeWhenTheyTakeTurns) {
  const Group group = Group::of_parts(Device::cpu(1), 4);
  group.begin_work(0, true);
  std::atomic<int> working = 0;
  group.run([&](Communicator& link) {
    for (int step = 0; step < 5; ++step) {
      EXPECT_EQ(++working, 1);
      std::this_thread::sleep_for(1ms);
      --working;
      link.all_gather(step);
    }
  });
}

TEST(Staging, CarriesMessagesAcrossRounds) {
  std::vector<char> sent(100);
  std::iota(sent.begin(), sent.end(), 0);
  std::vector<char> received(100);
  std::vector<std::byte> theirs(2 * 3 * 16);
  std::vector<std::byte> ours(2 * 3 * 16);
  const auto peer_messages = [](int peer, char* bytes) {
    return std::vector<PeerMessage>{{peer, bytes, 5}, {peer, bytes, 0}, {peer, bytes + 5, 95}};
  };
  const auto going = detail::plan_rounds(peer_messages(2, sent.data()), 0, 3, theirs);
  const auto coming = detail::plan_rounds(peer_messages(0, received.data()), 2, 3, ours);
  ASSERT_EQ(going.size(), 7);
  ASSERT_EQ(coming.size(), 7);
  for (std::size_t round = 0; round < going.size(); ++round) {
    for (const auto& run : going[round].runs) std::memcpy(run.staged, run.own, run.bytes);
    const PeerMessage& message = going[round].messages.at(0);
    ASSERT_EQ(coming[round].messages.at(0).bytes, message.bytes);
    std::memcpy(coming[round].messages[0].data, message.data, message.bytes);
    for (const auto& run : coming[round].runs) std::memcpy(run.own, run.staged, run.bytes);
  }
  EXPECT_EQ(received, sent);
}

}  // namespace
}  // namespace yoke::test
