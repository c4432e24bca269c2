#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/broker.hpp>
#include <yoke/remote/broker/command.hpp>
#include <yoke/remote/broker/settings.hpp>
#include <yoke/remote/broker/slurm.hpp>
#include <yoke/remote/broker/text.hpp>

namespace yoke::remote::detail::broker {
namespace {

/// The first few, as a cluster may have thousands.
std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t shown = 4;
  if (names.size() <= shown) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.begin(), names.begin() + shown, ", "),
                     names.size() - shown);
}

bool anyone_can_run(const std::filesystem::path& program) {
  std::error_code error;
  for (std::filesystem::path part = program; part.has_relative_path(); part = part.parent_path()) {
    const auto rights = std::filesystem::status(part, error).permissions();
    if ((rights & std::filesystem::perms::others_exec) == std::filesystem::perms::none)
      return false;
  }
  return true;
}

class SiteCheck {
 public:
  explicit SiteCheck(const BrokerOptions& options)
      : options_(options),
        version_(read_version()),
        settings_(read_cluster_settings()),
        partitions_(read_partition_settings()),
        cluster_(read_cluster()) {}

  std::vector<SiteFinding> run() && {
    check_machine();
    check_scheduler();
    check_timing();
    check_nodes();
    const auto lending = std::ranges::find(partitions_, options_.partition, name_of_partition);
    if (lending == partitions_.end()) {
      require(false,
              fmt::format("Slurm has no partition '{0}' for placeholders. Add to slurm.conf: "
                          "PartitionName={0} Nodes=GPU_NODES PriorityTier=2 "
                          "AllocNodes=THIS_MACHINE MaxTime=UNLIMITED",
                          options_.partition));
    } else {
      check_lending(*lending);
      try_submission();
    }
    for (const SlurmSettings& partition : partitions_) {
      if (name_of_partition(partition) == options_.partition) continue;
      check_ordinary(partition, lending == partitions_.end() ? nullptr : &*lending);
    }
    std::ranges::stable_partition(findings_, &SiteFinding::must_change);
    return std::move(findings_);
  }

 private:
  static std::string name_of_partition(const SlurmSettings& partition) {
    return partition.text("PartitionName");
  }

  void require(bool holds, std::string advice) {
    if (!holds) findings_.push_back({true, std::move(advice)});
  }

  void advise(bool holds, std::string advice) {
    if (!holds) findings_.push_back({false, std::move(advice)});
  }

  void check_machine() {
    const std::string doubt = doubt_about(version_);
    require(doubt.empty() || options_.any_version,
            fmt::format("No job will borrow, as {}. Install a Yoke that does, or give the broker "
                        "--any-version.",
                        doubt));
    const bool is_root = ::getuid() == 0;
    advise(is_root, "Only your own jobs can borrow. Run the broker, and this check, as root.");
    if (is_root) {
      try {
        run_command({{"setpriv", "--version"}});
      } catch (const Error&) {
        require(false, "The broker submits placeholders with setpriv. Install util-linux.");
      }
      const std::string& program = options_.placeholder_command.front();
      require(!program.starts_with('/') || anyone_can_run(program),
              fmt::format("Other users cannot run {}, which placeholders do. Install Yoke where "
                          "they can, at the same path on every node.",
                          program));
    }
    const std::string state = settings_.text("StateSaveLocation");
    advise(
        ::access((state + "/job_state").c_str(), R_OK) == 0 ||
            ::access((state + "/clustername").c_str(), R_OK) == 0,
        fmt::format("A job that calls srun will not borrow, as the broker cannot read {}, Slurm's "
                    "StateSaveLocation. Run it on the controller's machine.",
                    state));
    if (options_.share.empty()) return;
    std::error_code error;
    const auto share = std::filesystem::status(options_.share, error);
    using enum std::filesystem::perms;
    require(is_directory(share) && (share.permissions() & (all | sticky_bit)) == (all | sticky_bit),
            fmt::format("--share must be a folder with mode 1777. Run: install -d -m 1777 {}",
                        options_.share.string()));
  }

