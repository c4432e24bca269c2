#include <condition_variable>
#include <mutex>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include <yoke/remote/client/tether.hpp>
#include <yoke/remote/wire/address.hpp>
#include <yoke/remote/wire/handshake.hpp>

namespace yoke::remote::detail {
namespace {

constexpr int pulses_per_silence = 10;
/// A channel fails as its worker dies, and the server learns the cause only when that is over.
constexpr std::chrono::seconds longest_wait_for_cause{2};

/// Whether and why a job has ended, for all its channels to see.
class Fate {
 public:
  /// Only the first counts.
  void end(const std::string& cause) {
    {
      const std::scoped_lock lock(mutex_);
      if (cause_.empty()) cause_ = cause;
    }
    known_.notify_all();
    stop_.request_stop();
  }

  [[nodiscard]] std::stop_token ended() const { return stop_.get_token(); }

  /// Empty if the job still goes on after `wait`.
  [[nodiscard]] std::string cause(std::chrono::milliseconds wait = {}) const {
    std::unique_lock lock(mutex_);
    if (wait.count() > 0) known_.wait_for(lock, wait, [this] { return !cause_.empty(); });
    return cause_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable known_;
  std::string cause_;
  std::stop_source stop_;
};

/// It closes when its job ends, and then fails with the cause of that.
class JobChannel final : public Channel {
 public:
  JobChannel(std::unique_ptr<Link> link, std::shared_ptr<const Fate> fate)
      : link_(std::move(link)),
        fate_(std::move(fate)),
        on_end_(fate_->ended(), [this] { close(); }) {}

  void send(ByteView head, ByteView body) override {
    explained([&] { link_->send(head, body); });
  }

  std::size_t receive_some(std::span<std::byte> to, std::chrono::microseconds spin) override {
    return explained([&] { return link_->receive_some(to, spin); });
  }

  void close() noexcept override {
    closed_ = true;
    link_->close();
  }

 private:
  template <class Step>
  std::invoke_result_t<Step> explained(const Step& step) {
    try {
      return step();
    } catch (const LinkError&) {
      const auto wait = closed_ ? std::chrono::seconds{} : longest_wait_for_cause;
      close();
      if (const std::string cause = fate_->cause(wait); !cause.empty()) throw LinkError(cause);
      throw;
    }
  }

  std::unique_ptr<Link> link_;
  std::shared_ptr<const Fate> fate_;
  std::atomic<bool> closed_ = false;
  std::stop_callback<std::function<void()>> on_end_;
};

}  // namespace

class Tether::State : public std::enable_shared_from_this<State> {
 public:
  State(const Place& server, Application application)
      : name_(to_string(server)),
        application_(std::move(application)),
        token_(Token::read(application_.token_file)),
        link_(call(server, token_, Purpose::request)),
        address_(peer_address(link_->socket().descriptor())) {
    const auto pulse =
        static_cast<std::uint32_t>(application_.silence.count() / pulses_per_silence);
    try_send_message(*link_,
                     message::Borrow{application_.job, server.gpu, application_.arena, pulse});
    Message news = hear();
    while (std::holds_alternative<message::Pulse>(news)) news = hear();
    route_ = expect<message::Granted>(news).route;
  }

  void start() {
    const std::scoped_lock lock(mutex_);
    thread_ = start_quiet_thread([self = shared_from_this()] { self->watch(); });
  }

  void let_go() {
    if (::getpid() != owner_) return;  // After a fork, the connections are still the parent's.
    end(fmt::format("the job has left {}", name_));
    std::unique_lock lock(mutex_);
    std::thread thread = std::move(thread_);
    lock.unlock();
    thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
  }

  std::shared_ptr<Channel> connect(Role role) {
    try {
      const Purpose purpose = role == Role::calls ? Purpose::calls : Purpose::lane;
      auto link = call(address_, token_, purpose, route_, fate_->ended());
      link->socket().count_in(application_.traffic);
      return std::make_shared<JobChannel>(std::move(link), fate_);
    } catch (const LinkError& error) {
      // The end of the job may be just behind this, and is the better reason.
      const std::string cause = fate_->cause(std::chrono::milliseconds(250));
      if (!cause.empty()) throw LinkError(cause);
      throw LinkError(fmt::format("cannot connect to {}: {}", name_, error.what()));
    }
  }

  [[nodiscard]] std::string trouble() const { return fate_->cause(); }

 private:
  Message hear() {
    link_->socket().set_patience(Patience(application_.silence));
    Message news = receive_message(*link_);
    if (std::holds_alternative<message::Pulse>(news)) try_send_message(*link_, message::Heard{});
    return news;
  }

  void watch() noexcept {
    try {
      while (true) {
        await_news();
        const Message news = hear();
        if (!std::holds_alternative<message::Pulse>(news)) leave(expect<message::Leave>(news));
      }
    } catch (const Refused& refusal) {
      end(fmt::format("the server at {} ended the job: {}", name_, refusal.what()));
    } catch (const std::exception& error) {
      end(fmt::format("the server at {} is lost: {}", name_, error.what()));
    }
  }

  /// Meanwhile it sends what other threads have to say, as only one may use the link.
  void await_news() {
    Patience patience(application_.silence);
    pollfd bell = bell_.readable();
    while (!link_->await(patience, {&bell, 1})) {
      bell_.quiet();
      for (const message::Stay& answer : take_answers()) try_send_message(*link_, answer);
    }
  }

  void leave(const message::Leave& order) {
    const auto refuse = [weak = weak_from_this(), drain = order.drain](const std::string& cause) {
      if (const auto self = weak.lock()) self->post({drain, cause});
    };
    try {
      if (!application_.on_drain) throw Error("the job cannot migrate");
      application_.on_drain(order.to, refuse);
    } catch (const std::exception& error) {
      refuse(error.what());
    }
  }

  void post(message::Stay answer) {
    const std::scoped_lock lock(mutex_);
    answers_.push_back(std::move(answer));
    bell_.ring();
  }

  std::vector<message::Stay> take_answers() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(answers_, {});
  }

  void end(const std::string& cause) {
    fate_->end(cause);
    link_->close();
  }

  const std::string name_;
  const Application application_;
  const Token token_;
  const std::unique_ptr<Link> link_;
  const Place address_;  ///< A name might lead to another machine the next time.
  const pid_t owner_ = ::getpid();
  const std::shared_ptr<Fate> fate_ = std::make_shared<Fate>();
  Route route_{};
  Bell bell_;

  std::mutex mutex_;
  std::vector<message::Stay> answers_;
  std::thread thread_;
};

Tether::Tether(const Place& server, Application application) {
  try {
    state_ = std::make_shared<State>(server, std::move(application));
    state_->start();
  } catch (const std::runtime_error& error) {
    throw LinkError(fmt::format("cannot borrow a GPU at {}: {}", to_string(server), error.what()));
  }
}

Tether::~Tether() { state_->let_go(); }

std::shared_ptr<Channel> Tether::connect(Role role) { return state_->connect(role); }

std::string Tether::trouble() const { return state_->trouble(); }

}  // namespace yoke::remote::detail
