#include <array>
#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/broker/command.hpp>
#include <yoke/remote/broker/request.hpp>
#include <yoke/remote/broker/slurm.hpp>
#include <yoke/remote/broker/text.hpp>
#include <yoke/remote/wire/token.hpp>

namespace yoke::remote::detail::broker {
namespace {

/// One row of squeue or sinfo, by the names of its fields.
class Row {
 public:
  void set(const std::string& field, std::string value) { values_[field] = std::move(value); }

  [[nodiscard]] bool has(const std::string& field) const { return values_.contains(field); }
  [[nodiscard]] std::string text(const std::string& field) const {
    const std::string& value = values_.at(field);
    return value == "(null)" || value == "N/A" ? "" : value;
  }
  [[nodiscard]] std::int64_t number(const std::string& field) const {
    return to_number(values_.at(field)).value_or(0);
  }

 private:
  std::map<std::string, std::string> values_;
};

/// The format of a table whose fields are whole, and each followed by a mark. Slurm quotes nothing,
/// and users may put any text in a name or a comment. So the mark is one that they cannot guess.
class Table {
 public:
  explicit Table(std::string_view fields) : fields_(split(fields, " ")) {
    std::array<std::uint64_t, 2> secret{};
    fill_random(std::as_writable_bytes(std::span(secret)));
    mark_ = fmt::format("|{:x}{:x}|", secret[0], secret[1]);
  }

  [[nodiscard]] std::string format() const {
    std::string all;
    for (const std::string& field : fields_) all += fmt::format("{}:0{},", field, mark_);
    all.pop_back();
    return all;
  }

  [[nodiscard]] std::vector<Row> read(Invocation invocation) const {
    // For a field that it does not have, it prints an empty one, and still succeeds.
    invocation.fatal_complaint = "format specification";
    const std::string output = run_command(invocation);
    std::vector<Row> rows;
    std::size_t at = 0;
    while (at < output.size()) {
      Row& row = rows.emplace_back();
      for (const std::string& field : fields_) {
        const std::size_t end = output.find(mark_, at);
        if (end == std::string::npos) {
          throw Error(fmt::format("{} did not give the field {}, so this Yoke does not know it",
                                  invocation.words.front(), field));
        }
        row.set(field, output.substr(at, end - at));
        at = end + mark_.size();
      }
      ++at;  // The end of the line.
    }
    return rows;
  }

