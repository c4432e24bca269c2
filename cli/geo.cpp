#include <string>

#include <fmt/format.h>

#include <yoke/geo/covariance.hpp>

#include "commands.hpp"
#include "geo/commands.hpp"

namespace yoke::cli {
namespace {

std::string covariances_in_words() {
  std::string text =
      "The covariance at distance d is the variance times a correlation of x = d/range, and an\n"
      "observation's own variance has the nugget added. --covariance chooses the correlation:\n";
  for (const geo::Covariance& covariance : geo::Covariance::all()) {
    text += fmt::format("  {:<20} {}\n", covariance.name(), covariance.formula());
  }
  return text + "A sum such as spherical+exponential is a nested model.\n";
}

constexpr const char* geo_examples = R"(
Examples:
  yoke geo fit soil.csv --coords x,y --value zinc -o model.json
  yoke geo validate soil.csv --model model.json
  yoke geo predict soil.csv --model model.json --grid 200x100 -o map.csv)";

}  // namespace

void add_geo_command(const Command& program) {
  const Command geo =
      program.subcommand("geo", "Fit a covariance model to spatial data, and krige with it",
                         covariances_in_words() + geo_examples);
  add_variogram_command(geo);
  add_fit_command(geo);
  add_predict_command(geo);
  add_validate_command(geo);
  add_simulate_command(geo);
  add_probe_command(geo);
  add_plan_command(geo);
}

}  // namespace yoke::cli
