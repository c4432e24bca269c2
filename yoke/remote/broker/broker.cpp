#include <algorithm>
#include <ctime>
#include <set>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/broker.hpp>
#include <yoke/remote/broker/choice.hpp>
#include <yoke/remote/broker/job_folder.hpp>
#include <yoke/remote/broker/request.hpp>
#include <yoke/remote/broker/steps.hpp>
#include <yoke/remote/broker/text.hpp>
#include <yoke/remote/server/log_queue.hpp>
#include <yoke/remote/wire/system.hpp>

namespace yoke::remote::detail::broker {

namespace {

constexpr UnixTime version_lifetime = 60;

BrokerOptions checked(BrokerOptions options) {
  if (options.placeholder_command.empty()) {
    throw InputError("a broker needs a command for its placeholders");
  }
  if (options.placeholder_memory < std::size_t{1} << 20) {
    throw InputError("a placeholder needs at least 1M of memory");
  }
  if (!options.share.empty()) options.share = std::filesystem::absolute(options.share);
  // A dry run's log is its result, so no line of it may be dropped.
  if (!options.dry_run || !options.log) options.log = queue_log(std::move(options.log));
  return options;
}

Descriptor take_lock(const std::filesystem::path& file) {
  Descriptor lock(::open(file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!lock) {
    throw InputError(file.string(),
                     fmt::format("cannot open the lock file: {}; run the broker as root, or name "
                                 "another with --lock-file",
                                 describe_errno()));
  }
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    throw Error(fmt::format("another broker is running, and holds {}", file.string()));
  }
  return lock;
}

SlurmSnapshot take_snapshot(const std::string& partition, SlurmVersion version) {
  SlurmSnapshot snapshot{.now = std::time(nullptr)};
  for (SlurmJob& job : read_jobs(version)) {
    const bool is_lent = job.partitions == std::vector{partition} || is_stamped(job);
    (is_lent ? snapshot.placeholders : snapshot.jobs).push_back(std::move(job));
  }
  snapshot.cluster = read_cluster();
  if (!snapshot.cluster.partitions.contains(partition)) {
    throw InputError(fmt::format(
        "Slurm has no partition '{}' for placeholders; add it, or name another with --partition",
        partition));
  }
  return snapshot;
}

/// Waits for requeued jobs to leave their nodes, as Slurm refuses to change them until then.
SlurmSnapshot take_last_snapshot(const BrokerOptions& options, SlurmVersion version) {
  const auto is_being_requeued = [](const SlurmJob& job) {
    const auto record = active_record_of(job);
    return record && job.is_ending() && job.restarts != record->restarts;
  };
  const UnixTime deadline = std::time(nullptr) + options.patience_seconds;
  while (true) {
    SlurmSnapshot snapshot = take_snapshot(options.partition, version);
    if (std::ranges::none_of(snapshot.jobs, is_being_requeued) || snapshot.now > deadline)
      return snapshot;
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

/// Whether the job's record still needs this placeholder. If the job has ended, the placeholder is
/// left to end by itself, and so to show whether borrowing has spoiled the job's run.
bool is_needed(const SlurmSnapshot& snapshot, const SlurmJob& placeholder,
               const PlaceholderId& placeholder_id, std::int64_t patience) {
  const SlurmJob* const job = find_job(snapshot.jobs, placeholder_id.job);
  if (job == nullptr ||
      find_placeholder(snapshot.placeholders, *job, placeholder_id) != &placeholder) {
    return false;
  }
  const auto record = record_of(*job);
  if (!record || !placeholder_id.is_wanted_by(*record)) return false;
  if (!job->is_over()) return true;
  const bool may_judge =
      job->state == "FAILED" || (job->state == "COMPLETED" && snapshot.now <= job->end + patience);
  return may_judge && record->is_lowered(*job) && placeholder.is_running();
}

/// For a placeholder that is needed.
std::string alteration_in(const SlurmSnapshot& snapshot, const SlurmJob& placeholder,
                          const PlaceholderId& placeholder_id) {
  const SlurmNode* const node = snapshot.cluster.node(placeholder.required_nodes);
  return alteration_of(placeholder, placeholder_id,
                       *record_of(*find_job(snapshot.jobs, placeholder_id.job)),
                       node == nullptr ? 1 : node->threads);
}

}  // namespace

class BrokerLoop {
 public:
  explicit BrokerLoop(BrokerOptions options)
      : options_(checked(std::move(options))),
        lock_(options_.dry_run ? Descriptor() : take_lock(options_.lock_file)) {}

  bool round() {
    SlurmSnapshot snapshot = take_snapshot(options_.partition, version());
    has_failed_ = false;
    tell_of_unknowns(snapshot);
    release_placeholders(snapshot);
    // Before any step, as those change the snapshot.
    const std::vector<Verdict> verdicts = verdicts_for(snapshot);
    with_borrowers(snapshot, &Steps::advance);
    for (const Verdict& verdict : verdicts) {
      const SlurmJob& job = *verdict.job;
      if (verdict.record) {
        attempt(job.id, [&] { Steps(snapshot, options_, job, *verdict.record).borrow(); });
      } else if (options_.dry_run) {
        options_.log(fmt::format("job {}: left alone: {}", job.id, verdict.obstacle));
      }
    }
    return !has_failed_;
  }

  void run() {
    do {
      try {
        round();
      } catch (const InputError&) {
        throw;
      } catch (const Error& error) {
        version_read_at_ = 0;
        options_.log(error.what());
      }
    } while (!await_stop());

    has_failed_ = false;
    SlurmSnapshot snapshot = take_last_snapshot(options_, version());
    with_borrowers(snapshot, &Steps::withdraw);
    snapshot = take_snapshot(options_.partition, version());
    release_placeholders(snapshot);
    if (has_failed_) throw Error("some jobs were not restored; start the broker again to finish");
  }

  void stop() const noexcept { stop_.notify(); }

 private:
  [[nodiscard]] bool await_stop() const {
    pollfd event = stop_.readable();
    int ready = 0;
    do {
      ready = ::poll(&event, 1, static_cast<int>(1000 * options_.interval_seconds));
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
  }

  /// Slurm may be upgraded under a running broker.
  SlurmVersion version() {
    if (const UnixTime now = std::time(nullptr); now > version_read_at_ + version_lifetime) {
      version_ = read_version();
      version_read_at_ = now;
    }
    return version_;
  }

  /// Why no job may begin to borrow; empty if they may.
  [[nodiscard]] std::string general_obstacle() const {
    const std::string doubt = doubt_about(version_);
    return doubt.empty() || options_.any_version ? "" : doubt + "; --any-version overrides this";
  }

  /// Each thing is told once.
  void tell_of_unknowns(const SlurmSnapshot& snapshot) {
    const auto tell = [&](const std::string& line) {
      if (told_.insert(line).second) options_.log(line);
    };
    if (const std::string doubt = doubt_about(version_); !doubt.empty()) {
      tell(options_.any_version ? doubt : "no job will borrow, as " + general_obstacle());
    }
    for (const SlurmJob& job : snapshot.jobs) {
      if (job.unknown.empty()) continue;
      tell(fmt::format("this Yoke does not know {}, so such jobs will not borrow", job.unknown));
    }
    for (const SlurmNode& node : snapshot.cluster.nodes) {
      if (node.unknown.empty()) continue;
      tell(fmt::format("this Yoke does not know the state {}, so it takes such nodes to be down",
                       node.unknown));
    }
  }

  /// One job's trouble must not keep the others waiting.
  void attempt(SlurmJobId job, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      has_failed_ = true;
      options_.log(fmt::format("job {}: {}", job, error.what()));
    }
  }

  std::vector<Verdict> verdicts_for(const SlurmSnapshot& snapshot) {
    try {
      return choose_borrowers(snapshot, options_, general_obstacle(), memory_);
    } catch (const Error& error) {
      has_failed_ = true;
      options_.log(error.what());
      return {};
    }
  }

  void with_borrowers(SlurmSnapshot& snapshot, void (Steps::*action)()) {
    for (const SlurmJob& job : snapshot.jobs) {
      attempt(job.id, [&] {
        const auto record = record_of(job);
        if (record && record->is_active()) (Steps(snapshot, options_, job, *record).*action)();
      });
    }
  }

  void release_placeholders(SlurmSnapshot& snapshot) {
    for (SlurmJob& placeholder : snapshot.placeholders) {
      if (placeholder.state == "COMPLETED" || placeholder.is_ending()) continue;
      const auto id = placeholder_id_of(placeholder.name);
      if (!id) {
        if (!is_stamped(placeholder) || placeholder.is_over()) continue;
        attempt(placeholder.id,
                [&] { release(placeholder.id, placeholder, ", which was renamed"); });
        continue;
      }
      attempt(id->job, [&] {
        if (placeholder.is_over()) return sweep(snapshot, placeholder, *id);
        if (!is_needed(snapshot, placeholder, *id, options_.patience_seconds)) {
          return release(id->job, placeholder, "");
        }
        const std::string altered = alteration_in(snapshot, placeholder, *id);
        if (altered.empty()) return;
        release(id->job, placeholder, fmt::format(", whose request for {} was changed", altered));
        placeholder.state = "CANCELLED";  // For the steps of this round.
      });
    }
  }

  void release(SlurmJobId job, const SlurmJob& placeholder, const std::string& cause) const {
    options_.log(fmt::format("job {}: release: placeholder {}{}", job, placeholder.id, cause));
    if (!options_.dry_run) cancel_job(placeholder.id);
  }

  /// A placeholder that was killed has left its token behind.
  void sweep(const SlurmSnapshot& snapshot, const SlurmJob& placeholder,
             const PlaceholderId& placeholder_id) const {
    if (options_.dry_run ||
        !placeholder_id.is_of_past_try(find_job(snapshot.jobs, placeholder_id.job)))
      return;
    remove_folder(folder_of(options_.share, placeholder.user, placeholder_id), placeholder.user);
  }

  const BrokerOptions options_;
  const Descriptor lock_;
  Wakeup stop_;
  bool has_failed_ = false;
  // None of these is state: a new broker finds them again.
  SlurmVersion version_;
  UnixTime version_read_at_ = 0;
  BrokerMemory memory_;
  std::set<std::string> told_;
};

}  // namespace yoke::remote::detail::broker

namespace yoke::remote {

Broker::Broker(BrokerOptions options)
    : loop_(std::make_unique<detail::broker::BrokerLoop>(std::move(options))) {}

Broker::~Broker() = default;

bool Broker::round() { return loop_->round(); }

void Broker::run() { loop_->run(); }

void Broker::stop() noexcept { loop_->stop(); }

}  // namespace yoke::remote
