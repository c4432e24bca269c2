// The model. Every field can be set, which is how the package pickles one.

#include <cstdint>
#include <optional>
#include <tuple>

#include <yoke/geo/model_file.hpp>
#include <yoke/geo/names.hpp>
#include <yoke/geo/parameterisation.hpp>

#include "geo.hpp"

namespace yoke::python {
namespace {

using geo::Model;
using Term = std::tuple<std::string, double, double>;
using CheckFields = std::tuple<std::uint64_t, double, std::optional<double>, std::uint64_t, double>;

template <class T>
void bind_form_field(nb::class_<Model>& model, const char* name, T geo::Form::* field) {
  model.def_prop_rw(
      name, [field](const Model& self) { return T(self.form.*field); },
      [field](Model& self, const T& value) { self.form.*field = value; });
}

/// As text, which a Yoke that lacks the choice can still unpickle, and then refuse by its version.
template <class Choice>
void bind_form_choice(nb::class_<Model>& model, const char* name, Choice geo::Form::* field,
                      std::span<const std::string_view> names) {
  model.def_prop_rw(
      name, [field](const Model& self) { return std::string(geo::name_of(self.form.*field)); },
      [=](Model& self, const std::string& text) {
        self.form.*field = spelled<Choice>(name, text, names);
      });
}

void bind_form(nb::class_<Model>& model) {
  model.def_prop_rw(
      "covariance", [](const Model& self) { return self.form.covariance.name(); },
      [](Model& self, const std::string& name) { self.form.covariance = geo::Covariance(name); });
  bind_form_field(model, "distance", &geo::Form::distance);
  bind_form_field(model, "trend", &geo::Form::trend);
  bind_form_field(model, "reml", &geo::Form::reml);
  bind_form_field(model, "mean", &geo::Form::mean);
  bind_form_choice(model, "anisotropy", &geo::Form::anisotropy, geo::anisotropy_names);
  bind_form_choice(model, "transform", &geo::Form::transform, geo::transform_names);
}

void bind_estimates(nb::class_<Model>& model) {
  model
      .def_prop_rw(
          "parameters", [](const Model& self) { return geo::named_parameters(self); },
          [](Model& self, const geo::NamedValues& values) {
            self.parameters = with_values<geo::Parameters>(values);
          })
      .def_prop_rw(
          "standard_errors", [](const Model& self) { return self.standard_errors.named(); },
          [](Model& self, const geo::NamedValues& values) {
            self.standard_errors = with_values<geo::SomeParameters>(values);
          })
      .def_prop_rw(
          "coefficients",
          [](const Model& self) {
            nb::list terms;
            for (const auto& [term, estimate, error] : self.coefficients) {
              terms.append(nb::make_tuple(decode(term), estimate, error));
            }
            return terms;
          },
          [](Model& self, const std::vector<Term>& terms) {
            self.coefficients.clear();
            for (const auto& [term, estimate, error] : terms) {
              self.coefficients.push_back({term, estimate, error});
            }
          })
      .def_prop_rw(
          "method", [](const Model& self) { return std::string(geo::name_of(self.method)); },
          [](Model& self, const std::string& text) {
            self.method = spelled<geo::Method>("method", text, geo::method_names);
          })
      .def_prop_rw(
          "check",
          [](const Model& self) -> std::optional<CheckFields> {
            if (!self.check) return std::nullopt;
            const auto& [neighbors, difference, shift, points, subset_difference] = *self.check;
            return CheckFields(neighbors, difference, shift, points, subset_difference);
          },
          [](Model& self, const std::optional<CheckFields>& fields) {
            self.check.reset();
            if (fields) self.check = std::make_from_tuple<geo::ApproximationCheck>(*fields);
          },
          nb::for_setter(nb::arg().none()));
}

}  // namespace

void bind_geo_model(nb::module_& module) {
  nb::enum_<geo::Distance>(module, "Distance")
      .value("euclidean", geo::Distance::euclidean)
      .value("great_circle", geo::Distance::great_circle);
  nb::enum_<geo::Trend>(module, "Trend")
      .value("constant", geo::Trend::constant)
      .value("linear", geo::Trend::linear)
      .value("none", geo::Trend::none)
      .value("cartesian", geo::Trend::cartesian);
  module.def(
      "name_in_list",
      [](const std::string& kind, std::size_t position) {
        return geo::name_in_list(kind, position);
      },
      "kind"_a, "position"_a);

  nb::class_<Model> model(module, "Model");
  bind_form(model);
  bind_estimates(model);
  model.def(nb::init<>())
      .def_rw("coordinates", &Model::coordinates)
      .def_rw("covariates", &Model::covariates)
      .def_rw("factors", &Model::factors)
      .def_rw("time", &Model::time)
      .def_rw("time_is_date", &Model::time_is_date)
      .def_rw("value", &Model::value)
      .def_rw("secondary", &Model::secondary)
      .def_rw("error_variances", &Model::error_variances)
      .def_rw("crs", &Model::crs)
      .def_rw("points", &Model::points)
      .def_rw("fingerprint", &Model::fingerprint)
      .def_rw("loglik", &Model::loglik)
      .def_rw("aic", &Model::aic, nb::for_setter(nb::arg().none()))
      .def_rw("bic", &Model::bic, nb::for_setter(nb::arg().none()))
      .def_rw("neighbors", &Model::neighbors)
      .def_rw("evaluations", &Model::evaluations)
      .def_rw("converged", &Model::converged)
      .def_rw("at_bound", &Model::at_bound)
      .def_rw("held", &Model::held)
      .def_static("read", geo::read_model, "path"_a)
      .def(
          "write",
          [](const Model& self, const std::filesystem::path& path) {
            io::OutputFile file(path);
            geo::write_model(file, self);
          },
          "path"_a);
}

}  // namespace yoke::python
