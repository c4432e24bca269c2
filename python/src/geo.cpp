// The calls that fit, predict, validate and simulate.

#include "geo.hpp"

#include <cstdint>
#include <optional>
#include <tuple>

#include <yoke/geo/fit.hpp>
#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/names.hpp>
#include <yoke/geo/predict.hpp>
#include <yoke/geo/simulate.hpp>
#include <yoke/geo/validate.hpp>

#include "array.hpp"

namespace yoke::python {
namespace {

/// Only the form of `blank` counts.
std::pair<geo::Model, nb::list> fit(const Setting& setting, nb::handle on_progress,
                                    const geo::Observations& data, const geo::Model& blank,
                                    const geo::NamedValues& fixed, bool has_one_unit,
                                    bool standard_errors, std::uint64_t max_evaluations) {
  geo::FitOptions options{.form = blank.form,
                          .fixed = with_values<geo::SomeParameters>(fixed),
                          .standard_errors = standard_errors,
                          .max_evaluations = max_evaluations,
                          .has_one_unit = has_one_unit};
  geo::Fit result;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    // A search counts evaluations, but can be stopped within one.
    std::uint64_t evaluations = 0;
    const auto report = [&] { return execution.progress({"evaluations", evaluations, 0}); };
    options.execution = execution;
    if (geo::needs_search(options, geo::domain_of(data))) {
      options.execution.progress = [&](const Progress&) { return report(); };
      options.on_step = [&](const geo::FitStep&) {
        ++evaluations;
        return report();
      };
    }
    result = geo::fit(data, device, options);
  });
  return {std::move(result.model), decoded(result.warnings)};
}

/// The log-likelihood, and if they are wanted, its gradient and its information.
std::tuple<double, std::vector<double>, std::vector<std::vector<double>>> loglik(
    const Setting& setting, nb::handle on_progress, const geo::Observations& data,
    const geo::Model& model, const geo::NamedValues& values, bool with_derivatives) {
  const geo::Parameters parameters = geo::Parameterisation(model.form, geo::domain_of(data))
                                         .complete(with_values<geo::SomeParameters>(values));
  geo::LikelihoodDerivatives result;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    geo::LikelihoodFunction likelihood(data, device, {model.form, execution});
    if (with_derivatives) {
      result = likelihood.derivatives(parameters);
    } else {
      result.likelihood = likelihood(parameters);
    }
  });
  return {result.likelihood.loglik, std::move(result.gradient), std::move(result.information)};
}

geo::Prediction predict(const Setting& setting, nb::handle on_progress,
                        const geo::Observations& data, const geo::Model& model,
                        const geo::Places& places, const geo::Screening& screening,
                        std::size_t variable, const std::vector<double>& block,
                        std::size_t block_points) {
  geo::Prediction result;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    result = geo::predict(data, model, places, device,
                          {execution, screening, variable, block, block_points});
  });
  return result;
}

NumPyVector prediction_covariance(const Setting& setting, nb::handle on_progress,
                                  const geo::Observations& data, const geo::Model& model,
                                  const geo::Places& places, const geo::Screening& screening,
                                  std::size_t variable, const std::vector<double>& block,
                                  bool with_nugget) {
  std::vector<double> result;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    result = geo::prediction_covariance(data, model, places, with_nugget, device,
                                        {execution, screening, variable, block});
  });
  return numpy_of(std::move(result));
}

std::pair<std::vector<NumPyVector>, nb::list> conditional_draws(
    const Setting& setting, nb::handle on_progress, const geo::Observations& data,
    const geo::Model& model, const geo::Places& places, const geo::Screening& screening,
    std::size_t variable, std::size_t draws, std::uint64_t seed, bool with_nugget) {
  geo::ConditionalDraws result;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    result = geo::conditional_draws(data, model, places, device,
                                    {draws, seed, with_nugget, variable, execution, screening});
  });
  std::vector<NumPyVector> arrays;
  arrays.reserve(draws);
  for (std::vector<double>& draw : result.draws) arrays.push_back(numpy_of(std::move(draw)));
  return {std::move(arrays), decoded(result.warnings)};
}

