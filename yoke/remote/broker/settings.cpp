#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/broker/command.hpp>
#include <yoke/remote/broker/settings.hpp>
#include <yoke/remote/broker/text.hpp>

namespace yoke::remote::detail::broker {
namespace {

constexpr SlurmVersion oldest_known{22, 5};
constexpr SlurmVersion newest_known{26, 5};

void add_setting(SlurmSettings& settings, std::string_view item) {
  const std::size_t mark = item.find('=');
  if (mark == std::string_view::npos) return;
  settings.values.emplace(trimmed(item.substr(0, mark)), trimmed(item.substr(mark + 1)));
}

}  // namespace

std::string SlurmVersion::text() const { return fmt::format("{}.{:02}", year, month); }

SlurmVersion read_version() {
  const std::string said = run_command({{"sinfo", "--version"}});  // Such as "slurm 24.11.5".
  const auto parts = split(said.substr(said.find(' ') + 1), ".");
  const auto year = parts.size() > 2 ? to_number(parts[0]) : std::nullopt;
  const auto month = parts.size() > 2 ? to_number(parts[1]) : std::nullopt;
  if (!year || !month) {
    throw Error(fmt::format("sinfo gives its version as '{}', which this Yoke does not know",
                            trimmed(said)));
  }
  return {*year, *month};
}

std::string doubt_about(SlurmVersion version) {
  if (version >= oldest_known && version <= newest_known) return "";
  return fmt::format("this Yoke knows Slurm {} to {}, and not version {}", oldest_known.text(),
                     newest_known.text(), version.text());
}

std::string SlurmSettings::text(const std::string& name) const {
  const auto found = values.find(name);
  return found == values.end() || found->second == "(null)" ? "" : found->second;
}

std::int64_t SlurmSettings::number(const std::string& name) const {
  const std::string value = text(name);
  return to_number(value.substr(0, value.find(' '))).value_or(0);
}

std::int64_t SlurmSettings::scheduler_parameter(const std::string& name,
                                                std::int64_t by_default) const {
  for (const std::string& item : split(text("SchedulerParameters"), ",")) {
    if (item.starts_with(name + '=')) {
      return to_number(item.substr(name.size() + 1)).value_or(by_default);
    }
  }
  return by_default;
}

SlurmSettings read_cluster_settings() {
  SlurmSettings settings;
  for (const std::string& line : split(run_command({{"scontrol", "show", "config"}}), "\n")) {
    add_setting(settings, line);
  }
  return settings;
}

std::vector<SlurmSettings> read_partition_settings() {
  std::vector<SlurmSettings> all;
  const std::string table = run_command({{"scontrol", "--all", "--oneliner", "show", "partition"}});
  for (const std::string& line : split(table, "\n")) {
    if (!line.starts_with("PartitionName=")) continue;
    SlurmSettings& settings = all.emplace_back();
    for (const std::string& item : split(line, " ")) add_setting(settings, item);
  }
  return all;
}

}  // namespace yoke::remote::detail::broker
