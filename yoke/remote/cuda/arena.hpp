#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <vector>

#include <yoke/remote/cuda/address_watch.hpp>
#include <yoke/remote/wire/types.hpp>

namespace yoke::remote::detail {

/// A device's memory on one GPU, and the work on it that goes past the program's streams. The
/// requests of the same names call these.
class Arena {
 public:
  /// A `limit` of 0 is none.
  Arena(const PrimaryContext& context, AddressWatch& watch, Address address, std::uint64_t limit);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  [[nodiscard]] Range range() const { return range_; }
  [[nodiscard]] std::uint64_t mapped_bytes() const { return mapped_; }
  /// Within the limit.
  [[nodiscard]] MemoryInfo memory_info() const;

  void map(Range slab);
  void unmap(Address slab);
  void upload(Address to, ByteView from);
  void download(Address from, std::span<std::byte> to, Reader reader);
  Digests digest(const std::vector<Range>& ranges, std::uint64_t key);
  Escapes find_escapes(const std::vector<Range>& ranges);

 private:
  template <class Work>
  void on_spare_stream(Work work);
  [[nodiscard]] bool is_mapped(Range range) const;
  void require_unless_variable(Range range) const;
  [[nodiscard]] std::vector<Range> pages_of(const std::vector<Range>& ranges) const;

  const PrimaryContext& cuda_;
  AddressWatch& watch_;
  Range range_;
  std::uint64_t limit_;
  std::atomic<std::uint64_t> mapped_ = 0;
  std::map<Address, std::uint64_t> slabs_;
  std::shared_mutex copying_;  ///< Memory that went away under a copy would ruin the context.

  std::mutex lending_;
  std::vector<CUstream> spare_streams_;
  /// Taken at the start, so that a job which has filled its GPU can still leave.
  CUdeviceptr scratch_ = 0;
  CUmodule digest_module_ = nullptr;
  CUfunction digest_kernel_ = nullptr;
};

}  // namespace yoke::remote::detail
