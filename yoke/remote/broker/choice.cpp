#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/broker/choice.hpp>
#include <yoke/remote/broker/request.hpp>
#include <yoke/remote/broker/submission.hpp>
#include <yoke/remote/broker/text.hpp>
#include <yoke/remote/policy/policy.hpp>
#include <yoke/remote/wire/token.hpp>

namespace yoke::remote::detail::broker {
namespace {

constexpr double year = 365 * 24 * 3600;
constexpr std::int64_t max_doublings = 10;
constexpr std::int64_t usual_reservations = 500;  ///< Slurm's default.

double seconds_of(Minutes limit) {
  return limit == unlimited ? year : 60 * static_cast<double>(limit);
}

/// GPUs of one kind can stand in for each other.
std::string kind_of(const SlurmNode& node) {
  return node.model.empty() ? fmt::format("with {}", fmt::join(node.features, ",")) : node.model;
}

std::uint32_t usable_gpus(const SlurmNode& node) {
  return node.is_up && node.has_like_gpus() ? static_cast<std::uint32_t>(node.gpus) : 0;
}

/// Whether the job could use the node's GPUs, however busy it is now.
bool suits(const SlurmNode& node, const SlurmJob& job, const std::string& model,
           const std::vector<std::string>& excluded) {
  return usable_gpus(node) > 0 && (model.empty() || model == node.model) &&
         std::ranges::find_first_of(job.partitions, node.partitions) != job.partitions.end() &&
         !contains(excluded, node.name) &&
         // A constraint that we cannot judge keeps a job from borrowing, but not from its place.
         (!is_plain_constraint(job.constraint) || meets(node.features, job.constraint));
}

bool has_room_for_placeholder(const SlurmNode& node, const BrokerOptions& options) {
  return contains(node.partitions, options.partition) && node.free_cpus > 0 &&
         std::cmp_greater_equal(node.free_megabytes, options.placeholder_memory >> 20);
}

std::string obstacle_in_past(const SlurmJob& job, UnixTime now, std::int64_t patience) {
  try {
    const auto record = record_of(job);
    if (record && record->stage == Stage::spent) return "it was requeued while it borrowed";
    if (!record || record->tries == 0) return "";
    const UnixTime next = record->since + (patience << std::min(record->tries, max_doublings));
    return now < next ? fmt::format("its last try failed, and the next is in {} s", next - now)
                      : "";
  } catch (const Error& error) {
    return error.what();
  }
}

std::string inspect(SlurmJobId job, const SlurmSettings& settings, BrokerMemory& memory) {
  if (memory.inspections.contains(job)) return memory.inspections[job];
  try {
    const Submission submission = read_submission(job, settings.text("StateSaveLocation"));
    return memory.inspections[job] = obstacle_in(submission);
  } catch (const Error& error) {
    return fmt::format("its script cannot be read: {}", error.what());
  }
}

/// Slurm settles a dependency for good when a job ends, even if that job is then requeued.
std::set<SlurmJobId> jobs_depended_on(const std::vector<SlurmJob>& jobs) {
  std::set<SlurmJobId> ids;
  std::set<std::pair<std::int64_t, std::string>> singletons;
  for (const SlurmJob& job : jobs) {
    if (!job.is_pending()) continue;
    if (job.dependency.find("singleton") != std::string::npos)
      singletons.emplace(job.user, job.name);
    for (const std::string& item : split(job.dependency, ":")) {
      const auto id = to_number(item.substr(0, item.find_first_of("(+_,?")));
      if (id) ids.insert(*id);
    }
  }
  for (const SlurmJob& job : jobs) {
    if (job.dependency.empty() && singletons.contains({job.user, job.name})) ids.insert(job.id);
  }
  return ids;
}

void bring_up_to_date(BrokerMemory& memory, const SlurmSnapshot& snapshot) {
  std::erase_if(memory.inspections, [&](const auto& each) {
    const SlurmJob* const job = find_job(snapshot.jobs, each.first);
    return job == nullptr || !job->is_pending();
  });
  std::erase_if(memory.counted,
                [&](SlurmJobId id) { return find_job(snapshot.jobs, id) == nullptr; });
  for (const SlurmJob& job : snapshot.jobs) {
    if (!memory.counted.insert(job.id).second) continue;
    const std::int64_t gpus =
        request_of(job).gpus.count * std::max<std::int64_t>(job.node_count, 1);
    if (gpus > 0 && !job.partitions.empty()) memory.mixes[job.partitions.front()].add(gpus);
  }
}

std::string new_ticket() {
  std::uint32_t ticket = 0;
  fill_random(std::as_writable_bytes(std::span(&ticket, 1)));
  return fmt::format("{:08x}", ticket);
}

std::vector<std::uint32_t> usable_gpus(const std::vector<SlurmNode>& nodes) {
  std::vector<std::uint32_t> gpus(nodes.size());
  std::ranges::transform(nodes, gpus.begin(), [](const auto& node) { return usable_gpus(node); });
  return gpus;
}

/// The snapshot in the policy's terms. A node's id is its place in the snapshot.
class ClusterView {
 public:
  ClusterView(const SlurmSnapshot& snapshot, const BrokerOptions& options)
      : snapshot_(snapshot),
        options_(options),
        nodes_(snapshot.cluster.nodes),
        now_(static_cast<double>(snapshot.now)),
        cluster_(usable_gpus(nodes_), true) {
    for (NodeId node = 0; node < cluster_.size(); ++node) ids_[nodes_[node].name] = node;
    for (const SlurmJob& job : snapshot.jobs) {
      if (job.is_running() && !active_record_of(job)) add_plain(job);
    }
    for (const SlurmJob& job : snapshot.jobs) {
      if (const auto record = active_record_of(job)) add_borrower(job, *record);
    }
    add_shared();
    add_unexplained();
  }

