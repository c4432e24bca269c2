#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <yoke/remote/loans.hpp>
#include <yoke/remote/server/server.hpp>
#include <yoke/remote/wire/handshake.hpp>

namespace yoke::remote::detail {

/// A server's jobs. Each call serves a client that has proved the token, on that connection's own
/// thread, for as long as the connection lasts. What a call throws is the reason to give the
/// client.
class Lender {
 public:
  /// The options must outlive it, and have a log.
  explicit Lender(const ServerOptions& options) : options_(options) {}

  /// Starts a worker, and ends it when the tether closes.
  void lend(Link& tether, const std::string& client, message::Borrow request);
  /// Gives a connection to its job's worker. Once there is room for it, `release` accepts it.
  void join(const Caller& caller, bool tls, const std::function<Descriptor()>& release);
  void list(Link& link);
  void drain(Link& link, const Place& to);

  /// See Server::last_failure.
  [[nodiscard]] std::string last_failure() const;

 private:
  struct Job;
  using Jobs = std::vector<std::shared_ptr<Job>>;

  std::shared_ptr<Job> admit(const Route& route, Loan loan);
  void dismiss(const Route& route, Job& job, const std::string& failure);
  void attend(Link& tether, Job& job);
  void hear_client(Link& tether, Job& job);
  void hear_worker(Link& tether, Job& job);
  void pass_on_order(Link& tether, Job& job);

  Jobs begin_drain(const Place& to);
  std::vector<Departure> await_departures(Jobs& staying);

  const ServerOptions& options_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Route, std::shared_ptr<Job>> jobs_;
  std::uint64_t drains_ = 0;
  std::optional<Place> draining_to_;
  std::string last_failure_;
};

}  // namespace yoke::remote::detail
