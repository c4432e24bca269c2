#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <yoke/remote/wire/shortcut.hpp>
#include <yoke/remote/wire/system.hpp>
#include <yoke/remote/wire/token.hpp>

namespace yoke::remote::detail {
namespace {

using Clock = std::chrono::steady_clock;
/// Random, so no other machine has memory of that name.
using Name = std::array<std::byte, 16>;

/// What one side writes. The other does not trust it: any counts give places within the ring.
struct Side {
  static constexpr std::size_t capacity = 1 << 20;

  alignas(64) std::atomic<std::uint64_t> written;
  alignas(64) std::atomic<std::uint64_t> read;  ///< Of the other's.
  alignas(64) std::atomic<std::uint32_t> is_asleep;
  alignas(64) std::array<std::byte, capacity> ring;
};

using Sides = std::array<Side, 2>;

std::string path_of(const Name& name) { return fmt::format("/yoke-{:02x}", fmt::join(name, "")); }

class Shortcut final : public Channel {
 public:
  /// Null if the file cannot be mapped.
  static std::unique_ptr<Channel> over(const Descriptor& file, Channel& bell, std::size_t side) {
    void* const memory =
        mmap(nullptr, sizeof(Sides), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (memory == MAP_FAILED) return nullptr;
    return std::make_unique<Shortcut>(*static_cast<Sides*>(memory), bell, side);
  }

  Shortcut(Sides& sides, Channel& bell, std::size_t side)
      : sides_(sides), own_(sides[side]), other_(sides[1 - side]), bell_(bell) {}
  Shortcut(const Shortcut&) = delete;
  Shortcut& operator=(const Shortcut&) = delete;
  ~Shortcut() override { munmap(&sides_, sizeof sides_); }

  void send(ByteView head, ByteView body) override {
    for (ByteView bytes : {head, body}) {
      while (!bytes.empty()) bytes = bytes.subspan(write_some(bytes));
    }
    publish();
  }

  std::size_t receive_some(std::span<std::byte> to, std::chrono::microseconds spin) override {
    await([this] { return other_.written != read_; }, spin);
    const std::size_t place = read_ % Side::capacity;
    const std::size_t size = std::min({to.size(), other_.written - read_, Side::capacity - place});
    std::memcpy(to.data(), &other_.ring[place], size);
    own_.read = read_ += size;
    wake();
    return size;
  }

  void close() noexcept override { bell_.close(); }

 private:
  std::size_t write_some(ByteView bytes) {
    const auto has_room = [this] { return written_ - other_.read < Side::capacity; };
    if (!has_room()) {
      publish();
      await(has_room, {});
    }
    const std::size_t place = written_ % Side::capacity;
    const std::size_t size =
        std::min({bytes.size(), Side::capacity - (written_ - other_.read), Side::capacity - place});
    std::memcpy(&own_.ring[place], bytes.data(), size);
    written_ += size;
    return size;
  }

  void publish() {
    own_.written = written_;
    wake();
  }

  void wake() {
    if (other_.is_asleep != 0 && other_.is_asleep.exchange(0) != 0)
      bell_.send(std::array<std::byte, 1>{});
  }

  template <class Condition>
  void await(Condition is_met, std::chrono::microseconds spin) {
    const auto end = Clock::now() + spin;
    for (unsigned polls = 1; !is_met(); ++polls) {
      if (Clock::now() < end) {
        if (polls % 512 == 0) std::this_thread::yield();
        continue;
      }
      own_.is_asleep = 1;
      // Whoever takes the flag down owes a ring.
      if (is_met() && own_.is_asleep.exchange(0) != 0) return;
      std::array<std::byte, 1> ring{};
      bell_.receive(ring);
    }
  }

  Sides& sides_;
  Side& own_;
  Side& other_;
  Channel& bell_;
  std::uint64_t written_ = 0;
  std::uint64_t read_ = 0;
};

}  // namespace

std::unique_ptr<Channel> offer_shortcut(Channel& to_client) {
  Name name;
  fill_random(name);
  const std::string path = path_of(name);
  const Descriptor file(shm_open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  std::unique_ptr<Channel> shortcut;
  if (file && posix_fallocate(file.get(), 0, sizeof(Sides)) == 0)
    shortcut = Shortcut::over(file, to_client, 0);
  if (!shortcut) shm_unlink(path.c_str());
  std::array<std::byte, 1> is_taken{};
  try {
    to_client.send(name);
    to_client.receive(is_taken);
  } catch (const LinkError&) {
    shm_unlink(path.c_str());
    throw;
  }
  shm_unlink(path.c_str());
  return is_taken[0] != std::byte{0} ? std::move(shortcut) : nullptr;
}

std::unique_ptr<Channel> accept_shortcut(Channel& to_server) {
  Name name;
  to_server.receive(name);
  const char* const setting =
      std::getenv("YOKE_REMOTE_SHARED_MEMORY");  // NOLINT(concurrency-mt-unsafe)
  const bool is_wanted = setting == nullptr || std::string_view(setting) != "0";
  const Descriptor file(is_wanted ? shm_open(path_of(name).c_str(), O_RDWR | O_CLOEXEC, 0) : -1);
  struct stat facts{};
  std::unique_ptr<Channel> shortcut;
  if (file && fstat(file.get(), &facts) == 0 && facts.st_uid == geteuid() &&
      facts.st_size == sizeof(Sides)) {
    shortcut = Shortcut::over(file, to_server, 1);
  }
  to_server.send(std::array{static_cast<std::byte>(shortcut != nullptr)});
  return shortcut;
}

}  // namespace yoke::remote::detail
