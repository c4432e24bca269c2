#include <algorithm>
#include <list>

#include <fmt/format.h>

#include <yoke/remote/server.hpp>
#include <yoke/remote/server/lender.hpp>
#include <yoke/remote/server/log_queue.hpp>
#include <yoke/remote/server/service.hpp>
#include <yoke/remote/wire/address.hpp>

namespace yoke::remote::detail {

namespace {

constexpr const char* stopped = "the server was stopped";

/// With a log that is always there, takes one clean line at a time and never waits.
ServerOptions checked(ServerOptions options) {
  if (options.worker_command.empty()) throw InputError("a server needs a command for its workers");
  if (options.max_jobs == 0 || options.max_connections == 0) {
    throw InputError("a server's limits on jobs and connections must be at least 1");
  }
  if (options.token_file.empty()) options.token_file = default_token_file();
  options.log = [log = queue_log(std::move(options.log))](const std::string& line) {
    log(printable(line));
  };
  return options;
}

/// One connection, and the thread that serves it.
struct Connection {
  explicit Connection(Descriptor socket)
      : client(to_string(peer_address(socket))), link(std::move(socket)) {}

  const std::string client;
  Link link;
  std::thread thread;

  // The server's mutex guards these, and the release of the link's descriptor.
  bool is_unauthenticated = true;
  bool is_over = false;
  std::string dismissal;  ///< Why the server has cut it short.
};

}  // namespace

class Listener {
 public:
  explicit Listener(ServerOptions options)
      : options_(checked(std::move(options))),
        socket_(listen_at(options_.listen)),
        token_(Token::read_or_make(options_.token_file)),
        tls_(options_.tls == ServerOptions::Tls::automatic
                 ? !is_on_loopback(socket_)
                 : options_.tls == ServerOptions::Tls::on) {}

  [[nodiscard]] Place place() const { return {options_.listen.host, own_address(socket_).port}; }
  [[nodiscard]] bool uses_tls() const { return tls_; }
  [[nodiscard]] const std::filesystem::path& token_file() const { return options_.token_file; }
  [[nodiscard]] std::string last_failure() const { return lender_.last_failure(); }
  void log(const std::string& line) const { options_.log(line); }
  void stop() const noexcept { stop_.notify(); }

  void run() {
    try {
      while (await_connection()) accept();
    } catch (...) {
      end_connections();
      throw;
    }
    end_connections();
  }

 private:
  bool await_connection() {
    std::array events{stop_.readable(), socket_.readable()};
    Deadline().await(events);
    return events[0].revents == 0;
  }

  void accept() {
    remove_closed_connections();
    Descriptor socket = accept_from(socket_);
    if (!socket) {
      // If descriptors or memory have run out, the visitor is still there to wake us at once.
      if (errno != EAGAIN) std::this_thread::sleep_for(std::chrono::milliseconds(10));
      return;
    }
    try {
      std::list<Connection> arrival;
      Connection& connection = arrival.emplace_back(std::move(socket));
      connection.link.socket().set_deadline(Deadline(longest_handshake));
      if (!make_room()) return refuse(connection, too_many_connections());
      connection.thread = start_quiet_thread([this, &connection] { attend(connection); });
      connections_.splice(connections_.end(), arrival);
    } catch (const std::runtime_error& error) {
      options_.log(fmt::format("dropped a connection: {}", error.what()));
    }
  }

  /// At the limit, the oldest connection that has not proved the token gives way, so idle ones
  /// cannot keep clients out.
  bool make_room() {
    const std::scoped_lock lock(mutex_);
    const auto counts = [](const Connection& connection) {
      return !connection.is_over && connection.dismissal.empty();
    };
    if (std::cmp_less(std::ranges::count_if(connections_, counts), options_.max_connections))
      return true;
    const auto oldest = std::ranges::find_if(connections_, [&](const Connection& connection) {
      return counts(connection) && connection.is_unauthenticated;
    });
    if (oldest == connections_.end()) return false;
    dismiss(*oldest, too_many_connections());
    return true;
  }

