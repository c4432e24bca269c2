#include <iterator>

#include <yoke/remote/client/heap.hpp>

namespace yoke::remote::detail {
namespace {

std::uint64_t round_up(std::uint64_t bytes, std::uint64_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

bool is_small(std::uint64_t bytes) { return bytes <= slab_unit / 2; }

}  // namespace

std::optional<Address> Heap::take(std::uint64_t bytes, Id stream) {
  const std::uint64_t size = round_up(bytes, alignment);
  const BySize& free = is_small(bytes) ? free_small_ : free_large_;
  for (auto best = free.lower_bound({size, 0}); best != free.end(); ++best) {
    const auto found = blocks_.find(best->second);
    Block& block = found->second;
    if (block.stream != now && block.stream != stream) continue;
    unlist(found);
    Block rest = block;
    rest.bytes -= size;
    block.bytes = size;
    block.asked = bytes;
    used_bytes_ += size;
    if (rest.bytes > 0)
      list_as_free(blocks_.emplace_hint(std::next(found), found->first + size, rest));
    return found->first;
  }
  return std::nullopt;
}

void Heap::give_back(Address address, Id stream) {
  const auto block = blocks_.find(address);
  used_bytes_ -= block->second.bytes;
  block->second.asked = 0;
  block->second.stream = stream;
  list_as_free(block);
}

void Heap::unlist(Blocks::iterator block) {
  free_like(block->second).erase({block->second.bytes, block->first});
}

/// It joins its free neighbours, unless that would make it wait for two streams.
void Heap::list_as_free(Blocks::iterator block) {
  const auto joins = [&](Blocks::iterator neighbour) {
    Block& own = block->second;
    const Block& other = neighbour->second;
    if (other.asked != 0 || other.slab != own.slab) return false;
    if (own.stream != now && other.stream != now && own.stream != other.stream) return false;
    if (own.stream == now) own.stream = other.stream;
    unlist(neighbour);
    return true;
  };
  if (const auto next = std::next(block); next != blocks_.end() && joins(next)) {
    block->second.bytes += next->second.bytes;
    blocks_.erase(next);
  }
  if (block != blocks_.begin() && joins(std::prev(block))) {
    Block& before = std::prev(block)->second;
    before.bytes += block->second.bytes;
    before.stream = block->second.stream;
    block = std::prev(blocks_.erase(block));
  }
  free_like(block->second).emplace(block->second.bytes, block->first);
}

std::optional<Range> Heap::allocation_at(Address address) const {
  const auto next = blocks_.upper_bound(address);
  if (next == blocks_.begin()) return std::nullopt;
  const Range allocation{std::prev(next)->first, std::prev(next)->second.asked};
  return allocation.holds({address, 1}) ? std::optional(allocation) : std::nullopt;
}

std::set<Id> Heap::unsettled_streams() const {
  std::set<Id> streams;
  for (const BySize* free : {&free_small_, &free_large_}) {
    for (const auto& [bytes, address] : *free) streams.insert(blocks_.at(address).stream);
  }
  streams.erase(now);
  return streams;
}

void Heap::settle(Id stream) {
  std::vector<Address> waiting;
  for (const BySize* free : {&free_small_, &free_large_}) {
    for (const auto& [bytes, address] : *free) {
      if (blocks_.at(address).stream == stream) waiting.push_back(address);
    }
  }
  for (const Address address : waiting) blocks_.at(address).stream = now;
  for (const Address address : waiting) {
    const auto block = blocks_.find(address);
    if (block == blocks_.end()) continue;  // It has joined another.
    unlist(block);
    list_as_free(block);
  }
}

std::optional<Range> Heap::room_for_slab(std::uint64_t bytes) const {
  Range slab{arena_.address, round_up(bytes, slab_unit)};
  for (auto next = blocks_.begin(); next != blocks_.end() && next->first < slab.end();
       next = blocks_.lower_bound(slab.address)) {
    slab.address = next->second.slab.end();
  }
  return arena_.holds(slab) ? std::optional(slab) : std::nullopt;
}

void Heap::add_slab(Range slab, std::uint64_t for_bytes) {
  slab_bytes_ += slab.bytes;
  list_as_free(
      blocks_.emplace(slab.address, Block{slab.bytes, 0, now, slab, is_small(for_bytes)}).first);
}

bool Heap::is_empty_slab(const Block& block) {
  return block.asked == 0 && block.stream == now && block.bytes == block.slab.bytes;
}

std::vector<Range> Heap::empty_slabs() const {
  std::vector<Range> slabs;
  for (const BySize* free : {&free_small_, &free_large_}) {
    for (const auto& [bytes, address] : *free) {
      if (is_empty_slab(blocks_.at(address))) slabs.push_back({address, bytes});
    }
  }
  return slabs;
}

std::optional<Range> Heap::empty_large_slab_at(Address address) const {
  const Block& block = std::prev(blocks_.upper_bound(address))->second;
  return is_empty_slab(block) && !block.is_small ? std::optional(block.slab) : std::nullopt;
}

void Heap::remove_slab(Range empty) {
  unlist(blocks_.find(empty.address));
  blocks_.erase(empty.address);
  slab_bytes_ -= empty.bytes;
}

std::vector<Range> Heap::used_ranges() const {
  std::vector<Range> ranges;
  for (const auto& [address, block] : blocks_) {
    if (block.asked == 0) continue;
    if (address != block.slab.address && !ranges.empty() && ranges.back().end() == address) {
      ranges.back().bytes += block.bytes;
    } else {
      ranges.push_back({address, block.bytes});
    }
  }
  return ranges;
}

std::vector<Range> Heap::used_slabs() const {
  std::vector<Range> slabs;
  for (const auto& [address, block] : blocks_) {
    if (block.asked != 0 && (slabs.empty() || slabs.back() != block.slab))
      slabs.push_back(block.slab);
  }
  return slabs;
}

}  // namespace yoke::remote::detail
