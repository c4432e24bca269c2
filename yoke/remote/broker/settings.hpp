#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

/// Slurm's version and configuration. Each function that reads them throws Error if it cannot.
namespace yoke::remote::detail::broker {

struct SlurmVersion {
  std::int64_t year = 0;
  std::int64_t month = 0;

  auto operator<=>(const SlurmVersion&) const = default;
  /// Such as "24.11".
  [[nodiscard]] std::string text() const;
};

/// That of Slurm's commands, which decides what fields they have.
SlurmVersion read_version();
/// Why the broker cannot trust what it reads from this version; empty if it can.
std::string doubt_about(SlurmVersion version);

/// The settings of the cluster or of a partition, by the names that scontrol shows.
struct SlurmSettings {
  std::map<std::string, std::string> values;

  /// Empty if it is not set.
  [[nodiscard]] std::string text(const std::string& name) const;
  /// The number that it begins with, as in "30 sec", or 0.
  [[nodiscard]] std::int64_t number(const std::string& name) const;
  /// One of the SchedulerParameters.
  [[nodiscard]] std::int64_t scheduler_parameter(const std::string& name,
                                                 std::int64_t by_default) const;
  [[nodiscard]] bool backfills() const { return text("SchedulerType") == "sched/backfill"; }
};

SlurmSettings read_cluster_settings();
std::vector<SlurmSettings> read_partition_settings();

}  // namespace yoke::remote::detail::broker
