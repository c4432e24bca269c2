#include "job.hpp"

#include <algorithm>
#include <chrono>
#include <system_error>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/core/machine.hpp>

#include "devices.hpp"
#include "ranks.hpp"
#include "terminal.hpp"

namespace yoke::cli {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// Whether two files that need not exist yet would be one.
bool is_same_place(const fs::path& one, const fs::path& other) {
  std::error_code error;
  const fs::path place = fs::weakly_canonical(fs::absolute(one), error);
  return !error && place == fs::weakly_canonical(fs::absolute(other), error);
}

std::optional<io::OutputFile> open_output(const CommonFlags& flags,
                                          const std::vector<fs::path>& inputs) {
  if (flags.output.empty() || !is_first_rank()) return std::nullopt;
  io::OutputFile file(flags.output, inputs);
  if (flags.output_format) io::require_written_format(flags.output, *flags.output_format);
  if (flags.json && file.is_standard_output()) {
    throw InputError("--json and -o cannot both have standard output; give -o a file");
  }
  return file;
}

Group open_for(Job::Sharing sharing, const CommonFlags& flags) {
  if (sharing == Job::Sharing::in_parts) return open_group(flags);
  if (has_ranks()) throw InputError("this command runs in one process; start it without mpirun");
  return open_own_devices(flags).front();
}

/// What loading may take under --memory. An input does not count against the cap, as far as the
/// size of its file explains it; what a tiny file merely declares does. 0 is no limit.
std::size_t room_to_load(std::size_t cap, const std::vector<fs::path>& inputs) {
  constexpr std::size_t least = std::size_t{1} << 30;
  constexpr std::size_t max_growth = 1024;  // Of a file's byte, when it is unpacked and parsed.
  if (cap == 0) return 0;
  std::size_t room = std::max(cap, least);
  for (const fs::path& input : inputs) {
    if (input.empty()) continue;
    std::error_code unknown;  // As of a pipe.
    room += max_growth * fs::file_size(input == "-" ? "/dev/stdin" : input, unknown);
    if (unknown) return 0;
  }
  return room;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

Job::Job(const CommonFlags& flags, const std::vector<fs::path>& inputs, Sharing sharing)
    : flags_(flags),
      sharing_(sharing),
      inputs_(inputs),
      output_(open_output(flags, inputs)),
      group_(open_for(sharing, flags)),
      devices_(group_.devices().begin(), group_.devices().end()) {
  if (output_) outputs_.push_back(flags.output);
}

Job::Job(const CommonFlags& flags, const std::vector<fs::path>& inputs, std::vector<Device> devices)
    : flags_(flags),
      sharing_(Sharing::one_process),
      inputs_(inputs),
      output_(open_output(flags, inputs)),
      group_(devices.front()),
      devices_(std::move(devices)) {
  if (output_) outputs_.push_back(flags.output);
  begin_work(0);
}

std::optional<io::OutputFile> Job::further_output(const std::string& flag, const fs::path& path,
                                                  io::OutputFormat format) {
  if (path.empty()) return std::nullopt;
  io::OutputFile file(path, inputs_);
  if (file.is_standard_output()) throw InputError(flag, "give a file, and not standard output");
  if (std::ranges::any_of(outputs_,
                          [&](const auto& other) { return is_same_place(path, other); })) {
    throw InputError(path.string(), "another result goes here; give " + flag + " another name");
  }
  io::require_written_format(path, format);
  outputs_.push_back(path);
  return file;
}

void Job::synchronize() const {
  for (const Device& each : devices_) each.synchronize();
}

void Job::begin_work(std::size_t cap) const {
  for (const Device& each : devices_) each.memory().begin_work(cap);
  group_.begin_work(cap);
}

double Job::seconds_of(const Work& work, const ProgressCallback& progress) {
  synchronize();
  if (group_.has_ranks()) ranks::barrier();
  seconds_off_the_clock_ = 0;
  const auto start = Clock::now();
  work(progress);
  synchronize();
  if (!group_.has_ranks()) return seconds_since(start) - seconds_off_the_clock_;
  const double seconds = most_among_ranks(seconds_since(start));
  return seconds - most_among_ranks(seconds_off_the_clock_);  // The others wait for a rank's chore.
}

void Job::off_the_clock(const std::function<void()>& chore) {
  synchronize();  // Or the GPU could do queued work for free.
  const auto start = Clock::now();
  chore();
  seconds_off_the_clock_ += seconds_since(start);
}

void Job::under_the_cap(const std::function<void()>& work) {
  begin_work(flags_.memory);
  work();
  begin_work(0);
}

double Job::time_further(const std::function<void()>& prepare, const std::function<void()>& work) {
  std::vector<double> times(std::max(flags_.repeat, 1));
  under_the_cap([&] {
    prepare();
    work();
    for (double& time : times) time = seconds_of([&](const ProgressCallback&) { work(); }, {});
  });
  return median(times);
}

void Job::time_loading(const Work& work) {
  ProgressBar bar("loading");
  MemoryBudget& memory = group_.host().memory();
  memory.begin_work(room_to_load(flags_.memory, inputs_));
  load_seconds_ += seconds_of(work, bar.callback());
  memory.begin_work(0);
}

void Job::time_computing(const Work& work, const std::function<void()>& free_result) {
  ProgressBar bar("computing");
  const ProgressCallback progress = bar.callback();
  const auto run = [&] {
    begin_work(flags_.memory);
    const double seconds = seconds_of(work, progress);
    measure(seconds);
    return seconds;
  };
  first_seconds_ = run();
  std::vector<double> repeats;
  for (int i = 0; i < flags_.repeat; ++i) {
    free_result();
    repeats.push_back(run());
  }
  seconds_ = repeats.empty() ? first_seconds_ : median(repeats);
  begin_work(0);  // Writing the result is not under the cap.
}

void Job::measure(double seconds) {
  usage_ = group_.usage();
  // The chores are the first part's, and a part that is alone never waits.
  double& busy = usage_.front().busy_seconds;
  busy = usage_.size() == 1 ? seconds : std::max(busy - seconds_off_the_clock_, 0.0);

  std::size_t total = 0;
  for (const PartUsage& part : usage_) {
    total += part.peak_bytes;
    peak_bytes_ = std::max(peak_bytes_, flags_.parts ? total : part.peak_bytes);
  }
  for (const Device& each : devices_) peak_bytes_ = std::max(peak_bytes_, each.memory().peak());
}

void Job::record_parts() {
  const auto resident = ranks::all_gather(static_cast<double>(yoke::peak_resident_bytes()));
  std::vector<std::string> devices = ranks::all_gather(device().name());
  for (const Device& other : more_gpus()) devices.push_back(other.name());

  Ranking parts{{"device", "busy_seconds", "bytes_sent", "peak_bytes", "peak_resident_bytes"}, {}};
  parts.columns.insert(parts.columns.end(), part_facts_.columns.begin(), part_facts_.columns.end());
  part_facts_.rows.resize(usage_.size());
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < usage_.size(); ++i) {
    const PartUsage& used = usage_[i];
    std::vector<Fact> row{devices[i], used.busy_seconds, used.bytes_sent,
                          std::uint64_t{used.peak_bytes},
                          static_cast<std::uint64_t>(resident[has_ranks() ? i : 0])};
    row.insert(row.end(), part_facts_.rows[i].begin(), part_facts_.rows[i].end());
    parts.rows.push_back(std::move(row));
    bytes += used.bytes_sent;
  }
  report_.record("parts", static_cast<std::uint64_t>(group_.size()));
  report_.record("ranks", std::uint64_t{resident.size()});
  report_.record("bytes_exchanged", bytes);
  report_.record_items("per_part", std::move(parts));
  if (group_.size() == 1) return;
  report_.say(fmt::format("The {} exchanged {}.",
                          counted(group_.size(), has_ranks() ? "rank" : "part"),
                          format_bytes(bytes)));
}

std::string Job::device_name() const {
  std::string name = device().name();
  if (!device().is_cuda()) return name;
  for (const Device& gpu : more_gpus()) name += "," + split(gpu.name(), ':').back();
  return name;
}

std::string Job::costs_in_words() const {
  std::string words = fmt::format("Took {} and {} on {} ({}", format_seconds(seconds_),
                                  format_bytes(peak_bytes_), device_name(), device().model());
  words += device().is_cuda() ? ")"
                              : ", " + counted(group_.host().threads(), "thread") +
                                    (!has_ranks()         ? ")"
                                     : group_.has_ranks() ? " a rank)"
                                                          : " on the first rank)");
  if (flags_.repeat > 0) words += "; the first run took " + format_seconds(first_seconds_);
  if (load_seconds_ > 0) words += "; loading took " + format_seconds(load_seconds_);
  return words + ".";
}

void Job::finish() {
  report_.record("device", device_name());
  report_.record("device_model", device().model());
  report_.record("threads", static_cast<std::uint64_t>(group_.host().threads()));
  report_.record("load_seconds", load_seconds_);
  report_.record("first_seconds", first_seconds_);
  report_.record("seconds", seconds_);
  report_.record("peak_bytes", std::uint64_t{peak_bytes_});
  if (sharing_ == Sharing::in_parts) record_parts();
  report_.say(costs_in_words());

  if (flags_.json) {
    print(report_.json());
  } else if (!output_) {
    print(report_.sentences() + report_.table());
  } else if (!output_->is_standard_output()) {
    print(report_.sentences());
  }
}

}  // namespace yoke::cli
