#include "survey_cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include "reference.hpp"

namespace yoke::geo::reference {
namespace {

using Rows = std::vector<std::vector<double>>;
constexpr double degree = std::numbers::pi / 180;

double length(const Separation& h) { return std::hypot(h.x, h.y, h.z); }
double sphere(double x) { return x < 1 ? 1 - 1.5 * x + 0.5 * x * x * x : 0; }
double ellipse(const Separation& h, double azimuth, double ratio) {
  const double sine = std::sin(azimuth * degree);
  const double cosine = std::cos(azimuth * degree);
  return std::hypot(h.x * sine + h.y * cosine, (h.x * cosine - h.y * sine) / ratio);
}

Parameters with(double range, double smoothness, NamedValues others = {}) {
  return {2, range, smoothness, 0.2, std::move(others)};
}

std::vector<SurveyCase> one_variable_cases() {
  using H = const Separation&;
  const Form geometric{.anisotropy = Anisotropy::geometric};
  return {
      {"exponential",
       {.covariance = "exponential", .reml = true},
       with(0.2, 0.5),
       [](H h) { return 2 * std::exp(-length(h) / 0.2); }},
      {"spherical",
       {.covariance = "spherical"},
       with(0.5, 0.5),
       [](H h) { return 2 * sphere(length(h) / 0.5); },
       3},
      {"wendland",
       {.covariance = "wendland"},
       with(0.5, 0.5),
       [](H h) {
         return 2 * std::pow(std::max(1 - length(h) / 0.5, 0.0), 4) * (1 + 8 * length(h));
       }},
      {"powered",
       {.covariance = "powered-exponential"},
       with(0.2, 0.5, {{"power", 1.4}}),
       [](H h) { return 2 * std::exp(-std::pow(length(h) / 0.2, 1.4)); },
       1},
      {"cauchy",
       {.covariance = "cauchy"},
       with(0.1, 0.5, {{"power", 1.5}, {"decay", 0.9}}),
       [](H h) { return 2 * std::pow(1 + std::pow(length(h) / 0.1, 1.5), -0.6); }},
      {"nested",
       {.covariance = "spherical+gaussian"},
       with(0.7, 0.5, {{"variance_2", 1}, {"range_2", 0.1}}),
       [](H h) { return 2 * sphere(length(h) / 0.7) + std::exp(-std::pow(length(h) / 0.1, 2)); }},
      {"geometric", geometric, with(0.3, 0.8, {{"azimuth", 120}, {"ratio", 0.3}}),
       [](H h) { return 2 * matern(ellipse(h, 120, 0.3) / 0.3, 0.8); }},
      {"layered", geometric,
       with(0.6, 0.5, {{"azimuth", 20}, {"ratio", 0.5}, {"vertical_ratio", 0.4}}),
       [](H h) { return 2 * std::exp(-std::hypot(ellipse(h, 20, 0.5), h.z / 0.4) / 0.6); }, 3},
      {"axes",
       {.anisotropy = Anisotropy::axes},
       with(0.1, 1.5, {{"range_2", 0.3}, {"range_3", 0.5}}),
       [](H h) { return 2 * matern(std::hypot(h.x / 0.1, h.y / 0.3, h.z / 0.5), 1.5); },
       3},
      {"sphere_time",
       {Distance::great_circle},
       with(4000, 0.6, {{"time_range", 3}}),
       [](H h) { return 2 * matern(std::hypot(length(h) / 4000, h.t / 3), 0.6); },
       2,
       true},
      {"gneiting",
       {.covariance = "gneiting"},
       with(0.3, 0.7, {{"time_range", 2}, {"time_power", 1.2}, {"interaction", 0.6}}),
       [](H h) {
         const double g = 1 + std::pow(std::abs(h.t) / 2, 1.2);
         return 2 / g * matern(length(h) / 0.3 / std::pow(g, 0.3), 0.7);
       },
       2,
       true},
      {"errors",
       {},
       with(0.2, 0.5),
       [](H h) { return 2 * std::exp(-length(h) / 0.2); },
       2,
       false,
       {{0.2}},
       true},
      {"box_cox",
       {.transform = Transform::box_cox},
       {0.3, 0.2, 0.5, 0.05, {{"box_cox_lambda", 0.3}}},
       [](H h) { return 0.3 * std::exp(-length(h) / 0.2); },
       2,
       false,
       {{0.05}}}};
}

std::vector<SurveyCase> all_cases() {
  std::vector<SurveyCase> cases = one_variable_cases();
  const NamedValues second{
      {"variance_2", 50}, {"correlation", 0.7}, {"nugget_2", 5}, {"nugget_correlation", -0.4}};
  const Rows nuggets{{0.2, -0.4}, {-0.4, 5}};
  cases.push_back({"coregionalisation",
                   {.covariance = "exponential"},
                   with(0.2, 0.5, second),
                   [](const Separation& h) {
                     const Rows sills{{2, 7}, {7, 50}};
                     return sills[h.first_variable][h.second_variable] * std::exp(-length(h) / 0.2);
                   },
                   2,
                   false,
                   nuggets});
  cases.push_back({"parsimonious",
                   {.covariance = "parsimonious-matern"},
                   with(0.1, 0.5, second),
                   [](const Separation& h) {
                     // In the plane, the largest correlation is the smoothnesses' geometric mean
                     // over their arithmetic mean.
                     const double cross = 7 * std::sqrt(0.5 * 1.5);
                     const Rows sills{{2, cross}, {cross, 50}};
                     const double smoothness =
                         0.5 + 0.5 * static_cast<double>(h.first_variable + h.second_variable);
                     return sills[h.first_variable][h.second_variable] *
                            matern(length(h) / 0.1, smoothness);
                   },
                   2,
                   false,
                   nuggets});
  cases.back().parameters.set("smoothness_2", 1.5);
  return cases;
}

struct Value {
  std::array<double, 4> at;
  std::size_t row;
  std::size_t variable;
  double error_variance = 0;
};

Value value_at(const Places& places, std::size_t row, Distance distance, std::size_t variable) {
  Value value{{0, 0, 0, places.has_time() ? places.time.values[row] : 0}, row, variable};
  for (std::size_t i = 0; i < places.coordinates.size(); ++i)
    value.at[i] = places.coordinates[i].values[row];
  if (distance == Distance::euclidean) return value;
  const double east = value.at[0] * degree;
  const double north = value.at[1] * degree;
  value.at = {6371 * std::cos(north) * std::cos(east), 6371 * std::cos(north) * std::sin(east),
              6371 * std::sin(north), value.at[3]};
  return value;
}

std::vector<Value> values_in(const Observations& data, Distance distance) {
  std::vector<Value> values;
  for (std::size_t row = 0; row < data.size(); ++row) {
    for (std::size_t i = 0; i < data.variables(); ++i) {
      if (std::isnan(data.variable(i).values[row])) continue;
      values.push_back(value_at(data.places, row, distance, i));
      if (!data.error_variances.empty())
        values.back().error_variance = data.error_variances[i].values[row];
    }
  }
  return values;
}

double between(const SurveyCase& model, const Value& a, const Value& b) {
  return model.field({a.at[0] - b.at[0], a.at[1] - b.at[1], a.at[2] - b.at[2], a.at[3] - b.at[3],
                      a.variable, b.variable}) +
         (a.row == b.row ? model.nuggets[a.variable][b.variable] : 0) +
         (&a == &b ? a.error_variance : 0);
}

double inner(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(),
                            a.begin() + static_cast<std::ptrdiff_t>(std::min(a.size(), b.size())),
                            b.begin(), 0.0);
}

std::vector<double> forward_solved(const Rows& lower, const std::vector<double>& right) {
  std::vector<double> solved;
  for (const std::vector<double>& row : lower)
    solved.push_back((right[solved.size()] - inner(solved, row)) / row.back());
  return solved;
}

/// Cholesky's factor of the matrix with these entries, by rows.
Rows factor_of(std::size_t size, const std::function<double(std::size_t, std::size_t)>& entry) {
  Rows lower;
  for (std::size_t i = 0; i < size; ++i) {
    std::vector<double> row(i);
    for (std::size_t j = 0; j < i; ++j) row[j] = entry(i, j);
    row = forward_solved(lower, row);
    row.push_back(std::sqrt(entry(i, i) - inner(row, row)));
    lower.push_back(row);
  }
  return lower;
}

double log_determinant(const Rows& lower) {
  double sum = 0;
  for (const std::vector<double>& row : lower) sum += 2 * std::log(row.back());
  return sum;
}

}  // namespace