 private:
  std::vector<std::string> fields_;
  std::string mark_;
};

/// From [[DAYS-]HOURS:]MINUTES:SECONDS. Slurm's words for no limit have no number in them.
Minutes minutes_of(const std::string& text) {
  const auto days = split(text, "-");
  if (days.empty()) return unlimited;
  std::int64_t seconds = 0;
  for (const auto& part : split(days.back(), ":")) {
    seconds = (60 * seconds) + to_number(part).value_or(0);
  }
  return (seconds / 60) + (days.size() > 1 ? 24 * 60 * to_number(days[0]).value_or(0) : 0);
}

/// From a list such as cpu=2,mem=1.50G,node=1.
std::int64_t megabytes_of(const std::string& resources) {
  for (const std::string& item : split(resources, ",")) {
    if (!item.starts_with("mem=")) continue;
    double size = 0;
    std::from_chars(&item[4], std::to_address(item.end()), size);
    const std::size_t unit = std::string_view("MGTP").find(item.back());
    if (unit != std::string_view::npos) size *= static_cast<double>(std::int64_t{1} << (10 * unit));
    return static_cast<std::int64_t>(size);
  }
  return 0;
}

/// Slurm 26.05 moved this from OverSubscribe, where NO had meant --exclusive, to a field of its
/// own.
void read_exclusiveness(const Row& row, SlurmJob& job) {
  const bool has_field = row.has("Exclusive");
  const std::string field = has_field ? "Exclusive" : "OverSubscribe";
  const std::string value = row.text(field);
  job.is_exclusive = has_field ? value != "NO" : !contains({"OK", "YES"}, value);
  job.takes_whole_nodes = contains({has_field ? "NODE" : "NO", "TOPO"}, value);
  if (job.is_exclusive && !job.takes_whole_nodes && !contains({"USER", "MCS"}, value)) {
    job.unknown = field + '=' + value;
  }
}

SlurmJob job_of(const Row& row) {
  SlurmJob job{
      .id = row.number("JobID"),
      .user = row.number("UserID"),
      .group = row.number("GroupID"),
      .account = row.text("Account"),
      .qos = row.text("QOS"),
      .wckey = row.text("WCKey"),
      .name = row.text("Name"),
      .comment = row.text("Comment"),
      .admin_comment = row.text("admin_comment"),
      .state = row.text("State"),
      .reason = row.text("Reason"),
      .priority = row.number("PriorityLong"),
      .restarts = row.number("RestartCnt"),
      .limit = minutes_of(row.text("TimeLimit")),
      .end = row.number("EndTime"),
      .nodes = row.text("NodeList"),
      .partitions = split(row.text("Partition"), ","),
      .required_nodes = row.text("ReqNodes"),
      .constraint = row.text("Feature"),
      .reservation = row.text("Reservation"),
      .dependency = row.text("Dependency"),
      .node_count = row.number("NumNodes"),
      .max_node_count = row.number("MaxNodes"),
      .tasks = row.number("NumTasks"),
      .cpus = row.number("NumCPUs"),
      .megabytes = megabytes_of(row.text("tres-alloc")),
      .is_batch = row.number("BatchFlag") != 0,
      .can_requeue = row.number("Requeue") != 0,
      .has_deadline = !row.text("Deadline").empty(),
      .is_part_of_another = !row.text("ArrayTaskID").empty() || row.number("HetJobID") != 0,
      .scales_with_gpus = !(row.text("cpus-per-tres") + row.text("mem-per-tres")).empty(),
      .binds_gpus = row.text("tres-bind").find("gpu") != std::string::npos &&
                    !row.text("tres-bind").ends_with("gpu:none")};
  read_exclusiveness(row, job);
  if (job.is_queued() && !contains({"PENDING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "REVOKED",
                                    "RESV_DEL_HOLD", "SPECIAL_EXIT", "STAGE_OUT", "EXPEDITING"},
                                   job.state)) {
    job.unknown = "State=" + job.state;
  }
  for (const auto& [name, field] : {std::pair{"TresPerNode", "tres-per-node"},
                                    {"TresPerJob", "tres-per-job"},
                                    {"TresPerTask", "tres-per-task"},
                                    {"TresPerSocket", "tres-per-socket"}}) {
    if (!row.text(field).empty()) job.resources[name] = row.text(field);
  }
  return job;
}

std::vector<SlurmJob> read_jobs_with(const std::string& more_fields,
                                     const std::vector<std::string>& filters) {
  const Table table(
      "JobID UserID GroupID Account Name Comment admin_comment State Reason PriorityLong "
      "RestartCnt TimeLimit EndTime NodeList Partition ReqNodes Feature Reservation NumNodes "
      "NumTasks NumCPUs tres-alloc BatchFlag Requeue OverSubscribe ArrayTaskID HetJobID "
      "cpus-per-tres mem-per-tres tres-per-node tres-per-job tres-per-task tres-per-socket "
      "Deadline QOS WCKey MaxNodes tres-bind Dependency" +
      more_fields);
  // Anyone could read the mark on a command line.
  Invocation squeue{{"squeue", "--noheader", "--all", "--local", "--states=all"},
                    {"SQUEUE_FORMAT2=" + table.format(), "SLURM_TIME_FORMAT=%s"}};
  squeue.words.insert(squeue.words.end(), filters.begin(), filters.end());
  std::vector<SlurmJob> jobs;
  for (const Row& row : table.read(squeue)) jobs.push_back(job_of(row));
  std::ranges::sort(jobs, {}, &SlurmJob::id);
  return jobs;
}

void read_state(const Row& row, SlurmNode& node) {
  node.is_up = true;
  for (const std::string& flag : split(row.text("StateComplete"), "+")) {
    if (contains({"idle", "mixed", "allocated", "completing", "planned", "cloud", "dynamic_norm"},
                 flag)) {
      continue;
    }
    node.is_up = false;
    if (!contains({"down",           "error",         "future",
                   "unknown",        "blocked",       "drain",
                   "dynamic_future", "external",      "invalid_reg",
                   "fail",           "maintenance",   "power_down",
                   "power_up",       "powered_down",  "powering_down",
                   "powering_up",    "reboot_issued", "reboot_requested",
                   "reserved",       "resume",        "not_responding",
                   "perfctrs"},
                  flag)) {
      node.unknown = flag;
    }
  }
}

SlurmNode node_of(const Row& row) {
  SlurmNode node{.name = row.text("NodeList"),
                 .address = row.text("NodeAddr"),
                 .features = split(row.text("features_act"), ","),
                 .threads = std::max<std::int64_t>(row.number("Threads"), 1),
                 .megabytes = row.number("Memory"),
                 .free_megabytes = row.number("Memory") - row.number("AllocMem")};
  std::ranges::sort(node.features);
  read_state(row, node);
  const auto cpus = split(row.text("CPUsState"), "/");  // Allocated, idle, other and all.
  if (cpus.size() == 4) {
    node.free_cpus = to_number(cpus[1]).value_or(0);
    node.cpus = to_number(cpus[3]).value_or(0);
  }

  for (const Gpus& gpus : gpus_in(row.text("Gres"))) {
    if (node.gpus > 0 && gpus.model != node.model) node.has_several_models = true;
    node.model = gpus.model;
    node.gpus += gpus.count;
  }
  node.free_gpus = node.gpus - count_gpus(row.text("GresUsed"));
  node.shared_gpus = std::min(count_shared_gpus(row.text("GresUsed")), node.free_gpus);
  node.free_gpus -= node.shared_gpus;
  return node;
}

/// From ranges such as 01-03,07. Leading zeros are kept.
std::vector<std::string> numbers_in(std::string_view ranges) {
  std::vector<std::string> numbers;
  for (const std::string& range : split(ranges, ",")) {
    const auto ends = split(range, "-");
    if (ends.empty()) continue;
    const std::int64_t last = to_number(ends.back()).value_or(-1);
    for (std::int64_t number = to_number(ends.front()).value_or(0); number <= last; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, ends.front().size()));
    }
  }
  return numbers;
}

