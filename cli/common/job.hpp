#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/io/output_file.hpp>

#include "flags.hpp"
#include "report.hpp"

namespace yoke::cli {

/// One run of a command, in the steps that all share: load, compute, write, finish. It gives the
/// common flags their meaning, so that every command's figures are measured alike.
class Job {
 public:
  enum class Gpus : std::uint8_t { one, several };

  /// Checks the output path, which must not be one of `inputs`, and starts the devices.
  Job(const CommonFlags& flags, const std::vector<std::filesystem::path>& inputs,
      Gpus most = Gpus::one);

  [[nodiscard]] const Device& device() const { return devices_.front(); }
  /// Those that --device lists after the first.
  [[nodiscard]] std::vector<Device> more_gpus() const {
    return {devices_.begin() + 1, devices_.end()};
  }
  [[nodiscard]] Report& report() { return report_; }
  /// Null without -o.
  [[nodiscard]] io::OutputFile* output() { return output_ ? &*output_ : nullptr; }
  /// Checks the path of a further file that `flag` asks for, which must be none that the job reads
  /// or writes already. Nothing if the path is empty.
  std::optional<io::OutputFile> further_output(const std::string& flag,
                                               const std::filesystem::path& path);

  /// Returns `step(progress)`, whose time counts as loading.
  template <class Step>
  auto load(Step step) {
    std::optional<ResultOf<Step>> result;
    time_loading([&](const ProgressCallback& progress) { result.emplace(step(progress)); });
    return std::move(*result);
  }

  /// Runs `step(progress)` as often as --repeat says, under the cap on memory, and returns the
  /// last result. Each result is freed before the next run.
  template <class Step>
  auto compute(Step step) {
    std::optional<ResultOf<Step>> result;
    time_computing([&](const ProgressCallback& progress) { result.emplace(step(progress)); },
                   [&] { result.reset(); });
    return std::move(*result);
  }

  /// Runs `chore` from within a computation, without counting its time.
  void off_the_clock(const std::function<void()>& chore);

  /// Runs further work under the cap on memory. It is neither timed nor a part of the peak.
  void under_the_cap(const std::function<void()>& work);

  /// The time of some further work: the median of as many runs as --repeat says, after one that is
  /// not timed. It is under the cap on memory, with `prepare`, but no part of the peak.
  double time_further(const std::function<void()>& prepare, const std::function<void()>& work);

  /// The time of one computation: the median of the repeats, if there were any.
  [[nodiscard]] double seconds() const { return seconds_; }

  /// Prints the report, with the device, times and memory.
  void finish();

 private:
  template <class Step>
  using ResultOf = std::invoke_result_t<Step, const ProgressCallback&>;
  using Work = std::function<void(const ProgressCallback&)>;

  void synchronize() const;
  /// On each device; 0 lifts the cap.
  void begin_work(std::size_t cap) const;
  [[nodiscard]] std::string device_name() const;
  [[nodiscard]] double seconds_of(const Work& work, const ProgressCallback& progress);
  void time_loading(const Work& work);
  void time_computing(const Work& work, const std::function<void()>& free_result);
  [[nodiscard]] std::string costs_in_words() const;

  CommonFlags flags_;
  std::vector<std::filesystem::path> inputs_;
  std::vector<std::filesystem::path> outputs_;
  std::optional<io::OutputFile> output_;
  std::vector<Device> devices_;
  Report report_;
  double seconds_off_the_clock_ = 0;
  double load_seconds_ = 0;
  double first_seconds_ = 0;
  double seconds_ = 0;
  std::size_t peak_bytes_ = 0;
};

}  // namespace yoke::cli
