#include <algorithm>
#include <csignal>
#include <system_error>

#include <fmt/format.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <yoke/remote/wire/system.hpp>

namespace yoke::remote::detail {

std::string machine_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string describe_errno(int error) { return std::generic_category().message(error); }

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Wakeup::Wakeup() : event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) throw LinkError("cannot open a descriptor: " + describe_errno());
}

void Wakeup::notify() const noexcept { ::eventfd_write(event_.get(), 1); }

void Wakeup::clear() const noexcept {
  eventfd_t rings = 0;
  ::eventfd_read(event_.get(), &rings);
}

void Deadline::await(std::span<pollfd> events) {
  using Clock = std::chrono::steady_clock;
  // No wait counts for more than it asked, so a suspension costs one slice however long it is.
  constexpr std::chrono::milliseconds slice{100};
  while (!stop_.stop_requested()) {
    if (!is_endless() && spent_ >= limit_) {
      throw TimedOut(
          fmt::format("no answer came in {:g} s", std::chrono::duration<double>(limit_).count()));
    }
    const auto start = Clock::now();
    const int timeout = is_endless() ? -1 : static_cast<int>(slice.count());
    const int ready = ::poll(events.data(), events.size(), timeout);
    if (ready < 0 && errno != EINTR) throw LinkError("cannot wait: " + describe_errno());
    spent_ += std::min<std::chrono::nanoseconds>(Clock::now() - start, slice);
    if (ready > 0) return;
  }
  throw LinkError("the connection was closed");
}

std::thread start_quiet_thread(std::function<void()> work) {
  // A thread starts with the mask of the one that makes it.
  struct AllBlocked {
    sigset_t before{};
    AllBlocked() {
      sigset_t all;
      ::sigfillset(&all);
      ::pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~AllBlocked() { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const blocked;
  return std::thread(std::move(work));
}

}  // namespace yoke::remote::detail