  /// Gives a record to each of the candidates that is to borrow.
  void judge(std::map<SlurmJobId, Verdict>& candidates, const SlurmSettings& settings) {
    const std::vector<const SlurmJob*> jobs = queue();
    std::vector<JobRequest> requests;
    std::map<SlurmJobId, double> end_on_own;
    for (const SlurmJob* job : jobs) {
      const bool is_candidate = candidates.contains(job->id) &&
                                std::cmp_less_equal(request_of(*job).gpus.count, cluster_.idle());
      const auto excluded =
          is_candidate ? read_excluded_nodes(job->id) : std::vector<std::string>();
      JobRequest& request = requests.emplace_back(plain_request(*job, excluded));
      if (!is_candidate) continue;
      const double start = Reservation(cluster_, request, now_).time();
      end_on_own[job->id] = start + request.limit;
      if (start > now_) let_borrow(request, *job, excluded);
    }
    const auto reservations = static_cast<std::uint32_t>(
        settings.backfills() ? settings.scheduler_parameter("bf_max_job_test", usual_reservations)
                             : 0);
    const Decisions decisions = decide(cluster_, requests, options_.costs, reservations, now_);
    for (const auto& [index, allocation] : decisions.starts) {
      const SlurmJob& job = *jobs[index];
      if (!candidates.contains(job.id)) continue;
      if (allocation.loans.empty()) {
        candidates[job.id].obstacle = "one node has enough idle GPUs for it";
      } else if (allocation.end <
                 end_on_own[job.id]) {  // The policy saw only the nodes of one kind.
        candidates[job.id].record = record_for(job, allocation);
      }
    }
  }

 private:
  [[nodiscard]] double end_of(const SlurmJob& job) const {
    return job.limit == unlimited ? now_ + year : static_cast<double>(job.end);
  }

  void add_plain(const SlurmJob& job) {
    const auto gpus = static_cast<std::uint32_t>(request_of(job).gpus.count);
    if (gpus == 0 && !job.takes_whole_nodes) return;
    Allocation allocation{.end = end_of(job)};
    for (const std::string& name : expand_hosts(job.nodes)) {
      if (ids_.contains(name) && cluster_.gpus(ids_[name]) > 0) {
        const NodeId node = ids_[name];
        allocation.own.push_back({node, job.takes_whole_nodes ? cluster_.gpus(node) : gpus});
      }
    }
    cluster_.add(next_id_++, std::move(allocation));
  }

  /// It counts as running from the moment that it is chosen.
  void add_borrower(const SlurmJob& job, const Record& record) {
    if (!ids_.contains(record.node)) return;
    const NodeId home = ids_[record.node];
    auto gpus = static_cast<std::uint32_t>(record.own_gpus());
    Allocation allocation{.own = {{home, gpus}},
                          .end = job.is_running() ? end_of(job) : now_ + seconds_of(record.grown)};
    for (const BorrowedDevice& lease : record.leases) {
      if (!ids_.contains(lease.node)) continue;
      const double called_home = std::max(cluster_.ready_at(home, ++gpus), now_);
      allocation.loans.push_back(
          {.home = home,
           .lender = ids_[lease.node],
           .until = std::min(allocation.end, called_home + options_.costs.migration_seconds),
           .stage = lease.node == record.node ? Allocation::BorrowedGpu::Stage::home
                                              : Allocation::BorrowedGpu::Stage::away});
    }
    cluster_.add(next_id_++, std::move(allocation));
  }

