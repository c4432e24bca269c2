#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

/// Models of every kind, each with its covariance written out from the manual, and dense kriging.
namespace yoke::geo::reference {

/// On the sphere, x, y and z are those of the chord.
struct Separation {
  double x;
  double y;
  double z;
  double t;
  std::size_t first_variable;
  std::size_t second_variable;
};

struct SurveyCase {
  std::string name;
  Form form;
  Parameters parameters;
  std::function<double(const Separation&)> field;
  int coordinates = 2;
  bool has_time = false;
  /// Between the variables of one row.
  std::vector<std::vector<double>> nuggets{{0.2}};
  bool has_errors = false;

  [[nodiscard]] Model model() const { return {parameters, form}; }
  [[nodiscard]] Places places(std::size_t count, std::uint64_t seed) const;
  /// Drawn from the model about a mean of 3. With several variables, some values are missing.
  [[nodiscard]] Observations data(std::size_t rows, std::uint64_t seed) const;
};

const std::vector<SurveyCase>& survey_cases();
const SurveyCase& survey_case(const std::string& name);

struct DenseAnswer {
  double loglik;
  std::vector<double> mean;
  std::vector<std::vector<double>> covariance;  ///< Of new observations of the first variable.
};

/// With an unknown constant mean for each variable, and before any transform is undone.
DenseAnswer solve_densely(const SurveyCase& model, const Observations& data,
                          const Places& places = {});

}  // namespace yoke::geo::reference
