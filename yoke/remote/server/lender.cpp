#include <algorithm>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <yoke/remote/server/lender.hpp>
#include <yoke/remote/server/worker_process.hpp>
#include <yoke/remote/wire/address.hpp>

namespace yoke::remote::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::uint32_t quickest_pulse_milliseconds = 10;
constexpr std::uint32_t slowest_pulse_milliseconds = 1000;
/// For a worker to open its GPU.
constexpr std::chrono::seconds longest_start = 120s;
/// What a client has just closed is still counted for a moment, and should not be held against it.
constexpr auto longest_wait_for_room = 500ms;

template <class Action>
class AtExit {
 public:
  explicit AtExit(Action action) : action_(std::move(action)) {}
  AtExit(const AtExit&) = delete;
  AtExit& operator=(const AtExit&) = delete;
  ~AtExit() { action_(); }

 private:
  Action action_;
};

}  // namespace

struct Lender::Job {
  Job(const std::vector<std::string>& command, Loan terms)
      : worker(command), loan(std::move(terms)) {
    loan.pid = worker.pid();
  }

  WorkerProcess worker;
  Bell bell;  ///< Rings for a drain.
  const Clock::time_point start = Clock::now();

  // The lender's mutex guards these.
  Loan loan;
  std::map<Role, std::size_t> channels;
  std::optional<Clock::time_point> unanswered_since;  ///< When the last pulse went to the client.
  std::optional<std::string> refusal;                 ///< Of the drain that is under way.
  std::optional<std::string> ending;                  ///< Empty if the job left of its own accord.

  // These are for the tether's thread alone.
  bool is_granted = false;
  std::uint64_t last_drain = 0;
};

void Lender::lend(Link& tether, const std::string& client, message::Borrow request) {
  Route route{};
  fill_random(route);
  request.pulse_milliseconds = std::clamp(request.pulse_milliseconds, quickest_pulse_milliseconds,
                                          slowest_pulse_milliseconds);
  watch_peer(tether.socket().descriptor());
  const std::shared_ptr<Job> job = admit(route, {request.job, client, request.gpu});
  try {
    options_.log(fmt::format("job {} from {} starts on GPU {} in process {}", request.job, client,
                             request.gpu, job->worker.pid()));
    try_send_message(job->worker.line(),
                     message::Assign{protocol_version, request, route, options_.job_memory});
    attend(tether, *job);
  } catch (const Closed&) {
    dismiss(route, *job, "");
    throw;
  } catch (const std::exception& error) {
    // The client need not wait while the worker's memory is freed.
    try_send_message(tether, message::Refusal{error.what()});
    dismiss(route, *job, error.what());
  }
}

std::shared_ptr<Lender::Job> Lender::admit(const Route& route, Loan loan) {
  std::unique_lock lock(mutex_);
  const bool has_room = changed_.wait_for(lock, longest_wait_for_room,
                                          [&] { return jobs_.size() < options_.max_jobs; });
  if (draining_to_) throw LinkError("the server is being drained, and takes no new jobs");
  if (!has_room) {
    throw LinkError(fmt::format("too many jobs: the server takes {} at a time", options_.max_jobs));
  }
  auto job = std::make_shared<Job>(options_.worker_command, std::move(loan));
  jobs_.emplace(route, job);
  return job;
}

void Lender::dismiss(const Route& route, Job& job, const std::string& failure) {
  job.worker.end();
  {
    const std::scoped_lock lock(mutex_);
    job.ending = failure;
    if (!failure.empty()) last_failure_ = failure;
    jobs_.erase(route);
  }
  changed_.notify_all();
  options_.log(fmt::format("job {} from {} has ended{}{}", job.loan.job, job.loan.client,
                           failure.empty() ? "" : ": ", failure));
}

std::string Lender::last_failure() const {
  const std::scoped_lock lock(mutex_);
  return last_failure_;
}

void Lender::attend(Link& tether, Job& job) {
  while (true) {
    Patience endless;
    std::array others{job.worker.line().descriptor().readable(), job.bell.readable()};
    const bool client_spoke = tether.await(endless, others);
    tether.socket().set_patience(Patience(longest_absence));
    if (client_spoke) hear_client(tether, job);
    if (others[0].revents != 0) hear_worker(tether, job);
    if (others[1].revents != 0) job.bell.quiet();
    if (job.is_granted) {
      pass_on_order(tether, job);
    } else if (Clock::now() - job.start > longest_start) {
      throw LinkError(fmt::format("the GPU did not open in {} s", longest_start.count()));
    }
  }
}

void Lender::hear_client(Link& tether, Job& job) {
  const Message news = receive_message(tether);
  const std::scoped_lock lock(mutex_);
  if (std::holds_alternative<message::Heard>(news)) {
    job.unanswered_since.reset();
  } else if (const auto answer = expect<message::Stay>(news); answer.drain == drains_) {
    job.refusal = answer.reason.empty() ? "it gave no reason" : answer.reason;
    changed_.notify_all();
  }
}