  /// Slurm does not say which job shares which GPU, so all are held until the last such job ends.
  void add_shared() {
    std::map<NodeId, double> ends;
    for (const SlurmJob& job : snapshot_.jobs) {
      if (!job.is_running() || !shares_gpus(job)) continue;
      for (const std::string& name : expand_hosts(job.nodes)) {
        if (ids_.contains(name)) ends[ids_[name]] = std::max(ends[ids_[name]], end_of(job));
      }
    }
    for (const auto& [node, end] : ends) {
      const auto gpus = std::clamp<std::int64_t>(nodes_[node].shared_gpus, 0, cluster_.idle(node));
      cluster_.add(next_id_++, {.own = {{node, static_cast<std::uint32_t>(gpus)}}, .end = end});
    }
  }

  /// GPUs that Slurm counts as taken for some other cause, such as a job that is just ending.
  void add_unexplained() {
    Allocation allocation{.end = now_ + 1};
    for (NodeId node = 0; node < cluster_.size(); ++node) {
      const std::int64_t taken =
          cluster_.idle(node) - std::max<std::int64_t>(nodes_[node].free_gpus, 0);
      if (taken > 0) allocation.own.push_back({node, static_cast<std::uint32_t>(taken)});
    }
    cluster_.add(next_id_++, std::move(allocation));
  }

  /// On each node. A job that takes whole nodes wants all the GPUs of the smallest that suits it.
  [[nodiscard]] std::int64_t gpus_wanted_by(const SlurmJob& job) const {
    const Gpus asked = request_of(job).gpus;
    if (!job.takes_whole_nodes) return asked.count;
    std::optional<std::int64_t> least;
    for (const SlurmNode& node : nodes_) {
      if (node.gpus < asked.count || !suits(node, job, asked.model, {})) continue;
      least = std::min(least.value_or(node.gpus), node.gpus);
    }
    return least.value_or(asked.count);
  }

  /// The jobs that wait for GPUs, in Slurm's order.
  [[nodiscard]] std::vector<const SlurmJob*> queue() const {
    std::vector<const SlurmJob*> jobs;
    for (const SlurmJob& job : snapshot_.jobs) {
      const bool is_new = job.is_pending() && job.priority > 0 && job.reason == "None";
      if ((is_new || waits_for_resources(job)) && gpus_wanted_by(job) > 0 &&
          !active_record_of(job)) {
        jobs.push_back(&job);
      }
    }
    std::ranges::stable_sort(jobs, std::greater(), [this](const SlurmJob* job) {
      std::int64_t tier = 0;
      for (const std::string& name : job->partitions) {
        const auto found = snapshot_.cluster.partitions.find(name);
        if (found != snapshot_.cluster.partitions.end()) tier = std::max(tier, found->second.tier);
      }
      return std::pair(tier, job->priority);
    });
    return jobs;
  }

  [[nodiscard]] JobRequest plain_request(const SlurmJob& job,
                                         const std::vector<std::string>& excluded) const {
    const Gpus gpus = request_of(job).gpus;
    const std::int64_t nodes = std::max<std::int64_t>(job.node_count, 1);
    std::vector<std::string> pins = expand_hosts(job.required_nodes);
    if (std::ssize(pins) < nodes) pins.clear();
    return {.nodes = static_cast<std::uint32_t>(nodes),
            .gpus = static_cast<std::uint32_t>(gpus_wanted_by(job)),
            .limit = seconds_of(job.limit),
            .may_host = [this, &job, model = gpus.model, excluded, pins](NodeId node) {
              return suits(nodes_[node], job, model, excluded) &&
                     (pins.empty() || contains(pins, nodes_[node].name));
            }};
  }

  /// Keeps the job and its lenders to one kind of GPU: the one of which most are idle.
  void let_borrow(JobRequest& request, const SlurmJob& job,
                  const std::vector<std::string>& excluded) const {
    const std::string model = request_of(job).gpus.model;
    std::map<std::string, std::uint32_t> idle;
    for (NodeId node = 0; node < cluster_.size(); ++node) {
      if (request.may_host(node)) idle.try_emplace(kind_of(nodes_[node]), 0);
    }
    for (NodeId node = 0; node < cluster_.size(); ++node) {
      const auto count = idle.find(kind_of(nodes_[node]));
      if (count != idle.end() && suits(nodes_[node], job, model, excluded)) {
        count->second += cluster_.idle(node);
      }
    }
    const auto best =
        std::ranges::max_element(idle, {}, [](const auto& each) { return each.second; });
    if (best == idle.end() || best->second < request.gpus) return;

    request.may_borrow = true;
    request.may_lend = [this, &job, model, excluded, kind = best->first](NodeId id) {
      const SlurmNode& node = nodes_[id];
      return suits(node, job, model, excluded) && kind_of(node) == kind &&
             has_room_for_placeholder(node, options_);
    };
    request.may_host = [this, &job, may_host = request.may_host, kind = best->first](NodeId id) {
      const SlurmNode& node = nodes_[id];
      // A node with no free GPU matters only for later, and may have room by then.
      const bool has_room = node.free_gpus <= 0 ||
                            (node.free_cpus >= job.cpus && node.free_megabytes >= job.megabytes);
      return may_host(id) && kind_of(node) == kind && has_room &&
             contains(node.partitions, options_.partition);
    };
  }

