#include <atomic>
#include <csignal>
#include <future>
#include <limits>

#include <fmt/format.h>
#include <unistd.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/broker.hpp>
#include <yoke/remote/broker/job_folder.hpp>
#include <yoke/remote/broker/placeholder.hpp>
#include <yoke/remote/broker/submission.hpp>
#include <yoke/remote/broker/text.hpp>
#include <yoke/remote/jobs/environment.hpp>
#include <yoke/remote/jobs/posted_place.hpp>
#include <yoke/remote/loans.hpp>
#include <yoke/remote/server.hpp>

namespace yoke::remote::detail::broker {
namespace {

using Log = std::function<void(const std::string&)>;

/// Time for a process that has just read its device's place to connect to it.
constexpr std::chrono::milliseconds time_to_connect{500};

std::atomic<bool> is_told_to_end = false;

PlaceholderArguments parse_arguments(const std::vector<std::string>& words) {
  const bool is_whole = words.size() == 3 || words.size() == 4;
  const auto placeholder_id = is_whole ? placeholder_id_of(words[0]) : std::nullopt;
  const auto milliseconds = is_whole ? to_number(words[2]) : std::nullopt;
  if (!placeholder_id || !milliseconds)
    throw InputError("only `yoke remote broker` starts placeholders");
  return {*placeholder_id, words[1], static_cast<double>(*milliseconds) / 1000,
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

void tell(SlurmJobId placeholder, const PlaceholderStatus& reported) {
  update_job(placeholder, {"Comment=" + reported.comment()});
}

/// Serves one GPU for as long as the job's record asks for it, with or without a broker.
class Placeholder {
 public:
  Placeholder(SlurmJobId id, const PlaceholderArguments& arguments,
              const std::vector<std::string>& worker_command, const Log& log)
      : id_(id),
        arguments_(arguments),
        log_(log),
        folder_(make_folder(arguments.share, arguments.placeholder_id)),
        server_(server_options(arguments.host, folder_, worker_command, log)),
        serving_(std::async(std::launch::async, [this] { server_.run(); })) {}
  Placeholder(const Placeholder&) = delete;
  Placeholder& operator=(const Placeholder&) = delete;
  ~Placeholder() { server_.stop(); }

  /// Throws Error if it has failed the job, or if borrowing has, so that the broker requeues it.
  void run() {
    serve();
    if (const std::string failure = server_.last_failure(); !failure.empty()) throw Error(failure);
    if (!failure_.empty()) throw Error(failure_);
  }

 private:
  void serve() {
    const std::chrono::duration<double> interval(arguments_.interval_seconds);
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
    const PlaceholderId& placeholder_id = arguments_.placeholder_id;
    const std::vector<SlurmJob> jobs = read_own_jobs();
    const SlurmJob* const job = find_job(jobs, placeholder_id.job);
    if (placeholder_id.is_of_past_try(job)) {
      if (job != nullptr && failure_.empty()) failure_ = harm_to(*job);
      tidy_up(jobs);
      return false;
    }
    const Record record = *record_of(*job);
    const SlurmJob* const self = find_placeholder(jobs, *job, placeholder_id);
    if (!placeholder_id.is_wanted_by(record) || self == nullptr || self->id != id_) return false;
    // Only the broker knows how many CPUs a core has.
    const std::string altered =
        alteration_of(*self, placeholder_id, record, std::numeric_limits<std::int64_t>::max());
    if (!altered.empty()) {
      failure_ = fmt::format("its request for {} was changed", altered);
      return false;
    }

    const Holders holders = holders_of(jobs, *job, record, placeholder_id.device);
    const auto ordinal = static_cast<int>(record.own_gpus() + placeholder_id.device);
    const PlaceholderStatus::State state = status_of(*self).state;
    if (self == holders.current) {
      if (holders.has_moved() || !server_.last_failure().empty()) return false;
      if (is_serving(holders.successor)) return !hand_over(ordinal, *holders.successor);
      // At first, and again after a move that has failed.
      if (posted_place(folder_, ordinal) != server_.place()) {
        post_place(folder_, ordinal, server_.place());
      }
    }
    if (state == PlaceholderStatus::State::none) {
      if (record.stage == Stage::holding) mark_as_unused(folder_);
      announce(PlaceholderStatus::State::serving);
    }
    if (is_told_to_end && self == holders.current && self->is_running() &&
        state != PlaceholderStatus::State::leaving) {
      announce(PlaceholderStatus::State::leaving);
    }
    return true;
  }

  /// How the lower request may have spoiled the run of a job that is over; empty if nothing shows
  /// it.
  [[nodiscard]] std::string harm_to(const SlurmJob& job) const {
    const PlaceholderId& placeholder_id = arguments_.placeholder_id;
    const auto record = record_of(job);
    if (!contains({"FAILED", "COMPLETED"}, job.state) || !record || !record->is_lowered(job) ||
        !placeholder_id.is_wanted_by(*record)) {
      return "";
    }
    if (has_refused_step(job.id)) return std::string(refused_step);
    return std::string(job.state == "FAILED" && take_unused_mark(folder_) ? failed_before_use : "");
  }

  void announce(PlaceholderStatus::State state) const {
    tell(id_, {state, to_string(server_.place()), folder_});
  }

  /// True if the job no longer needs this server.
  bool hand_over(int ordinal, const SlurmJob& successor) {
    PlaceholderStatus reported = status_of(successor);
    const Place to = parse_place(reported.address);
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
      reported.state = PlaceholderStatus::State::arrived;
      tell(successor.id, reported);
      return true;
    }
    log_(failure);
    // If some of the job's processes have moved, it needs both GPUs, and the rest are asked again.
    if (has_some_of_job_ == successor.id) return false;
    post_place(folder_, ordinal, server_.place());
    tell(successor.id, {.state = PlaceholderStatus::State::failed, .detail = failure});
    return false;
  }

  /// Placeholders that have not started cannot see for themselves that the try is over.
  void tidy_up(const std::vector<SlurmJob>& jobs) const {
    remove_folder(folder_, ::getuid());
    for (const SlurmJob& other : jobs) {
      const auto placeholder_id = placeholder_id_of(other.name);
      if (other.is_queued() && placeholder_id &&
          placeholder_id->job == arguments_.placeholder_id.job &&
          placeholder_id->ticket == arguments_.placeholder_id.ticket) {
        cancel_job(other.id);
      }
    }
  }

  const SlurmJobId id_;
  const PlaceholderArguments arguments_;
  const Log& log_;
  const std::filesystem::path folder_;
  Server server_;
  std::future<void> serving_;
  SlurmJobId has_some_of_job_ = 0;  ///< A successor to which a process has moved.
  std::string failure_;
};

void hold_place(const PlaceholderArguments& arguments,
                const std::vector<std::string>& worker_command, const Log& log) {
  const auto id = to_number(variable("SLURM_JOB_ID"));
  if (!id) throw InputError("a placeholder must be a job of Slurm's");
  std::signal(SIGTERM, [](int) { is_told_to_end = true; });
  try {
    Placeholder(*id, arguments, worker_command, log).run();
  } catch (const Error& error) {
    tell(*id, {.state = PlaceholderStatus::State::failed, .detail = error.what()});
    throw;
  }
}

}  // namespace

std::vector<std::string> PlaceholderArguments::words() const {
  std::vector<std::string> all{placeholder_id.name(), host,
                               fmt::format("{:.0f}", 1000 * interval_seconds)};
  if (!share.empty()) all.push_back(share);
  return all;
}

}  // namespace yoke::remote::detail::broker

namespace yoke::remote {

void run_placeholder(const std::vector<std::string>& words,
                     const std::vector<std::string>& worker_command,
                     const std::function<void(const std::string&)>& log) {
  detail::broker::hold_place(detail::broker::parse_arguments(words), worker_command, log);
}

}  // namespace yoke::remote
