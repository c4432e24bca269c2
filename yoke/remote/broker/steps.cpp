#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/broker/choice.hpp>
#include <yoke/remote/broker/placeholder.hpp>
#include <yoke/remote/broker/request.hpp>
#include <yoke/remote/broker/steps.hpp>
#include <yoke/remote/broker/text.hpp>

namespace yoke::remote::detail::broker {
namespace {

/// By which a placeholder's limit must lie beyond its job's. Slurm is slow to end a job at its own.
constexpr Minutes least_margin = 5;
/// Seconds for Slurm to look again at a request that was lowered, and to give another reason.
constexpr UnixTime time_to_reconsider = 10;

bool is_gone(const SlurmJob* placeholder) {
  return placeholder == nullptr || placeholder->is_over();
}

bool is_leaving(const SlurmJob& placeholder) {
  return placeholder.is_ending() ||
         status_of(placeholder).state == PlaceholderStatus::State::leaving;
}

/// Why it will not take a device; empty if it may yet.
std::string trouble_with(const SlurmJob& placeholder) {
  const PlaceholderStatus reported = status_of(placeholder);
  if (reported.state == PlaceholderStatus::State::failed) {
    return fmt::format("placeholder {} failed: {}", placeholder.id, reported.detail);
  }
  if (waits_for_limit(placeholder)) {
    return fmt::format("placeholder {} is held back by {}", placeholder.id, placeholder.reason);
  }
  if (!placeholder.is_over() && !is_leaving(placeholder)) return "";
  return fmt::format("placeholder {} has ended or was told to", placeholder.id);
}

}  // namespace

void Steps::borrow() {
  std::vector<std::string> lenders(record_.leases.size());
  std::ranges::transform(record_.leases, lenders.begin(), &BorrowedDevice::node);
  note("borrow", fmt::format("{} of its GPUs on {}, and the rest on {}", record_.own_gpus(),
                             record_.node, fmt::join(lenders, ", ")));
  await_placeholders();
}

void Steps::advance() {
  if (job_.is_queued())
    return record_.stage == Stage::holding ? await_placeholders() : await_start();
  if (job_.is_running()) {
    if (record_.is_lowered(job_)) return watch_run();
    return rest(Stage::resting, "it has started on GPUs of its own");
  }
  if (job_.is_over() && record_.is_lowered(job_)) look_into_end();
}

void Steps::withdraw() {
  if (job_.is_ending() && has_restarted()) {
    throw Error("it was requeued, and has not left its node yet");
  }
  if (job_.is_queued()) give_up("the broker is stopping");
}

// ---- Before the job starts ----

void Steps::await_placeholders() {
  if (const std::string cause = setback(); !cause.empty()) return give_up(cause);
  bool all_serve = true;
  for (std::int64_t device = 0; device < std::ssize(record_.leases); ++device) {
    const SlurmJob* const placeholder = holders(device).current;
    if (placeholder == nullptr) {
      try {
        hold(device, 0, record_.leases[device].node);
      } catch (const Error&) {
        give_up("Slurm did not take a placeholder");  // It would most likely refuse again.
        throw;
      }
    } else {
      extend(*placeholder);
    }
    all_serve = all_serve && is_serving(placeholder);
  }
  if (!all_serve) return;
  record_.stage = Stage::lowered;
  record_.since = snapshot_.now;
  note("ready", "all its placeholders serve");
  lower();
}

void Steps::await_start() {
  if (const std::string cause = setback(); !cause.empty()) return give_up(cause);
  if (!record_.is_lowered(job_)) lower();
}

std::string Steps::setback() const {
  if (record_.stage == Stage::running || has_restarted()) return "it was requeued";
  if (!job_.is_pending() || job_.priority == 0) return "it is held";
  if (!has_opted_in(job_)) return "it has opted out";
  if (!has_first_request() && !has_lowered_request()) return "its request has been changed";
  if (std::string obstacle = obstacle_in_shape(job_); !obstacle.empty()) return obstacle;
  if (record_.is_lowered(job_) && waits_for_limit(job_) &&
      snapshot_.now > record_.since + time_to_reconsider) {
    return "it is held back by " + job_.reason;
  }
  for (std::int64_t device = 0; device < std::ssize(record_.leases); ++device) {
    const SlurmJob* const placeholder = holders(device).current;
    if (placeholder == nullptr && record_.stage != Stage::holding) return "a placeholder is gone";
    if (placeholder == nullptr) continue;
    if (std::string trouble = trouble_with(*placeholder); !trouble.empty()) return trouble;
  }
  if (!is_overdue(record_.since)) return "";
  return record_.stage == Stage::holding ? "its placeholders did not serve in time"
                                         : "it did not start in time";
}

void Steps::lower() {
  const std::vector<std::string> settings{
      record_.field + '=' + with_gpus(record_.request, record_.own_gpus()),
      "ReqNodeList=" + record_.node, "TimeLimit=" + limit_text(waiting_limit())};
  take("lower", fmt::format("{}", fmt::join(settings, " ")),
       [&] { update_job(job_.id, settings); });
}

/// It puts back only what still has the broker's value, so a change by the job's user is kept. If
/// the job has started meanwhile, Slurm refuses that step, and the loans are kept.
void Steps::give_up(const std::string& cause) {
  std::vector<std::string> settings;
  if (record_.is_lowered(job_)) {
    const std::string& resources = job_.resources.at(record_.field);
    settings.push_back(record_.field + '=' + with_gpus(resources, count_gpus(record_.request)));
  }
  if (record_.stage != Stage::holding) {
    if (job_.required_nodes == record_.node && record_.pin != record_.node) {
      settings.push_back("ReqNodeList=" + record_.pin);
    }
    if (job_.limit != record_.limit &&
        (job_.limit == waiting_limit() || job_.limit == record_.grown)) {
      settings.push_back("TimeLimit=" + limit_text(record_.limit));
    }
  }
  if (!settings.empty()) take("restore", cause, [&] { update_job(job_.id, settings); });
  ++record_.tries;
  const bool has_run = record_.stage == Stage::running || has_restarted();
  rest(has_run ? Stage::spent : Stage::resting, cause);
}

void Steps::rest(Stage stage, const std::string& cause) {
  record_.stage = stage;
  record_.since = snapshot_.now;
  note("rest", cause);
}

// ---- While it runs ----

void Steps::watch_run() {
  if (job_.nodes != record_.node) {
    return requeue(fmt::format("it has started on {}, and not on {}", job_.nodes, record_.node));
  }
  if (record_.stage != Stage::running) {
    record_.stage = Stage::running;
    record_.since = snapshot_.now;
    std::vector<std::string> settings;
    if (job_.limit >= record_.limit && job_.limit < record_.grown &&
        (job_.limit == waiting_limit() || job_.limit == record_.limit)) {
      settings.push_back("TimeLimit=" + limit_text(record_.grown));
    }
    note("start", "it runs on " + record_.node, settings);
  }
  for (std::int64_t device = 0; device < std::ssize(record_.leases); ++device) {
    if (!watch_device(device)) return;
  }
}

bool Steps::watch_device(std::int64_t device) {
  BorrowedDevice& lease = record_.leases[device];
  if (holders(device).has_moved()) {
    lease.node = lease.next_node;
    lease.turn = lease.last_turn;
    lease.since = 0;
    end_move(device, "moved", "its GPU is on " + lease.node);
  }
  const auto [current, successor] = holders(device);
  if (is_gone(current)) {
    requeue(fmt::format("its lender {} is lost", lease.node));
    return false;
  }

  if (lease.is_moving()) {
    // At home, a successor waits for as long as the neighbours run, or its user is at a limit.
    const bool may_wait =
        successor != nullptr && successor->is_queued() && lease.next_node == record_.node;
    std::string trouble = successor == nullptr || may_wait ? "" : trouble_with(*successor);
    if (!trouble.empty() && is_leaving(*current)) {
      requeue(fmt::format("it must leave {}, but {}", lease.node, trouble));
      return false;
    }
    const bool is_late = successor == nullptr || (successor->is_queued() && !may_wait);
    if (is_late && is_overdue(lease.since))
      trouble = "no placeholder started on " + lease.next_node;
    if (!trouble.empty()) {
      lease.since = snapshot_.now;
      end_move(device, "stay", trouble);
    } else if (successor == nullptr) {
      hold(device, lease.last_turn, lease.next_node);
      return true;
    } else {
      extend(*successor);
    }
  }

  if (is_leaving(*current)) return replace_lender(device);
  if (!lease.is_moving() && lease.node != record_.node && is_overdue(lease.since)) {
    begin_move(device, record_.node, "it gets the next GPU that is free on " + record_.node);
  }
  extend(*current);
  return true;
}

bool Steps::replace_lender(std::int64_t device) {
  const BorrowedDevice& lease = record_.leases[device];
  if (const SlurmJob* const successor = holders(device).successor) {
    if (successor->is_running() || lease.next_node != record_.node) return true;
  }
  const SlurmNode* const node = choose_replacement(snapshot_, options_, job_, record_, lease.node);
  if (node == nullptr) {
    requeue(fmt::format("it must leave {}, and no other GPU is free", lease.node));
    return false;
  }
  if (node->name != lease.next_node) {
    begin_move(device, node->name, fmt::format("it must leave {} for {}", lease.node, node->name));
  }
  return true;
}

void Steps::begin_move(std::int64_t device, const std::string& node, const std::string& details) {
  BorrowedDevice& lease = record_.leases[device];
  lease.next_node = node;
  lease.since = snapshot_.now;
  ++lease.last_turn;
  note("move", details);
  hold(device, lease.last_turn, node);
}

void Steps::end_move(std::int64_t device, const std::string& step, const std::string& details) {
  record_.leases[device].next_node.clear();
  note(step, details);
}

void Steps::extend(const SlurmJob& placeholder) {
  if (!placeholder.is_pending() && !placeholder.is_running()) return;
  Minutes limit = placeholder_limit();
  if (limit != unlimited && placeholder.is_running() && job_.is_running() &&
      placeholder.end < job_.end + (60 * least_margin)) {
    limit =
        std::max(limit, placeholder.limit + ((job_.end - placeholder.end) / 60) + spare_minutes());
  }
  const bool outlasts =
      placeholder.limit == unlimited || (limit != unlimited && placeholder.limit >= limit);
  if (!outlasts || !is_stamped(placeholder)) {
    stamp(placeholder.id, outlasts ? placeholder.limit : limit);
  }
}

/// Slurm does not hold a time limit that root has set to those of the job's QOS and account.
void Steps::stamp(SlurmJobId placeholder, Minutes limit) {
  take("extend", fmt::format("placeholder {} gets the limit {}", placeholder, limit_text(limit)),
       [&] {
         update_job(placeholder, {"TimeLimit=" + limit_text(limit),
                                  fmt::format("AdminComment={}", placeholder_stamp)});
       });
}

/// A sound placeholder completes once it sees that its job is over, unless it finds that borrowing
/// has spoiled the run. One on a dead node seems to run on, until Slurm gives the node up.
void Steps::look_into_end() {
  if (job_.state == "TIMEOUT" && job_.limit == record_.grown) {
    return requeue("it ran out of time, and borrowing may have slowed it more than expected");
  }
  if (!contains({"FAILED", "COMPLETED"}, job_.state)) return;
  for (std::int64_t device = 0; device < std::ssize(record_.leases); ++device) {
    const Holders both = holders(device);
    for (const SlurmJob* const placeholder : {both.current, both.successor}) {
      const std::string cause = placeholder == nullptr ? "" : status_of(*placeholder).detail;
      if (cause == refused_step || cause == failed_before_use) return requeue(cause);
    }
    const SlurmJob* const placeholder = both.with_device();
    if (job_.state != "FAILED" || (placeholder != nullptr && placeholder->state == "COMPLETED")) {
      continue;
    }
    if (is_gone(placeholder) || is_overdue(job_.end)) {
      return requeue(
          fmt::format("it failed, and its lender {} is lost", record_.leases[device].node));
    }
  }
}

void Steps::requeue(const std::string& cause) {
  take("requeue", cause, [&] { requeue_job(job_.id); });
}

// ---- At any time ----

void Steps::hold(std::int64_t device, std::int64_t turn, const std::string& node_name) {
  const auto node = std::ranges::find(snapshot_.cluster.nodes, node_name, &SlurmNode::name);
  if (node == snapshot_.cluster.nodes.end())
    throw Error("Slurm no longer has the node " + node_name);
  --node->free_gpus;

  const PlaceholderArguments arguments{
      .placeholder_id = {job_.id, record_.ticket, device, turn},
      .host = node_name == record_.node ? "127.0.0.1" : node->address,
      .interval_seconds = options_.interval_seconds,
      .share = options_.share};
  std::vector<std::string> words = options_.placeholder_command;
  std::ranges::move(arguments.words(), std::back_inserter(words));
  // It is submitted with the job's own limit, which the job's QOS is known to allow.
  const std::vector<std::string> flags{
      "--job-name=" + arguments.placeholder_id.name(),
      "--partition=" + options_.partition,
      "--nodelist=" + node_name,
      record_.model.empty() ? "--gres=gpu:1" : fmt::format("--gres=gpu:{}:1", record_.model),
      fmt::format("--mem={}M", record_.megabytes > 0
                                   ? record_.megabytes
                                   : static_cast<std::int64_t>(options_.placeholder_memory >> 20)),
      "--time=" + limit_text(record_.limit),
      "--output=" + options_.placeholder_log,
      "--chdir=/",
      "--propagate=NONE",
      "--no-requeue"};
  std::optional<SlurmJobId> id;
  take("hold", fmt::format("{} on {}", arguments.placeholder_id.name(), node_name),
       [&] { id = submit_job(job_, flags, words, options_.placeholder_environment); });
  if (id) stamp(*id, placeholder_limit());
}

void Steps::note(const std::string& step, const std::string& details,
                 std::vector<std::string> settings) {
  settings.push_back("AdminComment=" + admin_comment_with(job_, record_));
  take(step, details, [&] { update_job(job_.id, settings); });
}

void Steps::take(const std::string& step, const std::string& details,
                 const std::function<void()>& command) const {
  options_.log(fmt::format("job {}: {}: {}", job_.id, step, details));
  if (!options_.dry_run) command();
}

Holders Steps::holders(std::int64_t device) const {
  return holders_of(snapshot_.placeholders, job_, record_, device);
}

bool Steps::has_first_request() const {
  const auto resources = job_.resources.find(record_.field);
  return resources != job_.resources.end() && resources->second == record_.request &&
         job_.required_nodes == record_.pin && job_.limit == record_.limit;
}

bool Steps::has_lowered_request() const {
  return record_.is_lowered(job_) && job_.required_nodes == record_.node &&
         job_.limit == waiting_limit();
}

/// A job that asks for more than its partition's limit does not start, so the rest comes later.
Minutes Steps::waiting_limit() const {
  Minutes limit = record_.grown;
  for (const auto& [name, partition] : snapshot_.cluster.partitions) {
    if (contains(job_.partitions, name) && partition.limit != unlimited) {
      limit = std::min(limit, std::max(partition.limit, record_.limit));
    }
  }
  return limit;
}

Minutes Steps::placeholder_limit() const {
  if (job_.limit == unlimited || record_.grown == unlimited) return unlimited;
  return std::max(record_.grown, job_.limit) + spare_minutes();
}

bool Steps::has_restarted() const { return job_.restarts != record_.restarts; }

bool Steps::is_overdue(UnixTime since) const {
  return snapshot_.now > since + options_.patience_seconds;
}

/// A placeholder starts up to twice the patience before its job.
Minutes Steps::spare_minutes() const {
  return (2 * least_margin) + (2 * options_.patience_seconds / 60);
}

}  // namespace yoke::remote::detail::broker
