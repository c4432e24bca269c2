#include <algorithm>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include <yoke/remote/client/heap.hpp>

namespace yoke::remote::detail {
namespace {

bool overlap(Range a, Range b) { return a.address < b.end() && b.address < a.end(); }

bool any_holds(const std::vector<Range>& ranges, Range part) {
  return std::ranges::any_of(ranges, [&](Range range) { return range.holds(part); });
}

bool any_overlaps(const std::vector<Range>& ranges, Range other) {
  return std::ranges::any_of(ranges, [&](Range range) { return overlap(range, other); });
}

/// Uses a heap as a device does, and keeps plain lists of what must be true of it.
class HeapTest : public testing::Test {
 protected:
  struct Freed {
    Range range;
    Id stream;
  };

  Range allocate(std::uint64_t bytes, Id stream) {
    std::optional<Address> address = heap.take(bytes, stream);
    if (!address) {
      const Range slab = heap.room_for_slab(bytes).value();
      EXPECT_EQ((slab.address | slab.bytes) % slab_unit, 0U);
      EXPECT_TRUE((Range{first_arena, arena_bytes}.holds(slab)));
      EXPECT_FALSE(any_overlaps(slabs, slab));
      heap.add_slab(slabs.emplace_back(slab), bytes);
      address = heap.take(bytes, stream);
    }
    const Range range{address.value(), bytes};
    EXPECT_EQ(range.address % Heap::alignment, 0U);
    EXPECT_TRUE(any_holds(slabs, range));
    EXPECT_FALSE(any_overlaps(live, range));
    for (const Freed& each : freed) {
      EXPECT_TRUE(each.stream == stream || !overlap(each.range, range));
    }
    // From here on, it is for the new owner to free the memory after all the work that uses it.
    std::erase_if(freed, [&](const Freed& each) { return overlap(each.range, range); });
    return live.emplace_back(range);
  }

  void release(Range range, Id stream) {
    heap.give_back(range.address, stream);
    std::erase(live, range);
    if (stream != Heap::now) freed.push_back({range, stream});
    EXPECT_FALSE(heap.allocation_at(range.address));
  }

  void settle(Id stream) {
    heap.settle(stream);
    std::erase_if(freed, [&](const Freed& each) { return each.stream == stream; });
    EXPECT_FALSE(heap.unsettled_streams().contains(stream));
  }

  void trim() {
    for (const Range slab : heap.empty_slabs()) {
      EXPECT_FALSE(any_overlaps(live, slab));
      for (const Freed& each : freed) EXPECT_FALSE(overlap(each.range, slab));
      heap.remove_slab(slab);
      EXPECT_EQ(std::erase(slabs, slab), 1U);
    }
  }

  void check_accounts() {
    const std::vector<Range> used = heap.used_ranges();
    std::uint64_t live_bytes = 0;
    for (const Range range : live) {
      live_bytes += (range.bytes + Heap::alignment - 1) / Heap::alignment * Heap::alignment;
      EXPECT_TRUE(heap.allocation_at(range.end() - 1) == range);
      EXPECT_TRUE(any_holds(used, range));
    }
    std::uint64_t used_bytes = 0;
    for (const Range range : used) {
      used_bytes += range.bytes;
      EXPECT_TRUE(any_holds(slabs, range));
    }
    EXPECT_EQ(used_bytes, live_bytes);
    EXPECT_EQ(heap.used_bytes(), live_bytes);

    std::vector<Range> used_slabs = slabs;
    std::erase_if(used_slabs, [&](Range slab) { return !any_overlaps(live, slab); });
    std::ranges::sort(used_slabs, {}, &Range::address);
    EXPECT_TRUE(heap.used_slabs() == used_slabs);
  }

  void take_a_step(std::mt19937_64& random) {
    const Id stream = random() % 3 == 0 ? Heap::now : static_cast<Id>(random() % 3);
    const auto choice = random() % 20;
    if (choice == 0) {
      trim();
    } else if (choice == 1) {
      settle(static_cast<Id>(random() % 3));
    } else if (live.size() > random() % 50) {
      release(live[random() % live.size()], stream);
    } else {
      const std::uint64_t most = std::uint64_t{1} << random() % 25;
      allocate(random() % 4 == 0 ? most : 1 + random() % most, stream);
    }
  }

  Heap heap{first_arena};
  std::vector<Range> slabs;
  std::vector<Range> live;
  std::vector<Freed> freed;  ///< Those that their streams may still be using.
};

TEST_F(HeapTest, RandomUseKeepsAllocationsApartAndGivesAllMemoryBack) {
  for (int seed = 0; seed < 10 && !HasFailure(); ++seed) {
    std::mt19937_64 random(seed);
    for (int step = 0; step < 1000 && !HasFailure(); ++step) {
      take_a_step(random);
      if (step % 20 == 0) check_accounts();
    }
    while (!live.empty()) release(live.back(), static_cast<Id>(random() % 3));
    for (const Id stream : heap.unsettled_streams()) settle(stream);
    trim();
    EXPECT_TRUE(slabs.empty());
    EXPECT_EQ(heap.slab_bytes(), 0U);
    EXPECT_EQ(heap.used_bytes(), 0U);
  }
}

TEST_F(HeapTest, OnlyItsOwnStreamGetsAFreedBlockUntilThatIsSettled) {
  const Range block = allocate(slab_unit, 1);
  release(block, 1);
  EXPECT_FALSE(heap.take(slab_unit, 2));
  EXPECT_FALSE(heap.take(slab_unit, Heap::now));
  EXPECT_TRUE(allocate(slab_unit, 1) == block);
  release(block, 1);
  settle(1);
  EXPECT_TRUE(allocate(slab_unit, 2) == block);
}

TEST_F(HeapTest, AFullArenaHasNoRoomForAnotherSlab) {
  allocate(arena_bytes - slab_unit, Heap::now);
  EXPECT_FALSE(heap.room_for_slab(slab_unit + 1));
  allocate(slab_unit, Heap::now);
  EXPECT_FALSE(heap.room_for_slab(1));
}

}  // namespace
}  // namespace yoke::remote::detail