  [[nodiscard]] Record record_for(const SlurmJob& job, const Allocation& allocation) const {
    const GpuRequest request = request_of(job);
    const SlurmNode& home = nodes_[allocation.own.front().node];
    const double grown =
        grown_limit(seconds_of(job.limit), allocation.loans.size(), options_.costs);
    Record record{
        .ticket = new_ticket(),
        .since = snapshot_.now,
        .tries = record_of(job).value_or(Record()).tries,
        .restarts = job.restarts,
        .field = request.field,
        .request = request.resources,
        .pin = job.required_nodes,
        .limit = job.limit,
        .grown = job.limit == unlimited ? unlimited : static_cast<Minutes>(std::ceil(grown / 60)),
        .node = home.name,
        .model = home.model,
        .megabytes = static_cast<std::int64_t>(options_.placeholder_memory >> 20)};
    for (const auto& loan : allocation.loans) record.leases.push_back({nodes_[loan.lender].name});
    return record;
  }

  const SlurmSnapshot& snapshot_;
  const BrokerOptions& options_;
  const std::vector<SlurmNode>& nodes_;
  const double now_;
  ClusterState cluster_;
  std::map<std::string, NodeId> ids_;
  std::uint64_t next_id_ = 0;
};

}  // namespace

std::vector<Verdict> choose_borrowers(const SlurmSnapshot& snapshot, const BrokerOptions& options,
                                      const std::string& general_obstacle, BrokerMemory& memory) {
  bring_up_to_date(memory, snapshot);
  const std::set<SlurmJobId> depended_on = jobs_depended_on(snapshot.jobs);
  std::optional<SlurmSettings> settings;
  std::vector<Verdict> verdicts;
  std::map<SlurmJobId, Verdict> candidates;
  for (const SlurmJob& job : snapshot.jobs) {
    if (!job.is_pending() || !has_opted_in(job) || active_record_of(job)) continue;
    std::string obstacle = general_obstacle;
    if (obstacle.empty()) obstacle = obstacle_in_past(job, snapshot.now, options.patience_seconds);
    if (obstacle.empty()) obstacle = obstacle_for(job);
    if (obstacle.empty() && depended_on.contains(job.id)) {
      obstacle = "another job depends on it, and would take a requeue for its end";
    }
    if (obstacle.empty()) {
      if (!settings) settings = read_cluster_settings();
      obstacle = inspect(job.id, *settings, memory);
    }
    if (obstacle.empty() && settings->backfills() && !options.always_borrow &&
        !job.partitions.empty() && memory.mixes[job.partitions.front()].is_mostly_narrow()) {
      obstacle =
          "most jobs of its partition want one GPU, so idle GPUs are left to backfill; "
          "--always-borrow overrides this";
    }
    if (obstacle.empty()) {
      candidates[job.id] = {&job, std::nullopt,
                            "too few GPUs of one kind are idle, it would not finish sooner, or "
                            "another waiting job needs them"};
    } else {
      verdicts.push_back({&job, std::nullopt, obstacle});
    }
  }
  if (!candidates.empty()) ClusterView(snapshot, options).judge(candidates, *settings);
  for (auto& [id, verdict] : candidates) verdicts.push_back(std::move(verdict));
  return verdicts;
}

const SlurmNode* choose_replacement(const SlurmSnapshot& snapshot, const BrokerOptions& options,
                                    const SlurmJob& job, const Record& record,
                                    const std::string& leaving) {
  const SlurmNode* const home = snapshot.cluster.node(record.node);
  if (home == nullptr) return nullptr;
  const std::vector<std::string> excluded = read_excluded_nodes(job.id);
  const SlurmNode* chosen = nullptr;
  for (const SlurmNode& node : snapshot.cluster.nodes) {
    const bool fits = node.name != leaving && node.free_gpus > 0 &&
                      suits(node, job, record.model, excluded) && kind_of(node) == kind_of(*home) &&
                      has_room_for_placeholder(node, options);
    if (fits && (chosen == nullptr || &node == home)) chosen = &node;
  }
  return chosen;
}

}  // namespace yoke::remote::detail::broker
