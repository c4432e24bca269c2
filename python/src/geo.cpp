#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <yoke/geo/fit.hpp>
#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/model_file.hpp>
#include <yoke/geo/predict.hpp>
#include <yoke/geo/simulate.hpp>
#include <yoke/geo/table.hpp>

#include "array.hpp"
#include "bindings.hpp"

namespace yoke::python {
namespace {

using NamedColumn = std::pair<std::string, HostVector<double>>;
using Term = std::tuple<std::string, double, double>;

template <class Struct, class Tuple>
Struct from_tuple(const Tuple& fields) {
  return std::apply([](const auto&... field) { return Struct{field...}; }, fields);
}

/// Parameters or SomeParameters, with these values set.
template <class Struct>
Struct with_values(const geo::NamedValues& values) {
  Struct parameters;
  for (const auto& [name, value] : values) parameters.set(name, value);
  return parameters;
}

geo::Parameters completed(const geo::Covariance& covariance, const geo::NamedValues& values) {
  return geo::Parameterisation({.covariance = covariance})
      .complete(with_values<geo::SomeParameters>(values));
}

geo::Column column_of(const NamedColumn& named) {
  const auto& [name, values] = named;
  return {name, {values.data(), values.data() + values.size()}};
}

geo::Places places_of(const std::vector<NamedColumn>& coordinates,
                      const std::vector<NamedColumn>& covariates) {
  geo::Places places;
  for (const NamedColumn& named : coordinates) places.coordinates.push_back(column_of(named));
  for (const NamedColumn& named : covariates) places.covariates.push_back(column_of(named));
  return places;
}

Array array_of(ExecutionContext& context, std::vector<double> values) {
  const auto owner = std::make_shared<std::vector<double>>(std::move(values));
  return {std::make_shared<SharedMemory>(context, owner), owner->data(), owner->size(),
          nb::dtype<double>()};
}

/// Where and how a call does its work.
struct Setting {
  ExecutionContext* context;
  bool mixed;
  double accuracy;
  std::size_t memory;

  template <class Work>
  void run(nb::handle on_progress, const Work& work) const {
    const auto with_execution = [&](const ProgressCallback& progress) {
      geo::Execution execution;
      execution.precision = mixed ? geo::Precision::mixed : geo::Precision::full;
      execution.accuracy = accuracy;
      const auto more_gpus = context->group().devices().subspan(1);
      execution.more_gpus.assign(more_gpus.begin(), more_gpus.end());
      execution.progress = progress;
      work(execution, context->device());
    };
    context->run(on_progress, with_execution, memory);
  }
};

std::pair<geo::Model, std::vector<std::string>> fit(
    const Setting& setting, nb::handle on_progress, const geo::Observations& data,
    geo::Distance distance, geo::Trend trend, const std::string& covariance,
    const geo::NamedValues& fixed, bool standard_errors, std::uint64_t max_evaluations) {
  geo::FitOptions options;
  options.form = {distance, trend, geo::Covariance(covariance)};
  options.fixed = with_values<geo::SomeParameters>(fixed);
  options.standard_errors = standard_errors;
  options.max_evaluations = max_evaluations;
  geo::Fit result;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    // A search counts evaluations, but can be stopped within one.
    std::uint64_t evaluations = 0;
    const auto report = [&] { return execution.progress({"evaluations", evaluations, 0}); };
    options.execution = execution;
    if (geo::needs_search(options)) {
      options.execution.progress = [&](const Progress&) { return report(); };
      options.on_step = [&](const geo::FitStep&) {
        ++evaluations;
        return report();
      };
    }
    result = geo::fit(data, device, options);
  });
  return {std::move(result.model), std::move(result.warnings)};
}

double loglik(const Setting& setting, nb::handle on_progress, const geo::Observations& data,
              const geo::Model& model, const geo::NamedValues& values) {
  const geo::Parameters parameters = completed(model.form.covariance, values);
  double value = 0;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    geo::LikelihoodFunction likelihood(data, device, {model.form, execution});
    value = likelihood(parameters).loglik;
  });
  return value;
}

