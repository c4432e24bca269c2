#include "summary.hpp"

#include <filesystem>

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

}  // namespace yoke::cli
