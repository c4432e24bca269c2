#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <yoke/core/group.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/io/output_file.hpp>

#include "flags.hpp"
#include "report.hpp"

namespace yoke::cli {

/// One run of a command, in the steps that all share: load, compute, write, finish. It gives the
/// common flags their meaning, so that every command's figures are measured alike.
///
/// Under MPI all ranks take the same steps. Times are the slowest rank's, and only the first
/// writes.
class Job {
 public:
  enum class Sharing : std::uint8_t {
    in_parts,     ///< The work is divided among the parts of `group`.
    one_process,  ///< It is for one process, and ranks are refused.
  };

  /// Checks the output path, which must not be one of `inputs`, and starts the devices.
  Job(const CommonFlags& flags, const std::vector<std::filesystem::path>& inputs,
      Sharing sharing = Sharing::in_parts);
  /// For this process alone, whatever the other ranks are doing.
  Job(const CommonFlags& flags, const std::vector<std::filesystem::path>& inputs,
      std::vector<Device> devices);

  [[nodiscard]] const Group& group() const { return group_; }
  /// This process's first.
  [[nodiscard]] const Device& device() const { return group_.devices().front(); }
  /// Those that --device lists after the first.
  [[nodiscard]] std::vector<Device> more_gpus() const {
    return {devices_.begin() + 1, devices_.end()};
  }
  [[nodiscard]] Report& report() { return report_; }
  /// Whether -o was given. It is the same on all ranks.
  [[nodiscard]] bool has_output() const { return !flags_.output.empty(); }
  /// Null without -o, and on all ranks but the first.
  [[nodiscard]] io::OutputFile* output() { return output_ ? &*output_ : nullptr; }
  /// Checks the path of a further file that `flag` asks for, which must be none that the job reads
  /// or writes already. Nothing if the path is empty.
  std::optional<io::OutputFile> further_output(const std::string& flag,
                                               const std::filesystem::path& path,
                                               io::OutputFormat format);

  /// Goes on with another device, as the only part. No step may be under way.
  void move_to(const Device& device) {
    group_ = device;
    devices_ = {device};
  }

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

  /// Runs `chore` from within a computation, without counting its time. One rank may call it alone.
  void off_the_clock(const std::function<void()>& chore);

  /// Runs further work under the cap on memory. It is neither timed nor a part of the peak.
  void under_the_cap(const std::function<void()>& work);

  /// The time of some further work: the median of as many runs as --repeat says, after one that is
  /// not timed. It is under the cap on memory, with `prepare`, but no part of the peak.
  double time_further(const std::function<void()>& prepare, const std::function<void()>& work);

  /// The time of one computation: the median of the repeats, if there were any.
  [[nodiscard]] double seconds() const { return seconds_; }

  /// Adds columns of the command's own to the report on the parts, with a row for each part.
  void describe_parts(Ranking facts) { part_facts_ = std::move(facts); }

  /// Memory that the computation held elsewhere.
  void count_peak(std::size_t bytes) { peak_bytes_ = std::max(peak_bytes_, bytes); }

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
  void measure(double seconds);
  void record_parts();
  [[nodiscard]] std::string costs_in_words() const;

  CommonFlags flags_;
  Sharing sharing_;
  std::vector<std::filesystem::path> inputs_;
  std::vector<std::filesystem::path> outputs_;
  std::optional<io::OutputFile> output_;
  Group group_;
  std::vector<Device> devices_;
  Ranking part_facts_;
  std::vector<PartUsage> usage_;  ///< In the last run of the computation.
  Report report_;
  double seconds_off_the_clock_ = 0;
  double load_seconds_ = 0;
  double first_seconds_ = 0;
  double seconds_ = 0;
  std::size_t peak_bytes_ = 0;
};

}  // namespace yoke::cli