const std::vector<SurveyCase>& survey_cases() {
  static const std::vector<SurveyCase> cases = all_cases();
  return cases;
}

const SurveyCase& survey_case(const std::string& name) {
  return *std::ranges::find(survey_cases(), name, &SurveyCase::name);
}

Places SurveyCase::places(std::size_t count, std::uint64_t seed) const {
  Places some = some_places(count, coordinates, 0, form.distance, seed);
  if (!has_time) return some;
  // Stations that are each visited on four days.
  some.time.name = "day";
  for (std::size_t row = 0; row < count; ++row) {
    for (Column& axis : some.coordinates) axis.values[row] = axis.values[row / 4 * 4];
    some.time.values.push_back(static_cast<double>(row % 4 * 2 + row / 4 % 2));
  }
  return some;
}

Observations SurveyCase::data(std::size_t rows, std::uint64_t seed) const {
  Observations drawn{places(rows, seed), {"first", std::vector<double>(rows)}};
  if (nuggets.size() > 1) drawn.secondary.push_back({"second", std::vector<double>(rows)});
  if (has_errors) drawn.error_variances.push_back({"error", std::vector<double>(rows)});
  for (std::size_t row = 0; row < rows; ++row) {
    if (nuggets.size() > 1 && row % 5 < 2) drawn.variable(row % 5).values[row] = NAN;
    if (has_errors) drawn.error_variances[0].values[row] = static_cast<double>(row % 3) / 2;
  }
  const std::vector<Value> values = values_in(drawn, form.distance);
  const Rows lower = factor_of(values.size(), [&](std::size_t i, std::size_t j) {
    return between(*this, values[i], values[j]);
  });
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;
  std::vector<double> noise;
  for (const Value& value : values) {
    noise.push_back(normal(engine));
    const double gaussian = 3 + inner(noise, lower[noise.size() - 1]);
    const std::optional<double> power = parameters.find("box_cox_lambda");
    drawn.variable(value.variable).values[value.row] =
        power ? std::pow(1 + *power * gaussian, 1 / *power) : gaussian;
  }
  return drawn;
}

