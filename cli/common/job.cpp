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

std::optional<io::OutputFile> open_output(const CommonFlags& flags,
                                          const std::vector<fs::path>& inputs) {
  if (flags.output.empty()) return std::nullopt;
  for (const fs::path& input : inputs) {
    std::error_code missing;
    if (fs::equivalent(input, flags.output, missing)) {
      throw InputError(flags.output.string(), "this is an input; give -o another name");
    }
  }
  io::OutputFile file(flags.output);
  if (flags.json && file.is_standard_output()) {
    throw InputError("--json and -o cannot both have standard output; give -o a file");
  }
  return file;
}

Device open_device(const DeviceChoice& choice, int threads) {
  if (choice.kind == DeviceChoice::Kind::automatic) return Device::best(threads);
  if (choice.kind == DeviceChoice::Kind::cpu) return Device::cpu(threads);
  if (choice.gpus.size() > 1) {
    throw InputError("--device", "several GPUs are not supported yet; name one");
  }
  return Device::cuda(choice.gpus.front(), threads);
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

Job::Job(const CommonFlags& flags, const std::vector<fs::path>& inputs)
    : flags_(flags),
      output_(open_output(flags, inputs)),
      device_(open_device(flags.device, flags.threads)) {}

double Job::seconds_of(const Work& work, const ProgressCallback& progress) {
  device_.synchronize();
  seconds_off_the_clock_ = 0;
  const auto start = Clock::now();
  work(progress);
  device_.synchronize();
  return seconds_since(start) - seconds_off_the_clock_;
}

void Job::off_the_clock(const std::function<void()>& chore) {
  device_.synchronize();  // Or the GPU could do queued work for free.
  const auto start = Clock::now();
  chore();
  seconds_off_the_clock_ += seconds_since(start);
}

double Job::time_further(const std::function<void()>& prepare, const std::function<void()>& work) {
  device_.memory().begin_work(flags_.memory);
  prepare();
  work();
  std::vector<double> times(std::max(flags_.repeat, 1));
  for (double& time : times) time = seconds_of([&](const ProgressCallback&) { work(); }, {});
  device_.memory().begin_work();
  return median(times);
}

void Job::time_loading(const Work& work) {
  ProgressBar bar("loading");
  load_seconds_ += seconds_of(work, bar.callback());
}

void Job::time_computing(const Work& work, const std::function<void()>& free_result) {
  ProgressBar bar("computing");
  const ProgressCallback progress = bar.callback();
  device_.memory().begin_work(flags_.memory);
  first_seconds_ = seconds_of(work, progress);
  std::vector<double> repeats;
  for (int i = 0; i < flags_.repeat; ++i) {
    free_result();
    repeats.push_back(seconds_of(work, progress));
  }
  seconds_ = repeats.empty() ? first_seconds_ : median(repeats);
  peak_bytes_ = device_.memory().peak();
  device_.memory().begin_work();  // Writing the result is not under the cap.
}

std::string Job::costs_in_words() const {
  std::string words = fmt::format("Took {} and {} on {} ({}", format_seconds(seconds_),
                                  format_bytes(peak_bytes_), device_.name(), device_.model());
  words += device_.is_cuda() ? ")" : ", " + counted(device_.threads(), "thread") + ")";
  if (flags_.repeat > 0) words += "; the first run took " + format_seconds(first_seconds_);
  if (load_seconds_ > 0) words += "; loading took " + format_seconds(load_seconds_);
  return words + ".";
}

void Job::finish() {
  report_.record("device", device_.name());
  report_.record("device_model", device_.model());
  report_.record("threads", static_cast<std::uint64_t>(device_.threads()));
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