  void check_scheduler() {
    require(settings_.text("SelectType") == "select/cons_tres",
            "Slurm must allocate single GPUs. Set SelectType=select/cons_tres.");
    require(!mentions(settings_, "SelectTypeParameters", "CR_SOCKET"),
            "With CR_Socket, a placeholder would take a whole socket. Set SelectTypeParameters to "
            "CR_Core or CR_CPU, with or without _Memory.");
    require(
        !mentions(settings_, "JobDefaults", "PerGPU"),
        "No job will borrow, as CPUs or memory go by the number of GPUs. Remove DefCpuPerGPU and "
        "DefMemPerGPU.");
    advise(settings_.text("JobRequeue") != "0",
           "Only jobs that are submitted with --requeue will borrow. Set JobRequeue=1.");
  }

  void check_timing() {
    const std::int64_t backfill = settings_.scheduler_parameter("bf_interval", 30);
    advise(!settings_.backfills() || backfill < options_.patience_seconds,
           fmt::format("The broker may give up on a job before backfill has seen it. Raise "
                       "--patience above bf_interval, which is {} s.",
                       backfill));
    const double least_wait = 3 * options_.interval_seconds;
    advise(static_cast<double>(settings_.number("KillWait")) > least_wait,
           fmt::format("A cancelled placeholder has no time to move its device, so its job will be "
                       "requeued. Raise KillWait above {:g} s, or lower --interval.",
                       least_wait));
    const std::int64_t age = settings_.number("MinJobAge");
    const double least_age = options_.patience_seconds + least_wait;
    require(
        age == 0 || static_cast<double>(age) > least_age,
        fmt::format("Slurm may forget a failed job before the broker requeues it. Raise MinJobAge "
                    "above {:g} s, or lower --patience.",
                    least_age));
  }

  void check_nodes() {
    const auto nodes_that = [&](auto test) {
      std::vector<std::string> names;
      for (const SlurmNode& node : cluster_.nodes) {
        if (node.gpus > 0 && test(node)) names.push_back(node.name);
      }
      return names;
    };
    const auto advise_for = [&](auto test, std::string_view advice) {
      const std::vector<std::string> names = nodes_that(test);
      advise(names.empty(), fmt::format("{}: {}", some_of(names), advice));
    };
    require(
        nodes_that([](const SlurmNode& node) { return node.has_like_gpus(); }).size() > 1,
        "Fewer than two nodes have whole GPUs of one type, so none can lend. Set GresTypes=gpu, "
        "and give each node its Gres, such as gpu:a100:4.");
    advise_for([](const SlurmNode& node) { return !node.has_like_gpus(); },
               "GPUs of several types and MIG instances neither lend nor borrow.");
    advise_for([](const SlurmNode& node) { return node.model.empty(); },
               "GPUs with no type are lent only between nodes with the same features. Give them a "
               "type, such as Gres=gpu:a100:4.");
    advise_for([](const SlurmNode& node) { return !node.unknown.empty(); },
               "the node has a state that this Yoke does not know, so it is taken to be down.");
    advise_for(
        [&](const SlurmNode& node) {
          return std::cmp_less(node.megabytes, options_.placeholder_memory >> 20);
        },
        "no placeholder fits in the node's memory. Set its RealMemory, or lower "
        "--placeholder-memory.");
    if (!cluster_.partitions.contains(options_.partition)) return;
    advise_for(
        [&](const SlurmNode& node) { return !contains(node.partitions, options_.partition); },
        fmt::format("these GPUs neither lend nor borrow. Add the nodes to the partition {}.",
                    options_.partition));
  }

  void check_lending(const SlurmSettings& lending) {
    const auto expect = [&](const char* name, std::string_view value, std::string_view why) {
      require(lending.text(name) == value, fmt::format("{} Set {}={} on the partition {}.", why,
                                                       name, value, options_.partition));
    };
    expect("State", "UP", "No placeholder can start.");
    expect("MaxTime", "UNLIMITED", "A placeholder must outlast its job.");
    expect("RootOnly", "NO", "Placeholders are submitted as the jobs' users.");
    expect("Default", "NO", "Ordinary jobs would jump the queue.");
    expect("PreemptMode", "OFF", "A job would lose its run if its placeholder were preempted.");
    require(!is_exclusive(lending),
            fmt::format("A placeholder would take a whole node. Set OverSubscribe=NO on the "
                        "partition {}, and do not make it exclusive.",
                        options_.partition));
    require(
        !mentions(lending, "JobDefaults", "PerGPU"),
        fmt::format("A placeholder must take one CPU. Remove DefCpuPerGPU and DefMemPerGPU from "
                    "the partition {}.",
                    options_.partition));
    const std::int64_t most = lending.number("MaxMemPerCPU");
    require(most == 0 || std::cmp_greater_equal(most, options_.placeholder_memory >> 20),
            fmt::format("A placeholder must take one CPU. Set MaxMemPerCPU={} on the partition {}, "
                        "or lower --placeholder-memory.",
                        options_.placeholder_memory >> 20, options_.partition));
    advise(lending.text("AllocNodes") != "ALL",
           fmt::format("Users can jump the queue by submitting to the partition {}. Set its "
                       "AllocNodes to this machine, where they must not be able to log in.",
                       options_.partition));
    for (const char* name : {"AllowQos", "AllowAccounts", "AllowGroups"}) {
      advise(lending.text(name) == "ALL",
             fmt::format("A placeholder has its job's user, account and QOS, so some jobs cannot "
                         "borrow. Set {}=ALL on the partition {}.",
                         name, options_.partition));
    }
  }