std::tuple<Array, Array, Array> predict(const Setting& setting, nb::handle on_progress,
                                        const geo::Observations& data, const geo::Model& model,
                                        const geo::Places& places,
                                        const geo::Screening& screening) {
  geo::Prediction result;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    result = geo::predict(data, model, places, device, {execution, screening});
  });
  ExecutionContext& context = *setting.context;
  return {array_of(context, std::move(result.mean)), array_of(context, std::move(result.variance)),
          array_of(context, std::move(result.field_variance))};
}

Array simulate(const Setting& setting, nb::handle on_progress, const geo::Places& places,
               const std::string& family, const geo::NamedValues& values,
               std::optional<geo::Distance> distance, std::uint64_t seed) {
  const geo::Covariance covariance(family);
  geo::Simulation result;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    const geo::SimulateOptions options{.parameters = completed(covariance, values),
                                       .distance = distance,
                                       .seed = seed,
                                       .execution = execution,
                                       .covariance = covariance};
    result = geo::simulate(places, device, options);
  });
  return array_of(*setting.context, std::move(result.values));
}

using ColumnList = std::vector<std::string>;

/// The coordinates, the covariates and the value.
using Roles = std::tuple<ColumnList, ColumnList, std::string>;
/// The columns' names, their numbers in the rows that were kept, and the warnings.
using ReadTable = std::tuple<Roles, std::vector<Array>, nb::list>;

ReadTable read_measurements(const Setting& setting, nb::handle on_progress,
                            const std::filesystem::path& path, const Roles& columns,
                            std::optional<geo::Distance> distance, const ColumnList& markers,
                            const geo::Screening& screening,
                            const std::tuple<io::Handling, io::Handling, std::optional<bool>, bool,
                                             std::optional<bool>>& layout) {
  std::optional<geo::Table> table;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    table = geo::read_table(path, device.host(),
                            {from_tuple<geo::ColumnRoles>(columns), distance, markers, screening,
                             from_tuple<io::MeasurementOptions>(layout), execution.progress});
  });
  geo::Observations& data = table->data;
  std::vector<Array> arrays;
  for (auto* some : {&data.places.coordinates, &data.places.covariates}) {
    for (geo::Column& column : *some) {
      arrays.push_back(array_of(*setting.context, std::move(column.values)));
    }
  }
  arrays.push_back(array_of(*setting.context, std::move(data.value.values)));
  nb::list warnings;
  for (const std::string& warning : table->warnings) warnings.append(decode(warning));
  Roles roles{geo::names_of(data.places.coordinates), geo::names_of(data.places.covariates),
              data.value.name};
  return {std::move(roles), std::move(arrays), std::move(warnings)};
}

void bind_screening(nb::module_& module) {
  using geo::Handling;
  const auto outcome = [](geo::Screened screened) {
    return std::pair(std::move(screened.kept), std::move(screened.warnings));
  };
  nb::class_<geo::Screening>(module, "Screening")
      .def(nb::init<std::vector<double>, Handling, Handling, Handling>(), "na"_a, "extremes"_a,
           "repeats"_a, "totals"_a)
      .def(
          "to_fit",
          [=](const geo::Screening& self, const geo::Observations& rows,
              std::optional<geo::Distance> distance, const std::vector<std::string>& labels) {
            return outcome(geo::screen(rows, distance, self, {io::labelled_totals(labels)}));
          },
          "rows"_a, "distance"_a.none(), "labels"_a)
      .def(
          "to_predict",
          [=](const geo::Screening& self, const geo::Observations& rows, const geo::Model& model,
              const std::vector<std::string>& labels) {
            return outcome(geo::screen(rows, model, self, {io::labelled_totals(labels)}));
          },
          "rows"_a, "model"_a, "labels"_a);
  module.def("coordinates_among", geo::coordinates_among, "names"_a, "count"_a.none(),
             "distance"_a.none());
}