/// Takes the first item off a host list.
std::vector<std::string> take_hosts(std::string_view& rest) {
  const auto take_until = [&rest](std::string_view marks) {
    const std::string_view piece = rest.substr(0, rest.find_first_of(marks));
    rest.remove_prefix(piece.size());
    return piece;
  };
  const auto skip_mark = [&rest] { rest.remove_prefix(rest.empty() ? 0 : 1); };
  std::vector<std::string> hosts{std::string(take_until("[,"))};
  while (rest.starts_with('[')) {
    skip_mark();
    const auto numbers = numbers_in(take_until("]"));
    skip_mark();
    const std::string_view suffix = take_until("[,");
    for (const std::string& stem : std::exchange(hosts, {})) {
      for (const auto& number : numbers)
        hosts.push_back(fmt::format("{}{}{}", stem, number, suffix));
    }
  }
  skip_mark();
  return hosts;
}

}  // namespace

std::string limit_text(Minutes limit) {
  return limit == unlimited ? "UNLIMITED" : std::to_string(limit);
}

bool SlurmJob::is_running() const {
  return contains({"RUNNING", "SUSPENDED", "STOPPED", "CONFIGURING", "SIGNALING", "RESIZING"},
                  state);
}

bool SlurmJob::is_over() const {
  return contains({"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED",
                   "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY"},
                  state);
}

bool SlurmNode::has_like_gpus() const { return !has_several_models && !is_mig(model); }

const SlurmNode* SlurmCluster::node(const std::string& name) const {
  const auto found = std::ranges::find(nodes, name, &SlurmNode::name);
  return found == nodes.end() ? nullptr : &*found;
}