  /// Only Slurm knows by what name it sees this machine, and what the site's plugins allow.
  void try_submission() {
    try {
      run_command({{"sbatch", "--test-only", "--partition=" + options_.partition, "--gres=gpu:1",
                    fmt::format("--mem={}M", options_.placeholder_memory >> 20), "--time=1",
                    "--chdir=/", "--wrap=true"}});
    } catch (const Error& error) {
      const bool is_denied =
          std::string_view(error.what()).find("permission denied") != std::string_view::npos;
      require(
          !is_denied,
          fmt::format("Slurm takes no placeholder from this machine. Give the partition {} the "
                      "AllocNodes that the controller gets by looking up this machine's address.",
                      options_.partition));
      advise(is_denied,
             fmt::format("Slurm would not take a placeholder of yours: {}", error.what()));
    }
  }

  void check_ordinary(const SlurmSettings& partition, const SlurmSettings* lending) {
    const std::string name = name_of_partition(partition);
    const auto node = std::ranges::find_if(cluster_.nodes, [&](const SlurmNode& each) {
      return each.gpus > 0 && contains(each.partitions, name);
    });
    if (node == cluster_.nodes.end()) return;
    // A far lower cap is how sites keep CPU jobs off most of a GPU node.
    const std::int64_t cap = partition.number("MaxCPUsPerNode");
    require(cap == 0 || cap >= node->cpus || cap < node->cpus - (node->gpus * node->threads),
            fmt::format("Slurm rejects every --exclusive job in the partition {}. Remove its "
                        "MaxCPUsPerNode, which the broker does not need.",
                        name));
    advise(!is_exclusive(partition) && !mentions(partition, "JobDefaults", "PerGPU"),
           fmt::format("Jobs of the partition {} will not borrow, as it is exclusive, or has "
                       "DefCpuPerGPU or DefMemPerGPU.",
                       name));
    if (lending == nullptr) return;
    const std::int64_t tier = partition.number("PriorityTier");
    require(lending->number("PriorityTier") > tier,
            fmt::format("Placeholders would wait behind the jobs of the partition {}. Set "
                        "PriorityTier={} on the partition {}.",
                        name, tier + 1, options_.partition));
    require(settings_.text("PreemptType") != "preempt/partition_prio" ||
                partition.text("PreemptMode") == "OFF",
            fmt::format("Placeholders would preempt the jobs of the partition {}. Set "
                        "PreemptMode=OFF on it, or preempt by QOS.",
                        name));
  }

  static bool mentions(const SlurmSettings& settings, const char* name, std::string_view word) {
    return settings.text(name).find(word) != std::string::npos;
  }

  static bool is_exclusive(const SlurmSettings& partition) {
    return partition.text("OverSubscribe") == "EXCLUSIVE" ||
           partition.text("ExclusiveUser") == "YES" ||
           !contains({"", "NO"}, partition.text("Exclusive"));
  }

  const BrokerOptions& options_;
  const SlurmVersion version_;
  const SlurmSettings settings_;
  const std::vector<SlurmSettings> partitions_;
  const SlurmCluster cluster_;
  std::vector<SiteFinding> findings_;
};

}  // namespace
}  // namespace yoke::remote::detail::broker

namespace yoke::remote {

std::vector<SiteFinding> check_site(const BrokerOptions& options) {
  if (options.placeholder_command.empty()) {
    throw InputError("a broker needs a command for its placeholders");
  }
  return detail::broker::SiteCheck(options).run();
}

}  // namespace yoke::remote
