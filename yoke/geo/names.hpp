#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include <yoke/geo/cluster.hpp>
#include <yoke/geo/model.hpp>
#include <yoke/geo/plan.hpp>

/// How files, messages and the command line spell each choice, in the order of its enumerators.
namespace yoke::geo {

inline constexpr std::array<std::string_view, 2> distance_names{"euclidean", "great-circle"};
inline constexpr std::array<std::string_view, 4> trend_names{"none", "constant", "linear",
                                                             "cartesian"};
inline constexpr std::array<std::string_view, 3> anisotropy_names{"none", "geometric", "axes"};
inline constexpr std::array<std::string_view, 3> transform_names{"none", "log", "box-cox"};
inline constexpr std::array<std::string_view, 3> method_names{"auto", "exact", "vecchia"};
inline constexpr std::array<std::string_view, 3> distribution_names{"block-cyclic", "1d1d",
                                                                    "planned"};
inline constexpr std::array<std::string_view, all_kernels.size()> kernel_names{
    "generate", "potrf", "trsm", "syrk", "gemm"};

constexpr std::string_view name_of(Distance distance) {
  return distance_names.at(static_cast<std::size_t>(distance));
}

constexpr std::string_view name_of(Trend trend) {
  return trend_names.at(static_cast<std::size_t>(trend));
}

constexpr std::string_view name_of(Anisotropy anisotropy) {
  return anisotropy_names.at(static_cast<std::size_t>(anisotropy));
}

constexpr std::string_view name_of(Transform transform) {
  return transform_names.at(static_cast<std::size_t>(transform));
}

constexpr std::string_view name_of(Method method) {
  return method_names.at(static_cast<std::size_t>(method));
}

constexpr std::string_view name_of(Distribution distribution) {
  return distribution_names.at(static_cast<std::size_t>(distribution));
}

constexpr std::string_view name_of(Kernel kernel) {
  return kernel_names.at(static_cast<std::size_t>(kernel));
}

}  // namespace yoke::geo
