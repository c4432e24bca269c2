#include "summary.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "../common/terminal.hpp"

namespace yoke::cli {

Facts facts_of(const geo::SomeParameters& parameters) {
  Facts facts;
  const auto add = [&](const char* name, std::optional<double> value) {
    if (value) facts.emplace_back(name, *value);
  };
  add("variance", parameters.variance);
  add("range", parameters.range);
  add("smoothness", parameters.smoothness);
  add("nugget", parameters.nugget);
  return facts;
}

Facts facts_of(const geo::Parameters& parameters) {
  const auto& [variance, range, smoothness, nugget] = parameters;
  return facts_of(geo::SomeParameters{variance, range, smoothness, nugget});
}

std::string page_title(const geo::Observations& data) {
  return data.value.name + " in " + std::filesystem::path(data.file).filename().string();
}

void report_effort(const geo::Effort& effort, Report& report) {
  report.record("tile", std::uint64_t{effort.tile});
  report.record("cpu_tasks", effort.cpu_tasks);
  report.record("gpu_tasks", effort.gpu_tasks);
  report.record("products", effort.products);
  report.record("reduced_products", effort.reduced_products);
  report.record("precision_raised", effort.precision_raised);
  report.record("spilled", effort.spilled);
  if (effort.precision_raised > 0) {
    warn(
        fmt::format("the factorisation failed {} in mixed precision, and was done again with more; "
                    "--precision double may be quicker here",
                    counted(effort.precision_raised, "time")));
  }
  if (effort.spilled) {
    note("the matrix did not fit in GPU memory, so a part of it was kept on the host");
  }
}

}  // namespace yoke::cli
