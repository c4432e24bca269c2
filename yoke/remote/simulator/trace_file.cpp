#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/io/sheet/wording.hpp>
#include <yoke/remote/simulator/trace_formats.hpp>

namespace yoke::remote {
namespace {

using io::detail::Rows;
using io::detail::shown;

const std::vector<std::string>& table_names() {
  static const std::vector<std::string> names{"job",  "submit", "duration",
                                              "gpus", "nodes",  "limit"};
  return names;
}

double amount_in(const Rows& row, std::size_t column, std::string_view what, double most,
                 std::string_view unit) {
  const double value = row.finite_number(column, what);
  if (value < 0) row.fail(fmt::format("the {} {} is negative", what, shown(row[column].raw)));
  if (value > most) {
    row.fail(fmt::format("the {} {} is above the most that a trace may have, {} {}", what,
                         shown(row[column].raw), most, unit));
  }
  return value;
}

double seconds_in(const Rows& row, std::size_t column, std::string_view what) {
  const std::string_view cell = io::detail::trim(row[column].raw);
  if (!cell.empty() && !io::detail::is_number(cell)) {
    row.fail(
        fmt::format("the {} {} is not a number; write it in seconds, with no unit and without "
                    "grouping thousands",
                    what, shown(cell)));
  }
  return amount_in(row, column, what, detail::max_trace_seconds, "seconds");
}

/// Takes "2.0" too, as data frames write whole numbers so.
std::uint32_t count_in(const Rows& row, std::size_t column, std::string_view what) {
  const double value = amount_in(row, column, what, detail::max_trace_count, "a job");
  if (value != std::floor(value)) {
    row.fail(fmt::format("the {} {} is not a whole number", what, shown(row[column].raw)));
  }
  return static_cast<std::uint32_t>(value);
}

std::size_t required_column(const io::Sheet& sheet, std::string_view name) {
  if (const auto column = sheet.find(name)) return *column;
  throw InputError(sheet.name(),
                   fmt::format("there is no column '{}'; {}. A trace has the columns "
                               "job,submit,duration,gpus, or is the output of: {}",
                               name, io::detail::columns_in_words(sheet), detail::sacct_command));
}

/// A misspelt `nodes` or `limit` would change the result in silence.
void note_unused_columns(const io::Sheet& sheet, JobTrace& trace) {
  std::vector<std::string> unused;
  for (const std::string& name : sheet.column_names()) {
    const auto is_it = [&](const std::string& known) { return io::detail::are_alike(name, known); };
    if (!name.empty() && std::ranges::none_of(table_names(), is_it)) unused.push_back(shown(name));
  }
  if (unused.empty()) return;
  trace.warnings.push_back(fmt::format("{}: no use is made of {}; the columns that count are {}",
                                       sheet.name(), fmt::join(unused, ", "),
                                       fmt::join(table_names(), ",")));
}

JobTrace read_table(const io::Sheet& sheet) {
  const auto name = sheet.find("job");
  const std::size_t submit = required_column(sheet, "submit");
  const std::size_t duration = required_column(sheet, "duration");
  const std::size_t gpus = required_column(sheet, "gpus");
  const auto nodes = sheet.find("nodes");
  const auto limit = sheet.find("limit");

  JobTrace trace;
  detail::for_each_row(sheet, [&](const Rows& row) {
    if (name) trace.names.push_back(row[*name].text());
    TracedJob& job = trace.jobs.emplace_back();
    job.submit = seconds_in(row, submit, "submit time");
    job.duration = seconds_in(row, duration, "duration");
    job.gpus = count_in(row, gpus, "GPU count");
    if (nodes) job.nodes = count_in(row, *nodes, "node count");
    if (nodes && job.nodes == 0 && job.gpus > 0) row.fail("this job has GPUs, but 0 nodes");
    if (!limit) return;
    const std::string_view cell = row[*limit].raw;
    if (detail::is_unset(cell) || sheet.layout().markers.match(cell)) return;
    if (const double seconds = seconds_in(row, *limit, "limit"); seconds > 0) job.limit = seconds;
  });
  note_unused_columns(sheet, trace);
  return trace;
}

}  // namespace

JobTrace read_job_trace(const std::filesystem::path& path, const Device& host) {
  const std::vector<std::string> sacct_names{"JobID",   "JobIDRaw",   "AllocTRES", "ReqTRES",
                                             "Elapsed", "ElapsedRaw", "NNodes",    "State"};
  io::ReadSheetOptions options{.expected_names = table_names()};
  options.expected_names.insert(options.expected_names.end(), sacct_names.begin(),
                                sacct_names.end());
  const io::Sheet sheet(path, host, options);

  const auto has = [&](const std::string& name) { return sheet.find(name).has_value(); };
  const bool is_sacct = !has("duration") && !has("gpus") && std::ranges::any_of(sacct_names, has);
  JobTrace trace = is_sacct ? detail::read_sacct(sheet) : read_table(sheet);
  if (trace.jobs.empty()) throw InputError(sheet.name(), "the trace has a header, but no jobs");
  trace.warnings.insert(trace.warnings.begin(), sheet.warnings().begin(), sheet.warnings().end());
  return trace;
}

}  // namespace yoke::remote
