#include <algorithm>
#include <bit>
#include <cstring>

#include <sys/mman.h>
#include <unistd.h>

#include <yoke/remote/client/pinned.hpp>

namespace yoke::remote::detail {
namespace {

/// It lies beyond the arenas, where neither Linux nor CUDA gives out addresses unasked. Its start
/// is no round number, so that a kernel's integers do not look like pointers into it.
constexpr Range pinned_zone{0x4A73'9D00'0000, std::uint64_t{1} << 42};
static_assert(pinned_zone.address >= first_arena + max_devices * arena_bytes);

std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

std::uintptr_t end_of(const PinnedMemory::PinnedBlock& block) {
  return number_of(block.bytes.data()) + block.bytes.size();
}

}  // namespace

void* PinnedMemory::map(std::size_t bytes) {
  const std::size_t page = getpagesize();
  const std::uint64_t offset = bytes_ever_mapped_.fetch_add((bytes + page - 1) / page * page);
  return mmap(std::bit_cast<void*>(pinned_zone.address + offset % pinned_zone.bytes), bytes,
              PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

bool PinnedMemory::add(const PinnedBlock& block) {
  const std::scoped_lock lock(mutex_);
  const auto next = by_end_.upper_bound(number_of(block.bytes.data()));
  if (next != by_end_.end() && number_of(next->second.bytes.data()) < end_of(block)) return false;
  by_end_.emplace(end_of(block), block);
  lowest_ = std::min(lowest_.load(), number_of(block.bytes.data()));
  highest_ = std::max(highest_.load(), end_of(block));
  is_empty_ = false;
  if (!gpus_.empty()) gpus_.front()->pin(block.bytes);
  return true;
}

void PinnedMemory::remove(const PinnedBlock& block) {
  const std::scoped_lock lock(mutex_);
  if (!gpus_.empty()) gpus_.front()->unpin(block.bytes.data());
  by_end_.erase(end_of(block));
  is_empty_ = by_end_.empty();
}

std::optional<PinnedMemory::PinnedBlock> PinnedMemory::at(const void* address) const {
  if (is_empty_) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  const auto next = by_end_.upper_bound(number_of(address));
  if (next == by_end_.end() || number_of(next->second.bytes.data()) > number_of(address)) {
    return std::nullopt;
  }
  return next->second;
}

PinnedMemory::Pointers PinnedMemory::pointers_in(ByteView bytes) const {
  Pointers found = Pointers::none;
  if (is_empty_) return found;
  const std::uintptr_t lowest = lowest_;
  const std::uintptr_t reach = highest_ - lowest;
  for (std::size_t offset = 0; offset + sizeof(void*) <= bytes.size(); offset += sizeof(void*)) {
    std::uintptr_t word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    if (word - lowest >= reach || !at(std::bit_cast<const void*>(word))) continue;
    if (!pinned_zone.holds({word, 1})) return Pointers::stray;
    found = Pointers::faulting;
  }
  return found;
}

void PinnedMemory::attach(LocalGpu& gpu) {
  const std::scoped_lock lock(mutex_);
  gpus_.push_back(&gpu);
  if (gpus_.size() > 1) return;
  for (const auto& [end, block] : by_end_) gpu.pin(block.bytes);
}

void PinnedMemory::detach(LocalGpu& gpu) {
  const std::scoped_lock lock(mutex_);
  const bool was_pinning = gpus_.front() == &gpu;
  std::erase(gpus_, &gpu);
  if (!was_pinning) return;
  for (const auto& [end, block] : by_end_) {
    gpu.unpin(block.bytes.data());
    if (!gpus_.empty()) gpus_.front()->pin(block.bytes);
  }
}

}  // namespace yoke::remote::detail
