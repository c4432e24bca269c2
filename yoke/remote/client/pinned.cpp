#include <cstring>

#include <yoke/remote/client/pinned.hpp>

namespace yoke::remote::detail {
namespace {

std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

std::uintptr_t end_of(const PinnedMemory::PinnedBlock& block) {
  return number_of(block.bytes.data()) + block.bytes.size();
}

}  // namespace

bool PinnedMemory::add(const PinnedBlock& block) {
  const std::scoped_lock lock(mutex_);
  const auto next = by_end_.upper_bound(number_of(block.bytes.data()));
  if (next != by_end_.end() && number_of(next->second.bytes.data()) < end_of(block)) return false;
  by_end_.emplace(end_of(block), block);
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

bool PinnedMemory::is_named_in(ByteView bytes) const {
  if (is_empty_ || bytes.size() < sizeof(std::uintptr_t)) return false;
  const std::scoped_lock lock(mutex_);
  if (by_end_.empty()) return false;
  const std::uintptr_t lowest = number_of(by_end_.begin()->second.bytes.data());
  const std::uintptr_t reach = by_end_.rbegin()->first - lowest;
  for (std::size_t at = 0; at + sizeof(std::uintptr_t) <= bytes.size(); at += sizeof(void*)) {
    std::uintptr_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    if (word - lowest >= reach) continue;
    if (number_of(by_end_.upper_bound(word)->second.bytes.data()) <= word) return true;
  }
  return false;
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