  [[nodiscard]] std::string too_many_connections() const {
    return fmt::format("too many connections: the server takes {} at a time",
                       options_.max_connections);
  }

  static void dismiss(Connection& connection, const std::string& reason) {
    connection.dismissal = reason;
    connection.link.socket().stop_receiving();
  }

  void attend(Connection& connection) {
    try {
      serve(connection);
    } catch (const Closed&) {
      std::unique_lock lock(mutex_);
      const std::string reason = connection.dismissal;
      lock.unlock();
      if (!reason.empty()) refuse(connection, reason);
    } catch (const TimedOut&) {
      refuse(connection, fmt::format("the handshake took over {} s", longest_handshake.count()));
    } catch (const std::exception& error) {
      refuse(connection, error.what());
    }
    const std::scoped_lock lock(mutex_);
    connection.link.socket().release();
    connection.is_over = true;
  }

  void serve(Connection& connection) {
    Link& link = connection.link;
    const AuthenticatedPeer peer = challenge(link, token_, tls_);
    {
      const std::scoped_lock lock(mutex_);
      link.socket().require_receiving();
      connection.is_unauthenticated = false;
    }
    if (peer.purpose != Purpose::request) {
      return lender_.join(peer, tls_, [&] {
        send_message(link, peer.answer);
        const std::scoped_lock lock(mutex_);
        return link.socket().release();
      });
    }

    send_message(link, peer.answer);
    if (tls_) link.secure(peer.key, TlsRole::server);
    const Message request = receive_message(link);
    if (std::holds_alternative<message::List>(request)) {
      lender_.list(link);
    } else if (const auto* drain = std::get_if<message::Drain>(&request)) {
      lender_.drain(link, drain->to);
    } else {
      lender_.lend(link, connection.client, expect<message::Borrow>(request));
    }
  }

  void refuse(Connection& connection, const std::string& reason) const {
    if (reason != stopped) options_.log(fmt::format("refused {}: {}", connection.client, reason));
    try_send_message(connection.link, message::Refusal{reason});
  }

  void remove_closed_connections() {
    const std::scoped_lock lock(mutex_);
    connections_.remove_if([](Connection& connection) {
      if (connection.is_over) connection.thread.join();
      return connection.is_over;
    });
  }

  void end_connections() {
    {
      const std::scoped_lock lock(mutex_);
      // The newest first: a drain must be over before the jobs that it waits for.
      for (auto connection = connections_.rbegin(); connection != connections_.rend();
           ++connection) {
        dismiss(*connection, stopped);
      }
    }
    for (Connection& connection : connections_) connection.thread.join();
    connections_.clear();
  }

  const ServerOptions options_;
  const Descriptor socket_;
  const Token token_;
  const bool tls_;
  Lender lender_{options_};
  Wakeup stop_;

  std::mutex mutex_;
  std::list<Connection> connections_;  ///< The oldest first. Only `run` adds and removes them.
};

}  // namespace yoke::remote::detail

namespace yoke::remote {

Server::Server(ServerOptions options)
    : listener_(std::make_unique<detail::Listener>(std::move(options))) {}

Server::~Server() = default;

Place Server::place() const { return listener_->place(); }

bool Server::uses_tls() const { return listener_->uses_tls(); }

const std::filesystem::path& Server::token_file() const { return listener_->token_file(); }

void Server::log_if_no_gpu() const {
  const std::string cause = detail::why_no_gpu();
  if (cause.empty()) return;
  listener_->log("warning: this machine has no GPU to lend, so jobs will be refused: " + cause);
}

std::string Server::last_failure() const { return listener_->last_failure(); }

void Server::run() { listener_->run(); }

void Server::stop() noexcept { listener_->stop(); }

}  // namespace yoke::remote
