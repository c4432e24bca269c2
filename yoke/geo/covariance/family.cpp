#include <yoke/geo/covariance/family.hpp>

namespace yoke::geo::detail {

CovarianceFamily::Sampler CovarianceFamily::sampler(ShapeValues shape,
                                                    double /*least_square*/) const {
  return [this, shape](double square, std::size_t count) {
    std::vector<double> values(count);
    for (double& value : values) {
      value = correlation(std::sqrt(square), shape);
      square *= 2;
    }
    return values;
  };
}

std::vector<double> CovarianceFamily::shape_of(const Parameters& parameters) const {
  std::vector<double> shape;
  shape.reserve(info_.shape.size());
  for (const ShapeParameter& parameter : info_.shape) {
    shape.push_back(parameters.find(parameter.info.name).value_or(parameter.info.default_value));
  }
  return shape;
}

Parameters CovarianceFamily::with_shape(Parameters parameters, ShapeValues shape) const {
  for (std::size_t i = 0; i < shape.size(); ++i) parameters.set(info_.shape[i].info.name, shape[i]);
  return parameters;
}

std::string CovarianceFamily::each_shape_name(std::string_view prefix) const {
  std::string text;
  for (const ShapeParameter& parameter : info_.shape) {
    if (parameter.smooths) text.append(prefix).append(parameter.info.name);
  }
  return text;
}

}  // namespace yoke::geo::detail
