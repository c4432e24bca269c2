#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

#include <yoke/remote/cuda/address_watch.hpp>

asm(".pushsection .rodata\n"
    ".balign 16\n"
    ".hidden yoke_digest_image\n"
    "yoke_digest_image: .incbin \"" YOKE_DIGEST_IMAGE
    "\"\n"
    ".popsection");
extern "C" const char yoke_digest_image[];

namespace yoke::remote::detail {
namespace {

constexpr std::size_t max_watched = 1 << 14;
constexpr std::size_t pieces_at_once = 1 << 14;
/// The bytes of a copy that one block searches.
constexpr std::uint64_t copy_piece = 16 << 10;
/// Symbols that are closer than this have only padding between them.
constexpr std::uint64_t largest_gap = 16;

/// What the kernel reads and writes.
struct WatchScratch {
  std::array<Range, max_watched> watched;
  std::array<Range, pieces_at_once> pieces;
  Escapes escapes;
};

constexpr std::size_t escapes_offset = offsetof(WatchScratch, escapes);

Range hull_of(Range a, Range b) {
  const Address first = std::min(a.address, b.address);
  return {first, std::max(a.end(), b.end()) - first};
}

}  // namespace

const void* own_image() { return yoke_digest_image; }

AddressWatch::AddressWatch(const PrimaryContext& context) : cuda_(context) {
  try {
    constexpr int before_all_others = -100;
    check(cuda_->create_stream(&stream_, CU_STREAM_NON_BLOCKING, before_all_others));
    check(cuda_->allocate(&scratch_, sizeof(WatchScratch)));
    check(cuda_->fill(scratch_ + escapes_offset, 0, sizeof(Escapes), stream_));
    check(cuda_->synchronize_stream(stream_));
  } catch (const CallError&) {
    release();
    throw;
  }
  // Without the kernel, the device works but cannot migrate.
  if (cuda_->load_module(&module_, own_image()) == CUDA_SUCCESS) {
    cuda_->find_function(&kernel_, module_, "yoke_find_address");
  }
}

AddressWatch::~AddressWatch() { release(); }

void AddressWatch::release() {
  if (module_ != nullptr) cuda_->unload_module(module_);
  if (scratch_ != 0) cuda_->free(scratch_);
  if (stream_ != nullptr) cuda_->destroy_stream(stream_);
}

void AddressWatch::add(std::vector<Range> ranges) {
  std::erase_if(ranges, [](Range range) { return range.bytes == 0; });
  if (ranges.empty()) return;
  std::ranges::sort(ranges, {}, &Range::address);
  const std::scoped_lock lock(mutex_);
  // Once the list is full, its last range grows, which can only refuse more moves.
  const std::size_t first = std::min(watched_.size(), max_watched - 1);
  for (Range range : ranges) {
    ++range.bytes;  // A pointer may be just past the end.
    bounds_ = watched_.empty() ? range : hull_of(bounds_, range);
    const bool joins =
        watched_.size() > first && range.address < watched_.back().end() + largest_gap;
    if (joins || watched_.size() == max_watched) {
      watched_.back() = hull_of(watched_.back(), range);
    } else {
      watched_.push_back(range);
    }
  }
  check(cuda_->copy_in(scratch_ + offsetof(WatchScratch, watched) + first * sizeof(Range),
                       &watched_[first], (watched_.size() - first) * sizeof(Range), stream_));
  check(cuda_->synchronize_stream(stream_));
}

void AddressWatch::launch(Address listed, Range whole, std::size_t blocks, Address result,
                          CUstream stream) {
  Address watched = scratch_ + offsetof(WatchScratch, watched);
  auto count = static_cast<unsigned>(watched_.size());
  std::uint64_t piece = copy_piece;
  std::array<void*, 7> arguments{&listed, &whole, &piece, &watched, &count, &bounds_, &result};
  const CUlaunchConfig config{
      static_cast<unsigned>(blocks), 1, 1, 256, 1, 1, 0, stream, nullptr, 0};
  check(cuda_->launch(&config, kernel_, arguments.data(), nullptr));
}

void AddressWatch::note_copy(Range memory, CUstream stream) {
  const std::scoped_lock lock(mutex_);
  if (watched_.empty() || kernel_ == nullptr || memory.bytes < sizeof(Address)) return;
  launch(0, memory, (memory.bytes + copy_piece - 1) / copy_piece,
         scratch_ + escapes_offset + offsetof(Escapes, copied), stream);
}

void AddressWatch::note_copy(ByteView bytes) {
  const std::scoped_lock lock(mutex_);
  if (watched_.empty()) return;
  const Range bounds = bounds_;
  for (std::size_t at = 0; at + sizeof(Address) <= bytes.size(); ++at) {
    Address word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    if (word - bounds.address >= bounds.bytes) continue;
    if (std::ranges::any_of(watched_, [&](Range range) { return range.holds({word, 1}); })) {
      copied_ = word;
    }
  }
}

Escapes AddressWatch::find(const std::vector<Range>& memory) {
  const std::scoped_lock lock(mutex_);
  if (watched_.empty()) return {};
  if (kernel_ == nullptr) {
    throw CallError(CUDA_ERROR_NO_BINARY_FOR_GPU,
                    "Yoke has no code for this GPU with which to search its memory");
  }
  std::vector<Range> pieces;
  for (const Range range : memory) {
    for_each_part(range, page_bytes, [&](Range page) {
      // Pieces overlap, so that an address which lies across two is found.
      const std::uint64_t rest = range.end() - page.address;
      pieces.push_back({page.address, std::min(rest, page.bytes + sizeof(Address) - 1)});
    });
  }
  const Address listed = scratch_ + offsetof(WatchScratch, pieces);
  const Address stored = scratch_ + escapes_offset + offsetof(Escapes, stored);
  check(cuda_->fill(stored, 0, sizeof(Address), stream_));
  for (std::size_t first = 0; first < pieces.size(); first += pieces_at_once) {
    const std::size_t count = std::min(pieces_at_once, pieces.size() - first);
    check(cuda_->copy_in(listed, &pieces[first], count * sizeof(Range), stream_));
    launch(listed, {}, count, stored, stream_);
  }
  Escapes escapes;
  check(cuda_->copy_out(&escapes, scratch_ + escapes_offset, sizeof escapes, stream_));
  check(cuda_->synchronize_stream(stream_));
  if (copied_ != 0) escapes.copied = copied_;
  return escapes;
}

}  // namespace yoke::remote::detail
