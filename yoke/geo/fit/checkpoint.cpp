#include <fstream>
#include <system_error>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/covariance/fields.hpp>
#include <yoke/geo/files/json.hpp>
#include <yoke/geo/files/versions.hpp>
#include <yoke/geo/fit/checkpoint.hpp>
#include <yoke/geo/names.hpp>
#include <yoke/io/output_file.hpp>

namespace yoke::geo::detail::fitting {
namespace {

constexpr FileKind checkpoint_file{
    .noun = "checkpoint",
    .format = "yoke-geo-checkpoint",
    .version = 3,
    .way_out = "; remove it, or give --restart in place of --resume"};

/// All that decides what an evaluation answers.
Json identity_of(const FitOptions& options, const Parameterisation& parameterisation, Method method,
                 std::uint64_t fingerprint) {
  Json identity = Json::object();
  identity["fingerprint"] = hexadecimal(fingerprint);
  put_form(identity, options.form);
  for (const ParameterInfo& info : parameterisation.list()) {
    const std::optional<double> given = options.fixed.find(info.name);
    identity[info.name] = given ? Json(*given) : Json("free");
  }
  const bool is_mixed = options.execution.precision == Precision::mixed;
  identity["precision"] = is_mixed ? "mixed" : "double";
  if (is_mixed) identity["accuracy"] = options.execution.accuracy;
  identity["method"] = name_of(method);
  return identity;
}

void require_identity(const JsonValue& root, const Json& identity) {
  const JsonValue saved = root["fit"];
  Json earlier = saved.json();
  put_form(earlier, saved.form(root["version"].count()));
  earlier.emplace("method", name_of(Method::exact));
  for (const auto& [key, value] : identity.items()) {
    const Json& was = earlier.contains(key) ? earlier[key] : saved[key].json();
    if (was == value) continue;
    if (key == "fingerprint") saved.refuse_file("is the checkpoint of a fit to other data");
    saved.refuse_file(fmt::format("is the checkpoint of another model, whose {} was {} and not {}",
                                  key, was.dump(), value.dump()));
  }
}

Json json_of(const Evaluation& evaluation, const Parameterisation& parameterisation) {
  Json json = Json::object();
  json["points"] = evaluation.points;
  if (evaluation.neighbors > 0) json["neighbors"] = evaluation.neighbors;
  put_parameters(json, parameterisation, evaluation.parameters);
  if (evaluation.failure) {
    json["failure"] = text_json(*evaluation.failure);
    return json;
  }
  if (evaluation.loglik) {
    json["loglik"] = *evaluation.loglik;
    json["gradient"] = evaluation.gradient;
    json["information"] = evaluation.information;
  } else {
    json["log_determinant"] = evaluation.log_determinant;
    json["quadratic_form"] = evaluation.quadratic_form;
  }
  json["coefficients"] = coefficients_json(evaluation.coefficients);
  return json;
}

Evaluation evaluation_in(const JsonValue& entry, const Parameterisation& parameterisation) {
  Evaluation evaluation{.points = entry["points"].count(),
                        .parameters = entry.parameters(parameterisation)};
  if (const auto neighbors = entry.find("neighbors")) evaluation.neighbors = neighbors->count();
  if (const auto failure = entry.find("failure")) {
    evaluation.failure = failure->text();
    return evaluation;
  }
  if (const auto loglik = entry.find("loglik")) {
    evaluation.loglik = loglik->number();
    evaluation.gradient = entry["gradient"].numbers();
    for (const JsonValue& row : entry["information"].items()) {
      evaluation.information.push_back(row.numbers());
      if (evaluation.information.back().size() != evaluation.gradient.size())
        row.refuse("as long as the gradient");
    }
    if (evaluation.information.size() != evaluation.gradient.size())
      entry["information"].refuse("as long as the gradient");
  } else {
    evaluation.log_determinant = entry["log_determinant"].number();
    evaluation.quadratic_form = entry["quadratic_form"].non_negative();
  }
  evaluation.coefficients = entry["coefficients"].coefficients();
  return evaluation;
}

bool has_checkpoint_to_resume(const FitOptions& options) {
  std::error_code ignored;
  return options.resume && !options.checkpoint.empty() &&
         std::filesystem::exists(options.checkpoint, ignored);
}

/// For a fit that starts afresh, and would overwrite the file.
void refuse_to_discard(const FitOptions& options) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(options.checkpoint, ignored)) return;
  std::string head(256, '\0');
  if (std::ifstream(options.checkpoint).read(head.data(), std::ssize(head)).gcount() == 0) return;
  if (head.find(checkpoint_file.format) == std::string::npos) {
    throw InputError(options.checkpoint.string(),
                     "this is not a checkpoint; remove it, or give --checkpoint another name");
  }
  if (options.restart) return;
  throw InputError(
      options.checkpoint.string(),
      "this is the checkpoint of an earlier fit; give --resume to carry on from it, or "
      "--restart to discard it");
}

}  // namespace

Form form_to_resume(const FitOptions& options) {
  if (form_meant_by(options.form, 1) == options.form || !has_checkpoint_to_resume(options)) {
    return options.form;
  }
  return form_meant_by(options.form,
                       JsonDocument(options.checkpoint, checkpoint_file).root()["version"].count());
}

Checkpoint::Checkpoint(const FitOptions& options, const Domain& domain, Method method,
                       std::uint64_t fingerprint)
    : options_(options),
      parameterisation_(options.form, domain),
      method_(method),
      fingerprint_(fingerprint) {
  if (options.checkpoint.empty()) return;
  if (options.resume && options.restart)
    throw InputError("give only one of --resume and --restart");
  const io::OutputFile proof_of_writing(options.checkpoint);
  if (!has_checkpoint_to_resume(options)) {
    refuse_to_discard(options);
    return;
  }

  const JsonDocument document(options.checkpoint, checkpoint_file);
  require_identity(document.root(), identity_of(options, parameterisation_, method, fingerprint));
  for (const JsonValue& entry : document.root()["evaluations"].items()) {
    log_.push_back(evaluation_in(entry, parameterisation_));
  }
}

std::optional<Evaluation> Checkpoint::replay(const Evaluation& wanted) {
  if (next_ == log_.size()) return std::nullopt;
  const Evaluation& logged = log_[next_];
  if (logged.points != wanted.points || logged.neighbors != wanted.neighbors ||
      !alike(logged.parameters, wanted.parameters)) {
    return std::nullopt;
  }
  ++replayed_;
  return log_[next_++];
}

void Checkpoint::add(const Evaluation& evaluation) {
  if (options_.checkpoint.empty()) return;
  log_.resize(next_++);
  log_.push_back(evaluation);

  Json json = start_document(checkpoint_file);
  json["fit"] = identity_of(options_, parameterisation_, method_, fingerprint_);
  Json& evaluations = json["evaluations"];
  for (const Evaluation& logged : log_) evaluations.push_back(json_of(logged, parameterisation_));
  io::OutputFile file(options_.checkpoint);
  write_document(file, json);
}

}  // namespace yoke::geo::detail::fitting