void Lender::hear_worker(Link& tether, Job& job) {
  Message news;
  try {
    job.worker.line().set_patience(Patience(longest_silence));
    news = receive_message(job.worker.line());
  } catch (const Closed&) {
    throw LinkError("its worker " + job.worker.end());
  }

  if (const auto* pulse = std::get_if<message::Pulse>(&news)) {
    const std::scoped_lock lock(mutex_);
    job.loan.memory_bytes = pulse->memory_bytes;
    job.loan.bytes_sent = pulse->bytes_sent;
    job.loan.bytes_received = pulse->bytes_received;
    if (job.unanswered_since) return;
    job.unanswered_since = Clock::now();
  } else {
    expect<message::Granted>(news);
    job.is_granted = true;
  }
  send_message(tether, news);
}

void Lender::pass_on_order(Link& tether, Job& job) {
  std::unique_lock lock(mutex_);
  if (!draining_to_ || job.last_drain == drains_) return;
  job.last_drain = drains_;
  const message::Leave order{drains_, *draining_to_};
  lock.unlock();
  send_message(tether, order);
}

void Lender::join(const Caller& caller, bool tls, const std::function<Descriptor()>& release) {
  const Role role = caller.purpose == Purpose::calls ? Role::calls : Role::lane;
  const std::size_t most = role == Role::calls ? 1 : max_lanes;

  std::unique_lock lock(mutex_);
  const auto found = jobs_.find(caller.route);
  if (found == jobs_.end()) throw LinkError("the server has no such job");
  const std::shared_ptr<Job> job = found->second;
  std::size_t& count = job->channels[role];
  if (!changed_.wait_for(lock, longest_wait_for_room, [&] { return count < most; })) {
    throw LinkError(fmt::format("too many connections: a job has one for calls, and up to {} lanes",
                                max_lanes));
  }
  ++count;
  lock.unlock();
  const AtExit uncount([&] {
    const std::scoped_lock again(mutex_);
    --count;
    changed_.notify_all();
  });

  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) {
    throw LinkError("the server cannot take a connection: " + describe_errno());
  }
  const Descriptor lease_end(pipe[0]);
  Descriptor lease(pipe[1]);
  send_handover(job->worker.line().descriptor(),
                {{role, tls, caller.key}, release(), std::move(lease)});
  Patience().await(lease_end.readable());
}

void Lender::list(Link& link) {
  std::vector<std::pair<Clock::time_point, Loan>> loans;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [route, job] : jobs_) loans.emplace_back(job->start, job->loan);
  }
  std::ranges::sort(loans, {}, [](const auto& entry) { return entry.first; });
  for (const auto& [start, loan] : loans) send_message(link, message::Lent{loan});
  send_message(link, message::Done{});
}

void Lender::drain(Link& link, const Place& to) {
  watch_peer(link.socket().descriptor());
  {
    Jobs staying = begin_drain(to);
    const AtExit reopen([this] {
      const std::scoped_lock lock(mutex_);
      draining_to_.reset();
    });
    options_.log(fmt::format("draining to {}", to_string(to)));
    while (!staying.empty()) {
      // The pulse shows the operator that we live, and fails if the operator has given up.
      link.socket().require_receiving();
      link.socket().set_patience(Patience(longest_absence));
      send_message(link, message::Pulse{});
      for (const Departure& departure : await_departures(staying)) {
        link.socket().require_receiving();  // A job that the server's stop ends has not left.
        send_message(link, message::Departed{departure});
      }
    }
  }
  send_message(link, message::Done{});
}

Lender::Jobs Lender::begin_drain(const Place& to) {
  const std::scoped_lock lock(mutex_);
  if (draining_to_) {
    throw LinkError("the server is already being drained to " + to_string(*draining_to_));
  }
  Jobs jobs;
  for (const auto& [route, job] : jobs_) {
    job->refusal.reset();
    job->bell.ring();
    jobs.push_back(job);
  }
  draining_to_ = to;
  ++drains_;
  return jobs;
}

/// Waits a moment at most, and takes out the jobs whose outcome is known.
std::vector<Departure> Lender::await_departures(Jobs& staying) {
  const auto outcome = [](const std::shared_ptr<Job>& job) -> std::optional<std::string> {
    if (job->ending) return job->ending;
    if (job->unanswered_since && Clock::now() - *job->unanswered_since > longest_silence) {
      return "it does not answer, and may be suspended";
    }
    return job->refusal;
  };
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, 250ms, [&] {
    return std::ranges::any_of(staying, [&](const auto& job) { return outcome(job).has_value(); });
  });
  std::vector<Departure> departures;
  std::erase_if(staying, [&](const auto& job) {
    const std::optional<std::string> failure = outcome(job);
    if (failure) departures.push_back({job->loan.job, *failure});
    return failure.has_value();
  });
  return departures;
}

}  // namespace yoke::remote::detail
