#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include <yoke/remote/simulator/trace_formats.hpp>

namespace yoke::remote::detail {
namespace {

using io::detail::contains;
using io::detail::parse_unsigned;
using io::detail::Rows;
using io::detail::shown;

using Column = std::optional<std::size_t>;

/// Removes and returns what stands before the first `mark`, or all if there is none.
std::string_view take_until(std::string_view& text, char mark) {
  const std::string_view part = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

/// [DD-][HH:]MM:SS, in seconds.
std::optional<double> parse_span(std::string_view text) {
  const bool has_days = contains(text, '-');
  const auto days = has_days ? parse_unsigned(take_until(text, '-')) : 0;
  const auto colons = std::ranges::count(text, ':');
  // To sbatch, 1-02:03 would be hours and minutes, so it is not taken for minutes and seconds.
  if (colons != 2 && (colons != 1 || has_days)) return std::nullopt;
  const auto hours = colons == 2 ? parse_unsigned(take_until(text, ':')) : 0;
  const auto minutes = parse_unsigned(take_until(text, ':'));
  const auto seconds = parse_unsigned(text);
  if (!days || !hours || !minutes || !seconds || *minutes > 59 || *seconds > 59) {
    return std::nullopt;
  }
  return 86400 * static_cast<double>(*days) + 3600 * static_cast<double>(*hours) +
         static_cast<double>(60 * *minutes + *seconds);
}

std::optional<double> parse_whole(std::string_view text) {
  if (const auto value = parse_unsigned(text)) return static_cast<double>(*value);
  const auto value = io::detail::parse_whole(text);
  return value && *value >= 0 ? std::optional(static_cast<double>(*value)) : std::nullopt;
}

/// YYYY-MM-DDTHH:MM:SS, or what SLURM_TIME_FORMAT=%s gives, in seconds since 1970.
std::optional<double> parse_moment(std::string_view text) {
  using std::chrono::day, std::chrono::month, std::chrono::sys_days, std::chrono::year;
  if (!contains(text, '-')) return parse_whole(text);
  if (text.ends_with('Z')) text.remove_suffix(1);
  if (text.size() != 19 || text[4] != '-' || text[7] != '-' || !contains("T ", text[10])) {
    return std::nullopt;
  }
  const auto digits = [&](std::size_t from, std::size_t count) {
    return static_cast<std::uint16_t>(parse_unsigned(text.substr(from, count)).value_or(0));
  };
  const std::chrono::year_month_day date{year(digits(0, 4)), month(digits(5, 2)),
                                         day(digits(8, 2))};
  const auto time = parse_span(text.substr(11));
  if (!date.ok() || date.year() < year(1970) || !time || *time >= 86400) return std::nullopt;
  return 86400 * static_cast<double>(sys_days(date).time_since_epoch().count()) + *time;
}

/// How a time is written, and the seconds in its unit.
struct Form {
  std::optional<double> (*parse)(std::string_view);
  std::string_view description;
  double unit = 1;
};
constexpr Form moment{parse_moment, "a time such as 2025-03-31T14:05:00"};
constexpr Form span{parse_span, "of the form [DD-]HH:MM:SS"};
constexpr Form whole_seconds{parse_whole, "a whole number of seconds"};
constexpr Form whole_minutes{parse_whole, "a whole number of minutes", 60};

/// Without --noconvert, sacct may write 1536 as 1.50K.
std::uint32_t count_of(const Rows& row, std::string_view text, std::string_view what) {
  const auto count = text.ends_with('K') ? io::detail::parse_double(text.substr(0, text.size() - 1))
                                         : parse_whole(text);
  const double value = std::round(count.value_or(-1) * (text.ends_with('K') ? 1024 : 1));
  if (value >= 0 && value <= max_trace_count) return static_cast<std::uint32_t>(value);
  row.fail(fmt::format("the {} {} is not a whole number from 0 to {}", what, shown(text),
                       max_trace_count));
}

/// Of a Start or an End. An empty cell, or a column that is not there, says nothing.
bool is_yet_to_come(std::string_view cell) { return !cell.empty() && is_unset(cell); }

/// Both are for the whole job.
struct Resources {
  std::uint32_t gpus = 0;
  std::uint32_t nodes = 0;
};

/// Of a list such as "cpu=8,gres/gpu:a100=2,gres/gpu=2,node=1". The plain count of GPUs includes
/// those of each model, but a cluster may record either alone.
Resources resources_in(const Rows& row, std::string_view list) {
  Resources found;
  std::uint32_t of_models = 0;
  while (!list.empty()) {
    std::string_view value = take_until(list, ',');
    if (!contains(value, '=')) {
      row.fail(fmt::format("the resource {} is not of the form name=count", shown(value)));
    }
    const std::string_view name = io::detail::trim(take_until(value, '='));
    if (name == "node") found.nodes = count_of(row, value, "node count");
    if (name == "gres/gpu") found.gpus = count_of(row, value, "GPU count");
    if (name.starts_with("gres/gpu:")) {
      of_models = std::min(of_models + count_of(row, value, "GPU count"), max_trace_count);
    }
  }
  found.gpus = std::max(found.gpus, of_models);
  return found;
}

class SacctReader {
 public:
  explicit SacctReader(const io::Sheet& sheet) : sheet_(sheet) {
    std::vector<std::string_view> lacking;
    if (!id_) lacking.emplace_back("JobID");
    if (!submit_) lacking.emplace_back("Submit");
    if (!elapsed_ && !elapsed_seconds_ && !(start_ && end_)) lacking.emplace_back("Elapsed");
    if (!allocated_ && !requested_) lacking.emplace_back("AllocTRES");
    if (lacking.empty()) return;
    throw InputError(sheet.name(), fmt::format("this output of sacct lacks {}; make it with: {}",
                                               fmt::join(lacking, ", "), sacct_command));
  }

  void read(const Rows& row) {
    const std::string_view id = cell(row, id_);
    if (id.empty()) row.fail("the JobID is missing");
    if (id.starts_with("--")) {
      row.fail(
          fmt::format("sacct cuts fields short unless it has --parsable2; make the file with: {}",
                      sacct_command));
    }
    if (contains(id, '.')) {
      ++steps_;  // They are a part of their job.
      return;
    }
    if (row.written_size() < sheet_.column_names().size()) {
      row.fail(fmt::format("this row has {} fields, but the header has {}", row.written_size(),
                           sheet_.column_names().size()));
    }
    const std::string_view state = cell(row, state_);
    if (contains(id, '[') || state == "PENDING" || is_yet_to_come(cell(row, start_))) {
      ++unstarted_;
      return;
    }
    if (state == "RUNNING" || state == "SUSPENDED" || is_yet_to_come(cell(row, end_))) {
      ++unfinished_;
      return;
    }
    const double duration = duration_in(row);
    if (duration == 0 &&
        (allocated_ ? cell(row, allocated_).empty() : state.starts_with("CANCELLED"))) {
      ++unstarted_;  // One that was cancelled in the queue may be given that moment as its start.
      return;
    }
    add(row, id, duration);
  }

  JobTrace finish() && {
    if (trace_.jobs.empty() && steps_ > 0 && unstarted_ + unfinished_ == 0) {
      throw InputError(
          sheet_.name(),
          "every JobID has a point, which marks a step of a job; write 12.0 as 12 if it "
          "is a job");
    }
    if (trace_.jobs.empty()) {
      throw InputError(sheet_.name(), "no job in this output of sacct has both started and ended");
    }
    const double first = std::ranges::min(trace_.jobs, {}, &TracedJob::submit).submit;
    for (TracedJob& job : trace_.jobs) job.submit -= first;

    const auto note = [&](std::uint64_t count, std::string_view what) {
      if (count > 0)
        trace_.warnings.push_back(fmt::format("{}: {}: {}", sheet_.name(), what, count));
    };
    note(unstarted_, "jobs left out as they never started");
    note(unfinished_, "jobs left out as they were still running");
    note(uneven_, "jobs whose GPUs were rounded up to the same number on each node");
    note(components_, "components of heterogeneous jobs, each replayed as a job of its own");
    if (std::ranges::all_of(trace_.jobs, [](const TracedJob& job) { return job.gpus == 0; })) {
      trace_.warnings.push_back(sheet_.name() +
                                ": no job has gres/gpu; Slurm records it only if "
                                "AccountingStorageTRES in slurm.conf lists it");
    }
    return std::move(trace_);
  }

 private:
  static std::string_view cell(const Rows& row, Column column) {
    return column ? row[*column].raw : std::string_view();
  }

  [[nodiscard]] Column either(std::string_view name, std::string_view other) const {
    const Column column = sheet_.find(name);
    return column ? column : sheet_.find(other);
  }

  /// Nothing if there is no such column, or the cell is unset.
  [[nodiscard]] std::optional<double> time_in(const Rows& row, Column column,
                                              const Form& form) const {
    const std::string_view text = cell(row, column);
    if (!column || is_unset(text)) return std::nullopt;
    const auto value = form.parse(text);
    if (value && *value * form.unit <= max_trace_seconds) return *value * form.unit;
    row.fail(fmt::format("the {} {} is {}{}", sheet_.column_names()[*column], shown(text),
                         value ? "too large" : "not ", value ? "" : form.description));
  }

  /// Elapsed comes first, as it leaves out time spent suspended, and changes of the clocks.
  [[nodiscard]] double duration_in(const Rows& row) const {
    if (const auto seconds = time_in(row, elapsed_seconds_, whole_seconds)) return *seconds;
    if (const auto seconds = time_in(row, elapsed_, span)) return *seconds;
    const auto start = time_in(row, start_, moment);
    const auto end = time_in(row, end_, moment);
    if (!start || !end) row.fail("this job has no Elapsed time, nor a Start and an End");
    if (*end < *start) row.fail("this job's End is before its Start");
    return *end - *start;
  }

  void add(const Rows& row, std::string_view id, double duration) {
    const auto submit = time_in(row, submit_, moment);
    if (!submit) row.fail("this job has no Submit time");
    auto limit = time_in(row, limit_minutes_, whole_minutes);
    if (!limit) limit = time_in(row, limit_, span);
    if (limit == 0) limit.reset();

    const std::string_view allocated = cell(row, allocated_);
    auto [gpus, nodes] = resources_in(row, allocated.empty() ? cell(row, requested_) : allocated);
    if (!cell(row, nodes_).empty() && (nodes == 0 || allocated.empty())) {
      nodes = count_of(row, cell(row, nodes_), "node count");
    }
    if (nodes > 0) {
      if (gpus % nodes != 0) ++uneven_;
      gpus = (gpus + nodes - 1) / nodes;
    }
    if (contains(id, '+')) ++components_;
    trace_.jobs.push_back({*submit, duration, limit, gpus, nodes});
    trace_.names.emplace_back(id);
  }

  const io::Sheet& sheet_;
  Column id_ = either("JobID", "JobIDRaw");
  Column submit_ = sheet_.find("Submit");
  Column start_ = sheet_.find("Start");
  Column end_ = sheet_.find("End");
  Column elapsed_ = sheet_.find("Elapsed");
  Column elapsed_seconds_ = sheet_.find("ElapsedRaw");
  Column limit_ = sheet_.find("Timelimit");
  Column limit_minutes_ = sheet_.find("TimelimitRaw");
  Column nodes_ = either("NNodes", "AllocNodes");
  Column allocated_ = sheet_.find("AllocTRES");
  Column requested_ = sheet_.find("ReqTRES");
  Column state_ = sheet_.find("State");

  JobTrace trace_;
  std::uint64_t steps_ = 0;
  std::uint64_t unstarted_ = 0;
  std::uint64_t unfinished_ = 0;
  std::uint64_t uneven_ = 0;
  std::uint64_t components_ = 0;
};

}  // namespace

bool is_unset(std::string_view cell) {
  if (!cell.empty() && io::detail::is_digit(cell.front())) return false;
  return io::detail::is_one_of(io::detail::lower_case(cell),
                               {"", "unknown", "none", "unlimited", "partition_limit", "invalid"});
}

JobTrace read_sacct(const io::Sheet& sheet) {
  SacctReader reader(sheet);
  for_each_row(sheet, [&](const Rows& row) { reader.read(row); });
  return std::move(reader).finish();
}

}  // namespace yoke::remote::detail