std::vector<SlurmJob> read_jobs(SlurmVersion version) {
  return read_jobs_with(version >= SlurmVersion{26, 5} ? " Exclusive" : "", {});
}

std::vector<SlurmJob> read_own_jobs() {
  return read_jobs_with("", {fmt::format("--user={}", ::getuid())});
}

const SlurmJob* find_job(const std::vector<SlurmJob>& jobs, SlurmJobId id) {
  const auto found = std::ranges::lower_bound(jobs, id, {}, &SlurmJob::id);
  return found == jobs.end() || found->id != id ? nullptr : &*found;
}

SlurmCluster read_cluster() {
  const Table table(
      "NodeList NodeAddr PartitionName Available Time PriorityTier StateComplete features_act "
      "CPUsState Memory AllocMem Gres GresUsed Threads");
  SlurmCluster cluster;
  // A node has a row for each of its partitions, and those are together.
  for (const Row& row : table.read({{"sinfo", "--noheader", "--all", "--local", "--Node", "--exact",
                                     "--sort=N", "--Format=" + table.format()}})) {
    if (cluster.nodes.empty() || cluster.nodes.back().name != row.text("NodeList")) {
      cluster.nodes.push_back(node_of(row));
    }
    const std::string partition = row.text("PartitionName");
    cluster.partitions[partition] = {minutes_of(row.text("Time")), row.number("PriorityTier")};
    if (row.text("Available") == "up") cluster.nodes.back().partitions.push_back(partition);
  }
  return cluster;
}

std::vector<std::string> read_excluded_nodes(SlurmJobId job) {
  // Only the short form of squeue's format has this field.
  const std::string list = run_command(
      {{"squeue", "--noheader", "--all", fmt::format("--jobs={}", job), "--format=%x"}});
  return expand_hosts(list.substr(0, list.find('\n')));
}

std::vector<std::string> expand_hosts(const std::string& host_list) {
  std::vector<std::string> hosts;
  std::string_view rest = host_list;
  if (rest == "(null)") return hosts;
  while (!rest.empty()) std::ranges::move(take_hosts(rest), std::back_inserter(hosts));
  return hosts;
}

void update_job(SlurmJobId job, const std::vector<std::string>& settings) {
  Invocation scontrol{{"scontrol", "update", fmt::format("JobId={}", job)}};
  scontrol.words.insert(scontrol.words.end(), settings.begin(), settings.end());
  run_command(scontrol);
}

SlurmJobId submit_job(const SlurmJob& owner, const std::vector<std::string>& options,
                      const std::vector<std::string>& words,
                      const std::vector<std::string>& environment) {
  std::vector<std::string> all;
  if (owner.user != ::getuid()) {
    all = {"setpriv", fmt::format("--reuid={}", owner.user), fmt::format("--regid={}", owner.group),
           "--init-groups", "--"};
  }
  all.insert(all.end(), {"sbatch", "--parsable"});
  if (!owner.account.empty()) all.push_back("--account=" + owner.account);
  if (!owner.qos.empty()) all.push_back("--qos=" + owner.qos);
  // Slurm marks a default with a star.
  if (!owner.wckey.empty() && owner.wckey.front() != '*') all.push_back("--wckey=" + owner.wckey);
  all.insert(all.end(), options.begin(), options.end());
  all.emplace_back("/dev/stdin");
  all.insert(all.end(), words.begin(), words.end());
  const std::string said = run_command({all, environment, "#!/bin/sh\nexec \"$@\"\n"});
  const auto id = to_number(said.substr(0, said.find_first_of(";\n")));
  if (!id) throw Error(fmt::format("sbatch gave '{}' for a job's id", trimmed(said)));
  return *id;
}

void requeue_job(SlurmJobId job) { run_command({{"scontrol", "requeue", std::to_string(job)}}); }

void cancel_job(SlurmJobId job) { run_command({{"scancel", std::to_string(job)}}); }

}  // namespace yoke::remote::detail::broker
