#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <yoke/io/streams/bytes.hpp>
#include <yoke/io/streams/compression.hpp>

namespace yoke::io::detail {
namespace {

/// A file below this size is copied to memory of its exact size, where a sanitizer sees a read past
/// its end. Mapping it would be no faster.
constexpr std::size_t small_file = 1 << 16;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

}  // namespace

Bytes::Bytes(const std::filesystem::path& path, const Device& host)
    : name_(path == "-" ? "standard input" : path.string()), host_(host.host()) {
  if (path == "-") {
    load(STDIN_FILENO);
    if (view_.empty()) {
      throw InputError(name_, "is empty, or has been read already; only one input can be -");
    }
    lseek(STDIN_FILENO, 0, SEEK_END);  // A mapped file is used up too.
  } else {
    const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "re"));
    if (!file) throw InputError(name_, "cannot be opened: " + system_error_text());
    load(fileno(file.get()));
  }
  if (auto plain = decompress(*this)) replace(std::move(*plain));
}

Bytes::Bytes(std::string name, std::string_view bytes, const Device& host)
    : name_(std::move(name)), host_(host.host()) {
  replace({host_, std::span(bytes)});
}

void Bytes::replace(Buffer<char> bytes) {
  buffer_ = bytes.size() < small_file ? bytes.copy_to(host_) : std::move(bytes);
  view_ = {buffer_.data(), buffer_.size()};
  mapping_.reset();
}

void Bytes::load(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
      std::cmp_greater_equal(status.st_size, small_file) && lseek(descriptor, 0, SEEK_CUR) == 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start != MAP_FAILED) {
      mapping_.reset(start, [size](void* memory) { munmap(memory, size); });
      view_ = {static_cast<const char*>(start), size};
      return;
    }
  }
  if (S_ISDIR(status.st_mode)) throw InputError(name_, "is a folder; name a file in it");

  GrowingBytes bytes(host_, status.st_size);
  for (;;) {
    const std::span<char> room = bytes.room();
    const ssize_t count = read(descriptor, room.data(), room.size());
    if (count == 0) break;
    if (count > 0) {
      bytes.advance(count);
    } else if (errno != EINTR) {
      throw InputError(name_, "cannot be read: " + system_error_text());
    }
  }
  replace(std::move(bytes).finish());
}

std::string system_error_text() { return std::generic_category().message(errno); }

}  // namespace yoke::io::detail
