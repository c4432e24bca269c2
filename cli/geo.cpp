#include "commands.hpp"
#include "geo/commands.hpp"

namespace yoke::cli {
namespace {

constexpr const char* geo_footer =
    R"(The covariance at distance d is
  variance * 2^(1-S) / Gamma(S) * (d/range)^S * K_S(d/range)
for the smoothness S, and an observation's own variance has the nugget added.

Examples:
  yoke geo fit soil.csv --coords x,y --value zinc -o model.json
  yoke geo predict soil.csv --model model.json --grid 200x100 -o map.csv)";

}  // namespace

void add_geo_command(const Command& program) {
  const Command geo = program.subcommand(
      "geo", "Fit a Matern model to spatial data, and krige with it", geo_footer);
  add_fit_command(geo);
  add_predict_command(geo);
  add_simulate_command(geo);
  add_probe_command(geo);
  add_plan_command(geo);
}

}  // namespace yoke::cli
