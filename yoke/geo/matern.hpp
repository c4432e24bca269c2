#pragma once

#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

namespace yoke::geo {

inline constexpr double min_smoothness = 0.01;
inline constexpr double max_smoothness = 1000;

/// The Matérn correlation 2^(1-S) / Γ(S) * x^S * K_S(x) for smoothness S, to an absolute 1e-14.
/// It takes some microseconds: for many values, call `covariances`.
double matern(double x, double smoothness);

/// Computes the field's covariance, without the nugget, between each of `rows` and each of
/// `columns`. The matrix is returned in row-major order.
///
/// ```cpp
/// const std::vector<double> matrix =
///     geo::covariances(places, places, model.parameters, model.form.distance, device,
///                      model.form.covariance, model.form.anisotropy);
/// ```
std::vector<double> covariances(const Places& rows, const Places& columns,
                                const Parameters& parameters, Distance distance,
                                const Device& device, const Covariance& covariance = {},
                                Anisotropy anisotropy = Anisotropy::none);

}  // namespace yoke::geo