/// The prediction, and each row's fold.
std::pair<geo::Prediction, NumPyVector> cross_validate(
    const Setting& setting, nb::handle on_progress, const geo::Observations& data,
    const geo::Model& model, std::size_t variable, std::size_t folds, bool spatial_blocks,
    bool whole_rows, std::uint64_t seed) {
  geo::Validation result;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    result = geo::validate(data, model, device,
                           {folds, spatial_blocks, seed, variable, execution, whole_rows});
  });
  return {std::move(result.prediction), numpy_of({result.folds.begin(), result.folds.end()})};
}

/// Only the form of `blank` counts, and of that not its distance.
NumPyVector simulate(const Setting& setting, nb::handle on_progress, const geo::Places& places,
                     const geo::Model& blank, const geo::NamedValues& values,
                     std::optional<geo::Distance> distance, std::uint64_t seed) {
  const auto given = with_values<geo::SomeParameters>(values);
  geo::Form form = blank.form;
  form.anisotropy = geo::anisotropy_for(form.anisotropy, given);
  geo::SimulateOptions options{
      .parameters = geo::Parameterisation(form, geo::domain_of(places)).complete(given),
      .distance = distance,
      .seed = seed,
      .covariance = form.covariance,
      .anisotropy = form.anisotropy};
  geo::Simulation result;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    options.execution = execution;
    result = geo::simulate(places, device, options);
  });
  return numpy_of(std::move(result.values));
}

void bind_prediction(nb::module_& module) {
  using geo::Prediction;
  nb::class_<Prediction> prediction(module, "Prediction");
  for (const auto& [name, field] :
       {std::pair("mean", &Prediction::mean), std::pair("variance", &Prediction::variance),
        std::pair("field_variance", &Prediction::field_variance),
        std::pair("lower", &Prediction::lower), std::pair("upper", &Prediction::upper)}) {
    prediction.def_prop_ro(name, [member = field](Prediction& self) {
      return NumPyVector((self.*member).data(), {(self.*member).size()});
    });
  }
  prediction.def_prop_ro("warnings", [](const Prediction& self) { return decoded(self.warnings); })
      .def(
          "score",
          [](const Prediction& self, const HostVector<double>& values) {
            const geo::Scores scores = geo::score(self, {values.data(), values.size()});
            return std::pair(std::tuple(scores.count, scores.mae, scores.rmse, scores.crps,
                                        scores.coverage, scores.msdr),
                             scores.warning);
          },
          "values"_a);
}

}  // namespace

void bind_geo(nb::module_& module) {
  bind_geo_model(module);
  bind_prediction(module);
  nb::class_<Setting> setting(module, "Setting");
  bind_geo_maps(module, setting);
  bind_geo_data(module, setting);
  setting
      .def(
          "__init__",
          [](Setting* self, ExecutionContext* context, bool mixed, double accuracy,
             std::size_t memory, const std::string& method, std::size_t neighbors,
             nb::object on_note) {
            const auto chosen = spelled<geo::Method>("method", method, geo::method_names);
            new (self)
                Setting{context, mixed, accuracy, memory, chosen, neighbors, std::move(on_note)};
          },
          "context"_a, "mixed"_a, "accuracy"_a, "memory"_a, "method"_a, "neighbors"_a, "on_note"_a)
      .def("fit", fit, "on_progress"_a, "data"_a, "blank"_a, "fixed"_a, "has_one_unit"_a,
           "standard_errors"_a, "max_evaluations"_a)
      .def("loglik", loglik, "on_progress"_a, "data"_a, "model"_a, "parameters"_a,
           "with_derivatives"_a)
      .def("predict", predict, "on_progress"_a, "data"_a, "model"_a, "places"_a, "screening"_a,
           "variable"_a, "block"_a, "block_points"_a)
      .def("covariance", prediction_covariance, "on_progress"_a, "data"_a, "model"_a, "places"_a,
           "screening"_a, "variable"_a, "block"_a, "with_nugget"_a)
      .def("draw", conditional_draws, "on_progress"_a, "data"_a, "model"_a, "places"_a,
           "screening"_a, "variable"_a, "draws"_a, "seed"_a, "with_nugget"_a)
      .def("validate", cross_validate, "on_progress"_a, "data"_a, "model"_a, "variable"_a,
           "folds"_a, "spatial_blocks"_a, "whole_rows"_a, "seed"_a)
      .def("simulate", simulate, "on_progress"_a, "places"_a, "blank"_a, "parameters"_a,
           "distance"_a.none(), "seed"_a);
}

}  // namespace yoke::python