DenseAnswer solve_densely(const SurveyCase& model, const Observations& data, const Places& places) {
  const std::vector<Value> values = values_in(data, model.form.distance);
  const Rows lower = factor_of(values.size(), [&](std::size_t i, std::size_t j) {
    return between(model, values[i], values[j]);
  });
  const auto whitened = [&](const std::function<double(const Value&)>& entry) {
    std::vector<double> column(values.size());
    std::ranges::transform(values, column.begin(), entry);
    return forward_solved(lower, column);
  };
  double jacobian = 0;
  const std::vector<double> y = whitened([&](const Value& value) {
    const double raw = data.variable(value.variable).values[value.row];
    const std::optional<double> power = model.parameters.find("box_cox_lambda");
    if (power) jacobian += (*power - 1) * std::log(raw);
    return power ? (std::pow(raw, *power) - 1) / *power : raw;
  });
  Rows x;
  while (x.size() < data.variables())
    x.push_back(whitened([&](const Value& value) { return value.variable == x.size() ? 1 : 0; }));
  const Rows information =
      factor_of(x.size(), [&](std::size_t i, std::size_t j) { return inner(x[i], x[j]); });
  const auto on_trend = [&](const std::vector<double>& column, double first) {
    std::vector<double> products;
    for (const std::vector<double>& term : x)
      products.push_back(inner(term, column) - (products.empty() ? first : 0));
    return forward_solved(information, products);
  };
  const std::vector<double> fitted = on_trend(y, 0);
  const auto degrees = static_cast<double>(values.size() - (model.form.reml ? x.size() : 0));
  DenseAnswer answer{jacobian - (degrees * std::log(2 * std::numbers::pi) + log_determinant(lower) +
                                 inner(y, y) - inner(fitted, fitted) +
                                 (model.form.reml ? log_determinant(information) : 0)) /
                                    2};

  std::vector<Value> targets;
  Rows near;
  for (std::size_t row = 0; row < places.size(); ++row) {
    Value& target = targets.emplace_back(value_at(places, row, model.form.distance, 0));
    // It is the missing value of a row that is at its place, or else of a new row.
    const auto partner = std::ranges::find(values, target.at, &Value::at);
    target.row =
        partner != values.end() && partner->variable != 0 ? partner->row : data.size() + row;
    near.push_back(whitened([&](const Value& value) { return between(model, target, value); }));
    answer.mean.push_back(inner(near.back(), y) - inner(on_trend(near.back(), 1), fitted));
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    std::vector<double>& row = answer.covariance.emplace_back();
    for (std::size_t j = 0; j < targets.size(); ++j) {
      row.push_back(between(model, targets[i], targets[j]) - inner(near[i], near[j]) +
                    inner(on_trend(near[i], 1), on_trend(near[j], 1)));
    }
  }
  return answer;
}

}  // namespace yoke::geo::reference
