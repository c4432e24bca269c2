#pragma once

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace yoke::cli {

/// While it lives, SIGINT and SIGTERM stop a server or a broker in good order.
template <class Service>
class StopOnSignal {
 public:
  explicit StopOnSignal(Service& service) {
    target() = &service;
    handle_with([](int) { target().load()->stop(); });
  }
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;
  ~StopOnSignal() { handle_with(SIG_DFL); }

 private:
  static std::atomic<Service*>& target() {
    static constinit std::atomic<Service*> service = nullptr;
    return service;
  }

  static void handle_with(void (*handler)(int)) {
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, handler);
  }
};

}  // namespace yoke::cli
