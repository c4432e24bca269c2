#include <algorithm>
#include <cstddef>
#include <iterator>

#include <yoke/remote/cuda/arena.hpp>

namespace yoke::remote::detail {
namespace {

constexpr std::size_t pages_at_once = 1 << 15;

/// What the digest's kernel reads and writes.
struct Scratch {
  std::array<Range, pages_at_once> pages;
  std::array<std::array<std::uint64_t, 2>, pages_at_once> digests;
};

void require(bool condition) {
  if (!condition) throw_call_error(CUDA_ERROR_INVALID_VALUE);
}

}  // namespace

Arena::Arena(const PrimaryContext& context, AddressWatch& watch, Address address,
             std::uint64_t limit)
    : cuda_(context), watch_(watch), range_{address, arena_bytes}, limit_(limit) {
  require(Range{first_arena, max_devices * arena_bytes}.holds(range_));
  CUdeviceptr reserved = 0;
  check(cuda_->reserve_addresses(&reserved, arena_bytes, slab_unit, address, 0));
  const CUresult result = cuda_->allocate(&scratch_, sizeof(Scratch));
  if (reserved == address && result == CUDA_SUCCESS) {
    // Loading the digest kernel later would wait for the program's kernels. If it fails to load,
    // the device works but cannot migrate.
    if (cuda_->load_module(&digest_module_, own_image()) == CUDA_SUCCESS) {
      cuda_->find_function(&digest_kernel_, digest_module_, "yoke_digest");
    }
    return;
  }
  cuda_->free_addresses(reserved, arena_bytes);
  check(result);
  cuda_->free(scratch_);
  throw CallError(CUDA_ERROR_OUT_OF_MEMORY, "the addresses of the device's memory are taken");
}

Arena::~Arena() {
  for (const auto& [address, bytes] : slabs_) cuda_->unmap(address, bytes);
  cuda_->free_addresses(range_.address, range_.bytes);
  for (CUstream stream : spare_streams_) cuda_->destroy_stream(stream);
  if (digest_module_ != nullptr) cuda_->unload_module(digest_module_);
  cuda_->free(scratch_);
}

MemoryInfo Arena::memory_info() const {
  MemoryInfo info;
  check(cuda_->memory_info(&info.free, &info.total));
  if (limit_ == 0) return info;
  return {std::min(info.free, limit_ - mapped_), std::min(info.total, limit_)};
}

void Arena::map(Range slab) {
  require(range_.holds(slab) && slab.bytes > 0 && (slab.address | slab.bytes) % slab_unit == 0);
  if (limit_ != 0 && slab.bytes > limit_ - mapped_) {
    throw CallError(CUDA_ERROR_OUT_OF_MEMORY, "out of memory, by the server's limit for a job");
  }
  const CUmemLocation gpu{CU_MEM_LOCATION_TYPE_DEVICE, cuda_.device()};
  const CUmemAllocationProp kind{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = gpu};
  CUmemGenericAllocationHandle memory = 0;
  check(cuda_->create_memory(&memory, slab.bytes, &kind, 0));
  CUresult result = cuda_->map(slab.address, slab.bytes, 0, memory, 0);
  cuda_->release_memory(memory);  // It lasts as long as it is mapped.
  check(result);
  const CUmemAccessDesc access{gpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  result = cuda_->set_access(slab.address, slab.bytes, &access, 1);
  if (result != CUDA_SUCCESS) cuda_->unmap(slab.address, slab.bytes);
  check(result);
  const std::scoped_lock lock(copying_);
  slabs_.emplace(slab.address, slab.bytes);
  mapped_ += slab.bytes;
}

void Arena::unmap(Address slab) {
  const auto found = slabs_.find(slab);
  require(found != slabs_.end());
  const std::scoped_lock lock(copying_);
  check(cuda_->unmap(slab, found->second));
  mapped_ -= found->second;
  slabs_.erase(found);
}

template <class Work>
void Arena::on_spare_stream(Work work) {
  const std::shared_lock copying(copying_);
  std::unique_lock lock(lending_);
  CUstream stream = nullptr;
  if (spare_streams_.empty()) {
    constexpr int before_all_others = -100;
    check(cuda_->create_stream(&stream, CU_STREAM_NON_BLOCKING, before_all_others));
  } else {
    stream = spare_streams_.back();
    spare_streams_.pop_back();
  }
  lock.unlock();
  const auto finish = [&] {
    const CUresult result = cuda_->synchronize_stream(stream);
    lock.lock();
    spare_streams_.push_back(stream);
    return result;
  };
  try {
    work(stream);
  } catch (...) {
    finish();
    throw;
  }
  check(finish());
}

void Arena::upload(Address to, ByteView from) {
  on_spare_stream([&](CUstream stream) {
    require_unless_variable({to, from.size()});
    check(cuda_->copy_in(to, from.data(), from.size(), stream));
  });
}

void Arena::download(Address from, std::span<std::byte> to, Reader reader) {
  on_spare_stream([&](CUstream stream) {
    require_unless_variable({from, to.size()});
    check(cuda_->copy_out(to.data(), from, to.size(), stream));
    if (reader == Reader::program) watch_.note_copy({from, to.size()}, stream);
  });
}

bool Arena::is_mapped(Range range) const {
  const auto next = slabs_.upper_bound(range.address);
  return next != slabs_.begin() &&
         Range{std::prev(next)->first, std::prev(next)->second}.holds(range);
}

/// What is outside the arena is a variable, and the driver's to check.
void Arena::require_unless_variable(Range range) const {
  require(!range_.holds({range.address, 1}) || is_mapped(range));
}

std::vector<Range> Arena::pages_of(const std::vector<Range>& ranges) const {
  std::vector<Range> pages;
  Address end = 0;
  for (const Range& range : ranges) {
    require(range.address >= end && is_mapped(range) && (range.address | range.bytes) % 16 == 0);
    end = range.end();
    for_each_part(range, page_bytes, [&](Range page) { pages.push_back(page); });
  }
  return pages;
}

Escapes Arena::find_escapes(const std::vector<Range>& ranges) {
  std::uint64_t bytes = 0;
  for (const Range range : ranges) {
    require_unless_variable(range);
    require(range.bytes <= arena_bytes && (bytes += range.bytes) <= arena_bytes);
  }
  return watch_.find(ranges);
}

Digests Arena::digest(const std::vector<Range>& ranges, std::uint64_t key) {
  const std::vector<Range> pages = pages_of(ranges);
  if (digest_kernel_ == nullptr)
    throw CallError(CUDA_ERROR_NO_BINARY_FOR_GPU,
                    "Yoke has no code for this GPU with which to compare its memory");

  CUdeviceptr pages_at = scratch_ + offsetof(Scratch, pages);
  CUdeviceptr digests_at = scratch_ + offsetof(Scratch, digests);
  std::array<void*, 3> arguments{&pages_at, &key, &digests_at};

  Digests digests(pages.size());
  on_spare_stream([&](CUstream stream) {
    for (std::size_t first = 0; first < pages.size(); first += pages_at_once) {
      const std::size_t count = std::min(pages_at_once, pages.size() - first);
      const std::size_t digest_bytes = count * sizeof digests[0];
      const CUlaunchConfig config{
          static_cast<unsigned>(count), 1, 1, 256, 1, 1, 0, stream, nullptr, 0};
      check(cuda_->copy_in(pages_at, &pages[first], count * sizeof(Range), stream));
      check(cuda_->fill(digests_at, 0, digest_bytes, stream));
      check(cuda_->launch(&config, digest_kernel_, arguments.data(), nullptr));
      check(cuda_->copy_out(&digests[first], digests_at, digest_bytes, stream));
    }
  });
  return digests;
}

}  // namespace yoke::remote::detail
