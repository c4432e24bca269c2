#include <set>
#include <span>

#include <fmt/format.h>

#include <yoke/geo/execution.hpp>
#include <yoke/geo/files/json.hpp>
#include <yoke/geo/model_file.hpp>
#include <yoke/geo/names.hpp>

namespace yoke::geo {
namespace {

using detail::Json;
using detail::JsonValue;

constexpr detail::FileKind model_file{.noun = "model", .format = "yoke-geo-model", .version = 3};

Json names_json(const std::vector<std::string>& names) {
  Json list = Json::array();
  for (const std::string& name : names) list.push_back(detail::text_json(name));
  return list;
}

template <class T>
Json json_or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json json_of(const ApproximationCheck& check) {
  return {{"neighbors", check.neighbors},
          {"loglik_difference", check.loglik_difference},
          {"largest_shift", json_or_null(check.largest_shift)},
          {"subset_points", check.subset_points},
          {"subset_difference", check.subset_difference}};
}

Json json_of(const Model& model) {
  Json json = detail::start_document(model_file);
  detail::put_form(json, model.form);
  detail::put_parameters(json, Parameterisation(model.form, domain_of(model)), model.parameters);
  json["coordinates"] = names_json(model.coordinates);
  json["time"] = model.time.empty() ? Json() : detail::text_json(model.time);
  json["time_is_date"] = model.time_is_date;
  json["crs"] = model.crs.empty() ? Json() : detail::text_json(model.crs);
  json["covariates"] = names_json(model.covariates);
  json["factors"] = names_json(model.factors);
  json["value"] = detail::text_json(model.value);
  json["secondary"] = names_json(model.secondary);
  json["error_variances"] = names_json(model.error_variances);
  json["method"] = name_of(model.method);
  json["neighbors"] = model.neighbors;
  json["points"] = model.points;
  json["fingerprint"] = detail::hexadecimal(model.fingerprint);
  json["loglik"] = model.loglik;
  json["aic"] = json_or_null(model.aic);
  json["bic"] = json_or_null(model.bic);
  json["coefficients"] = detail::coefficients_json(model.coefficients);
  Json& errors = json["standard_errors"] = Json::object();
  for (const auto& [name, error] : model.standard_errors.named()) errors[name] = error;
  json["evaluations"] = model.evaluations;
  json["converged"] = model.converged;
  json["at_bound"] = model.at_bound;
  json["held"] = model.held;
  json["check"] = model.check ? json_of(*model.check) : Json();
  return json;
}

void read_columns(const JsonValue& root, Model& model) {
  const JsonValue coordinates = root["coordinates"];
  model.coordinates = coordinates.texts();
  const std::size_t count = model.coordinates.size();
  if (model.form.distance == Distance::great_circle && count != 2) {
    coordinates.refuse("two names, longitude then latitude, for great-circle distance");
  }
  if (count < 1 || count > 3) coordinates.refuse("one to three names");
  if (std::set(model.coordinates.begin(), model.coordinates.end()).size() < count) {
    root.refuse_file("names the same column twice in \"coordinates\"");
  }
  if (const auto entry = root.find("time")) model.time = entry->text();
  if (const auto entry = root.find("time_is_date")) model.time_is_date = entry->boolean();
  if (const auto entry = root.find("crs")) model.crs = entry->text();
  if (const auto entry = root.find("covariates")) model.covariates = entry->texts();
  if (const auto entry = root.find("factors")) {
    for (const JsonValue& item : entry->items()) {
      model.factors.push_back(item.text());
      if (std::ranges::count(model.covariates, item.text()) == 0)
        item.refuse("one of the covariates");
    }
  }
  model.value = root["value"].text();
  if (const auto entry = root.find("secondary")) model.secondary = entry->texts();
  if (const auto entry = root.find("error_variances")) {
    model.error_variances = entry->texts();
    const std::size_t given = model.error_variances.size();
    if (given != 0 && given != 1 + model.secondary.size())
      entry->refuse("a name for each variable");
  }
}

ApproximationCheck check_in(const JsonValue& entry) {
  const auto shift = entry.find("largest_shift");
  return {entry["neighbors"].count(), entry["loglik_difference"].number(),
          shift ? std::optional(shift->non_negative()) : std::nullopt,
          entry["subset_points"].count(), entry["subset_difference"].number()};
}

/// What only a fit knows, and a model that was written by hand can do without.
void read_record_of_fit(const JsonValue& root, const Parameterisation& parameterisation,
                        Model& model) {
  if (const auto entry = root.find("method")) {
    model.method = static_cast<Method>(1 + entry->choice(std::span(method_names).subspan(1)));
  }
  if (const auto entry = root.find("neighbors")) model.neighbors = entry->count(0, max_neighbors);
  if (const auto entry = root.find("points")) model.points = entry->count();
  if (const auto entry = root.find("fingerprint")) model.fingerprint = entry->bits();
  if (const auto entry = root.find("loglik")) model.loglik = entry->number();
  if (const auto entry = root.find("aic")) model.aic = entry->number();
  if (const auto entry = root.find("bic")) model.bic = entry->number();
  if (const auto entry = root.find("coefficients")) model.coefficients = entry->coefficients();
  if (const auto entry = root.find("evaluations")) model.evaluations = entry->count();
  if (const auto entry = root.find("converged")) model.converged = entry->boolean();
  if (const auto entry = root.find("check")) model.check = check_in(*entry);
  std::vector<std::string_view> names;
  for (const ParameterInfo& info : parameterisation.list()) names.push_back(info.name);
  if (const auto errors = root.find("standard_errors")) {
    errors->allow_only(names);
    for (const std::string_view name : names) {
      if (const auto entry = errors->find(std::string(name))) {
        model.standard_errors.set(name, entry->non_negative());
      }
    }
  }
  for (const auto& [key, list] :
       {std::pair("at_bound", &model.at_bound), std::pair("held", &model.held)}) {
    const auto entry = root.find(key);
    if (!entry) continue;
    for (const JsonValue& item : entry->items()) list->emplace_back(names[item.choice(names)]);
  }
}

Parameterisation parameterisation_of(const Model& model, const JsonValue& root) try {
  return Parameterisation(model.form, domain_of(model));
} catch (const InputError& error) {
  root.refuse_file(error.what());
}

}  // namespace

void write_model(io::OutputFile& file, const Model& model) {
  io::require_written_format(file.path(), io::OutputFormat::json);
  Parameterisation(model.form, domain_of(model)).check(model.parameters);
  detail::write_document(file, json_of(model));
}

Model read_model(const std::filesystem::path& path) {
  const detail::JsonDocument document(path, model_file);
  const JsonValue root = document.root();
  Model model{.form = root.form(root["version"].count())};
  // A reader of version 1 would take any family for the Matérn.
  if (root["version"].count() == 1 && model.form.covariance != Covariance()) {
    root["version"].refuse(fmt::format("2 for the {} covariance", model.form.covariance.name()));
  }
  read_columns(root, model);
  if (!root.find("anisotropy") && root.find("azimuth") && root["version"].count() > 2) {
    model.form.anisotropy = Anisotropy::geometric;
  }
  const Parameterisation parameterisation = parameterisation_of(model, root);
  const Json blank = json_of(model);
  std::vector<std::string_view> keys;
  for (auto item = blank.begin(); item != blank.end(); ++item) keys.emplace_back(item.key());
  root.allow_only(keys);

  model.parameters = root.parameters(parameterisation);
  read_record_of_fit(root, parameterisation, model);
  return model;
}

}  // namespace yoke::geo