void bind_model(nb::module_& module) {
  using geo::Model;
  // Every field can be set, which is how the package pickles a model.
  nb::class_<Model>(module, "Model")
      .def(nb::init<>())
      .def_prop_rw(
          "covariance", [](const Model& self) { return std::string(self.form.covariance.name()); },
          [](Model& self, const std::string& name) {
            self.form.covariance = geo::Covariance(name);
          })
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
          "distance", [](const Model& self) { return self.form.distance; },
          [](Model& self, geo::Distance distance) { self.form.distance = distance; })
      .def_prop_rw(
          "trend", [](const Model& self) { return self.form.trend; },
          [](Model& self, geo::Trend trend) { self.form.trend = trend; })
      .def_prop_rw(
          "coefficients",
          [](const Model& self) {
            std::vector<Term> terms;
            terms.reserve(self.coefficients.size());
            for (const auto& [term, estimate, error] : self.coefficients) {
              terms.emplace_back(term, estimate, error);
            }
            return terms;
          },
          [](Model& self, const std::vector<Term>& terms) {
            self.coefficients.clear();
            for (const Term& term : terms) {
              self.coefficients.push_back(from_tuple<geo::Coefficient>(term));
            }
          })
      .def_rw("coordinates", &Model::coordinates)
      .def_rw("covariates", &Model::covariates)
      .def_rw("value", &Model::value)
      .def_rw("points", &Model::points)
      .def_rw("fingerprint", &Model::fingerprint)
      .def_rw("loglik", &Model::loglik)
      .def_rw("evaluations", &Model::evaluations)
      .def_rw("converged", &Model::converged)
      .def_rw("at_bound", &Model::at_bound)
      .def_static("read", geo::read_model, "path"_a)
      .def(
          "write",
          [](const Model& self, const std::filesystem::path& path) {
            io::OutputFile file(path);
            geo::write_model(file, self);
          },
          "path"_a);
}

}  // namespace

void bind_geo(nb::module_& module) {
  nb::enum_<geo::Distance>(module, "Distance")
      .value("euclidean", geo::Distance::euclidean)
      .value("great_circle", geo::Distance::great_circle);
  nb::enum_<geo::Trend>(module, "Trend")
      .value("constant", geo::Trend::constant)
      .value("linear", geo::Trend::linear)
      .value("none", geo::Trend::none)
      .value("cartesian", geo::Trend::cartesian);
  bind_model(module);
  nb::class_<geo::Places>(module, "Places")
      .def_static("of", places_of, "coordinates"_a, "covariates"_a);
  nb::class_<geo::Observations>(module, "Observations")
      .def_static(
          "of",
          [](const geo::Places& places, const NamedColumn& value, bool is_screened) {
            return geo::Observations{
                .places = places, .value = column_of(value), .is_screened = is_screened};
          },
          "places"_a, "value"_a, "is_screened"_a);
  bind_screening(module);
  nb::class_<Setting>(module, "Setting")
      .def(nb::init<ExecutionContext*, bool, double, std::size_t>(), "context"_a, "mixed"_a,
           "accuracy"_a, "memory"_a)
      .def("fit", fit, "on_progress"_a, "data"_a, "distance"_a, "trend"_a, "covariance"_a,
           "fixed"_a, "standard_errors"_a, "max_evaluations"_a)
      .def("loglik", loglik, "on_progress"_a, "data"_a, "model"_a, "parameters"_a)
      .def("predict", predict, "on_progress"_a, "data"_a, "model"_a, "places"_a, "screening"_a)
      .def("read_table", read_measurements, "on_progress"_a, "path"_a, "columns"_a,
           "distance"_a.none(), "markers"_a, "screening"_a, "layout"_a)
      .def("simulate", simulate, "on_progress"_a, "places"_a, "covariance"_a, "parameters"_a,
           "distance"_a.none(), "seed"_a);
}

}  // namespace yoke::python
