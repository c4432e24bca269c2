#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::geo {

namespace detail {
class CovarianceFamily;
}

/// A family of covariance functions, which is chosen by its name, or the sum of up to three, as in
/// "spherical+exponential". The default is the Matérn family. `Parameterisation` lists the
/// parameters that it has in a model.
///
/// ```cpp
/// const geo::Model model = geo::fit(data, device, {.form = {.covariance = "spherical"}}).model;
/// for (const auto& [name, value] : geo::named_parameters(model)) {
///   std::cout << name << ' ' << value << '\n';
/// }
/// ```
class Covariance {
 public:
  Covariance() = default;
  /// Throws InputError, which lists the families, if none has this name.
  Covariance(std::string_view name);
  Covariance(const char* name) : Covariance(std::string_view(name)) {}

  /// Every family, with the default first.
  static std::vector<Covariance> all();

  [[nodiscard]] std::string name() const;
  /// As a sentence has it, such as "Matérn".
  [[nodiscard]] std::string title() const;
  /// The correlation as a function of x, the distance over the range, in plain text.
  [[nodiscard]] std::string formula() const;

  bool operator==(const Covariance&) const = default;

  /// One for each nested structure. Not part of the public interface.
  [[nodiscard]] std::vector<const detail::CovarianceFamily*> families() const;

 private:
  std::array<std::size_t, 3> indices_{};
  std::size_t count_ = 1;
};

}  // namespace yoke::geo
