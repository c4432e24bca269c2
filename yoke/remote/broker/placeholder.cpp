#include <atomic>
#include <csignal>
#include <future>

#include <fmt/format.h>
#include <unistd.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/broker/broker.hpp>
#include <yoke/remote/broker/handover.hpp>
#include <yoke/remote/broker/placeholder.hpp>
#include <yoke/remote/broker/text.hpp>
#include <yoke/remote/jobs/environment.hpp>
#include <yoke/remote/jobs/posted_place.hpp>
#include <yoke/remote/loans.hpp>
#include <yoke/remote/server/server.hpp>

namespace yoke::remote::detail::broker {
namespace {

using Log = std::function<void(const std::string&)>;

/// For a process that has just read where its device is, to get there.
constexpr std::chrono::milliseconds time_to_connect{500};

std::atomic<bool> is_told_to_end = false;

Orders orders_in(const std::vector<std::string>& words) {
  const bool is_whole = words.size() == 3 || words.size() == 4;
  const auto post = is_whole ? post_of(words[0]) : std::nullopt;
  const auto milliseconds = is_whole ? to_number(words[2]) : std::nullopt;
  if (!post || !milliseconds) throw InputError("only `yoke remote broker` starts placeholders");
  return {*post, words[1], static_cast<double>(*milliseconds) / 1000,
          words.size() == 4 ? words[3] : ""};
}

ServerOptions server_options(const std::string& host, const std::filesystem::path& folder,
                             const std::vector<std::string>& worker_command, const Log& log) {
  const Place any_port{.host = host};
  return {.listen = any_port,
          .token_file = token_in(folder),
          .worker_command = worker_command,
          .log = log};
}

void tell(JobId placeholder, const Notice& notice) {
  update_job(placeholder, {"Comment=" + notice.comment()});
}

/// Serves one GPU for as long as the job's record asks for it, with or without a broker.
class Placeholder {
 public:
  Placeholder(JobId id, const Orders& orders, const std::vector<std::string>& worker_command,
              const Log& log)
      : id_(id),
        orders_(orders),
        log_(log),
        folder_(make_folder(orders.share, orders.post)),
        server_(server_options(orders.host, folder_, worker_command, log)),
        serving_(std::async(std::launch::async, [this] { server_.run(); })) {}
  Placeholder(const Placeholder&) = delete;
  Placeholder& operator=(const Placeholder&) = delete;
  ~Placeholder() { server_.stop(); }

  /// Throws Error if it has failed the job, so that the broker takes it for a lost lender.
  void run() {
    serve();
    if (const std::string failure = server_.last_failure(); !failure.empty()) throw Error(failure);
  }

 private:
  void serve() {
    const std::chrono::duration<double> interval(orders_.interval_seconds);
    do {
      try {
        if (!look()) return;
      } catch (const Error& error) {
        log_(error.what());  // Slurm's silence is no reason to take a GPU from a job.
      }
    } while (serving_.wait_for(interval) == std::future_status::timeout);
    serving_.get();
  }

  /// False once its work is done.
  bool look() {
    const Post& post = orders_.post;
    const std::vector<SlurmJob> jobs = read_own_jobs();
    const SlurmJob* const job = find_job(jobs, post.job);
    if (post.is_of_past_try(job)) {
      tidy_up(jobs);
      return false;
    }
    const Record record = *record_of(*job);
    const SlurmJob* const self = find_placeholder(jobs, *job, post);
    if (!post.is_wanted_by(record) || self == nullptr || self->id != id_) return false;

    const Holders holders = holders_of(jobs, *job, record, post.device);
    const auto ordinal = static_cast<int>(record.own_gpus() + post.device);
    const Notice::State state = notice_of(*self).state;
    if (self == holders.current) {
      if (holders.has_moved() || !server_.last_failure().empty()) return false;
      if (is_serving(holders.successor)) return !hand_over(ordinal, *holders.successor);
      // At first, and again after a move that has failed.
      if (posted_place(folder_, ordinal) != server_.place()) {
        post_place(folder_, ordinal, server_.place());
      }
    }
    if (state == Notice::State::none) announce(Notice::State::serving);
    if (is_told_to_end && self == holders.current && self->is_running() &&
        state != Notice::State::leaving) {
      announce(Notice::State::leaving);
    }
    return true;
  }

  void announce(Notice::State state) const {
    tell(id_, {state, to_string(server_.place()), folder_});
  }

  /// True if the job no longer needs this server.
  bool hand_over(int ordinal, const SlurmJob& successor) {
    Notice notice = notice_of(successor);
    const Place to = parse_place(notice.address);
    post_place(folder_, ordinal, to);
    std::this_thread::sleep_for(time_to_connect);

    std::string failure;
    for (const Departure& departure : drain(server_.place(), to, token_in(folder_))) {
      if (departure.trouble.empty()) {
        has_some_of_job_ = successor.id;
      } else {
        failure = departure.trouble;
      }
    }
    if (failure.empty()) {
      notice.state = Notice::State::arrived;
      tell(successor.id, notice);
      return true;
    }
    log_(failure);
    // If some of the job's processes have moved, it needs both GPUs, and the rest are asked again.
    if (has_some_of_job_ == successor.id) return false;
    post_place(folder_, ordinal, server_.place());
    tell(successor.id, {.state = Notice::State::failed, .detail = failure});
    return false;
  }

  /// Placeholders that have not started cannot see for themselves that the try is over.
  void tidy_up(const std::vector<SlurmJob>& jobs) const {
    remove_folder(folder_, ::getuid());
    for (const SlurmJob& other : jobs) {
      const auto post = post_of(other.name);
      if (other.is_queued() && post && post->job == orders_.post.job &&
          post->ticket == orders_.post.ticket) {
        cancel_job(other.id);
      }
    }
  }

  const JobId id_;
  const Orders orders_;
  const Log& log_;
  const std::filesystem::path folder_;
  Server server_;
  std::future<void> serving_;
  JobId has_some_of_job_ = 0;  ///< A successor to which a process has moved.
};

void hold_place(const Orders& orders, const std::vector<std::string>& worker_command,
                const Log& log) {
  const auto id = to_number(variable("SLURM_JOB_ID"));
  if (!id) throw InputError("a placeholder must be a job of Slurm's");
  std::signal(SIGTERM, [](int) { is_told_to_end = true; });
  try {
    Placeholder(*id, orders, worker_command, log).run();
  } catch (const Error& error) {
    tell(*id, {.state = Notice::State::failed, .detail = error.what()});
    throw;
  }
}

}  // namespace

std::vector<std::string> Orders::words() const {
  std::vector<std::string> all{post.name(), host, fmt::format("{:.0f}", 1000 * interval_seconds)};
  if (!share.empty()) all.push_back(share);
  return all;
}

void run_placeholder(const std::vector<std::string>& words,
                     const std::vector<std::string>& worker_command,
                     const std::function<void(const std::string&)>& log) {
  hold_place(orders_in(words), worker_command, log);
}

}  // namespace yoke::remote::detail::broker
