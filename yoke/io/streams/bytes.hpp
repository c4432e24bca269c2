#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include <yoke/core/buffer.hpp>
#include <yoke/core/detail/tasks.hpp>

namespace yoke::io::detail {

using yoke::detail::Blocks;
using yoke::detail::for_each_index;
using yoke::detail::for_each_task;
using yoke::detail::sum_over;
using yoke::detail::task_starts;
using yoke::detail::touched_buffer;
using yoke::detail::worker;

/// All of an input file in memory, uncompressed. A large plain file is mapped and not copied.
class Bytes {
 public:
  /// The path "-" is standard input. Throws InputError if the file cannot be read whole.
  Bytes(const std::filesystem::path& path, const Device& host);
  /// A copy of bytes that are in no file.
  Bytes(std::string name, std::string_view bytes, const Device& host);

  /// What messages call the file.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Device& host() const { return host_; }
  [[nodiscard]] std::string_view view() const { return view_; }

  void replace(Buffer<char> bytes);

 private:
  void load(int descriptor);

  std::string name_;
  Device host_;
  std::shared_ptr<void> mapping_;
  Buffer<char> buffer_;
  std::string_view view_;
};

/// Gathers bytes whose number is not known in advance.
class GrowingBytes {
 public:
  GrowingBytes(const Device& host, std::size_t expected)
      : bytes_(host, std::max<std::size_t>(expected + 1, 1 << 16)) {}

  /// Never empty, and never too long for a 32-bit count.
  std::span<char> room() {
    if (used_ == bytes_.size()) bytes_.resize(2 * used_);
    return bytes_.span().subspan(used_, std::min<std::size_t>(bytes_.size() - used_, 1 << 30));
  }
  void advance(std::size_t count) { used_ += count; }

  [[nodiscard]] std::string_view view() const { return {bytes_.data(), used_}; }

  Buffer<char> finish() && {
    bytes_.resize(used_);
    return std::move(bytes_);
  }

 private:
  Buffer<char> bytes_;
  std::size_t used_ = 0;
};

/// The system's words for the present errno.
std::string system_error_text();

}  // namespace yoke::io::detail
