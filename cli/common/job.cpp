#include "job.hpp"

#include <algorithm>
#include <chrono>
#include <system_error>

#include <fmt/format.h>

#include <yoke/core/error.hpp>

#include "terminal.hpp"

namespace yoke::cli {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

void refuse_input(const std::string& flag, const fs::path& path,
                  const std::vector<fs::path>& inputs) {
  for (const fs::path& input : inputs) {
    std::error_code missing;
    if (fs::equivalent(input, path, missing)) {
      throw InputError(path.string(), "this is an input; give " + flag + " another name");
    }
  }
}

/// Whether two files that need not exist yet would be one.
bool is_same_place(const fs::path& one, const fs::path& other) {
  std::error_code error;
  const fs::path place = fs::weakly_canonical(fs::absolute(one), error);
  return !error && place == fs::weakly_canonical(fs::absolute(other), error);
}

std::optional<io::OutputFile> open_output(const CommonFlags& flags,
                                          const std::vector<fs::path>& inputs) {
  if (flags.output.empty()) return std::nullopt;
  refuse_input("-o", flags.output, inputs);
  io::OutputFile file(flags.output);
  if (flags.json && file.is_standard_output()) {
    throw InputError("--json and -o cannot both have standard output; give -o a file");
  }
  return file;
}

std::vector<Device> open_devices(const DeviceChoice& choice, int threads, Job::Gpus most) {
  if (choice.kind == DeviceChoice::Kind::automatic) return {Device::best(threads)};
  if (choice.kind == DeviceChoice::Kind::cpu) return {Device::cpu(threads)};
  if (choice.gpus.size() > 1 && most == Job::Gpus::one) {
    throw InputError("--device", "several GPUs are not supported yet; name one");
  }
  std::vector<Device> gpus;
  gpus.reserve(choice.gpus.size());
  for (const int ordinal : choice.gpus) gpus.push_back(Device::cuda(ordinal, threads));
  return gpus;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

Job::Job(const CommonFlags& flags, const std::vector<fs::path>& inputs, Gpus most)
    : flags_(flags),
      inputs_(inputs),
      output_(open_output(flags, inputs)),
      devices_(open_devices(flags.device, flags.threads, most)) {
  if (output_) outputs_.push_back(flags.output);
}

std::optional<io::OutputFile> Job::further_output(const std::string& flag, const fs::path& path) {
  if (path.empty()) return std::nullopt;
  refuse_input(flag, path, inputs_);
  io::OutputFile file(path);
  if (file.is_standard_output()) throw InputError(flag, "give a file, and not standard output");
  if (std::ranges::any_of(outputs_,
                          [&](const auto& other) { return is_same_place(path, other); })) {
    throw InputError(path.string(), "another result goes here; give " + flag + " another name");
  }
  outputs_.push_back(path);
  return file;
}

void Job::synchronize() const {
  for (const Device& each : devices_) each.synchronize();
}

void Job::begin_work(std::size_t cap) const {
  for (const Device& each : devices_) each.memory().begin_work(cap);
}

double Job::seconds_of(const Work& work, const ProgressCallback& progress) {
  synchronize();
  seconds_off_the_clock_ = 0;
  const auto start = Clock::now();
  work(progress);
  synchronize();
  return seconds_since(start) - seconds_off_the_clock_;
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
  load_seconds_ += seconds_of(work, bar.callback());
}

void Job::time_computing(const Work& work, const std::function<void()>& free_result) {
  ProgressBar bar("computing");
  const ProgressCallback progress = bar.callback();
  begin_work(flags_.memory);
  first_seconds_ = seconds_of(work, progress);
  std::vector<double> repeats;
  for (int i = 0; i < flags_.repeat; ++i) {
    free_result();
    repeats.push_back(seconds_of(work, progress));
  }
  seconds_ = repeats.empty() ? first_seconds_ : median(repeats);
  for (const Device& each : devices_) peak_bytes_ = std::max(peak_bytes_, each.memory().peak());
  begin_work(0);  // Writing the result is not under the cap.
}

std::string Job::device_name() const {
  std::string name = device().name();
  for (const Device& gpu : more_gpus()) name += "," + split(gpu.name(), ':').back();
  return name;
}

std::string Job::costs_in_words() const {
  std::string words = fmt::format("Took {} and {} on {} ({}", format_seconds(seconds_),
                                  format_bytes(peak_bytes_), device_name(), device().model());
  words += device().is_cuda() ? ")" : ", " + counted(device().threads(), "thread") + ")";
  if (flags_.repeat > 0) words += "; the first run took " + format_seconds(first_seconds_);
  if (load_seconds_ > 0) words += "; loading took " + format_seconds(load_seconds_);
  return words + ".";
}

void Job::finish() {
  report_.record("device", device_name());
  report_.record("device_model", device().model());
  report_.record("threads", static_cast<std::uint64_t>(device().threads()));
  report_.record("load_seconds", load_seconds_);
  report_.record("first_seconds", first_seconds_);
  report_.record("seconds", seconds_);
  report_.record("peak_bytes", std::uint64_t{peak_bytes_});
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
