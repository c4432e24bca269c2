#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/execution.hpp>
#include <yoke/geo/parameters.hpp>

#include "bindings.hpp"
#include "context.hpp"

/// What the bindings of yoke.geo share.
namespace yoke::python {

/// Where and how a call does its work.
struct Setting {
  ExecutionContext* context;
  bool mixed;
  double accuracy;
  std::size_t memory;
  geo::Method method;
  std::size_t neighbors;
  nb::object on_note;

  /// Calls `work(execution, device)` without the GIL.
  template <class Work>
  void run(nb::handle on_progress, const Work& work) const {
    const auto with_execution = [&](const ProgressCallback& progress) {
      geo::Execution execution;
      execution.precision = mixed ? geo::Precision::mixed : geo::Precision::full;
      execution.accuracy = accuracy;
      const auto more_gpus = context->group().devices().subspan(1);
      execution.more_gpus.assign(more_gpus.begin(), more_gpus.end());
      execution.progress = progress;
      execution.method = method;
      execution.neighbors = neighbors;
      execution.on_note = [this](const std::string& text) {
        const nb::gil_scoped_acquire gil;
        on_note(decode(text));
      };
      work(execution, context->device());
    };
    context->run(on_progress, with_execution, memory);
  }
};

using NumPyVector = nb::ndarray<nb::numpy, double, nb::ndim<1>>;

/// Hands the numbers over without a copy.
inline NumPyVector numpy_of(std::vector<double> values) {
  auto* const owned = new std::vector<double>(std::move(values));
  const nb::capsule owner(
      owned, [](void* vector) noexcept { delete static_cast<std::vector<double>*>(vector); });
  return NumPyVector(owned->data(), {owned->size()}, owner);
}

/// Sentences or names that may quote a file.
inline nb::list decoded(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(decode(text));
  return list;
}

/// Parameters or SomeParameters, with these values set.
template <class Struct>
Struct with_values(const geo::NamedValues& values) {
  Struct parameters;
  for (const auto& [name, value] : values) parameters.set(name, value);
  return parameters;
}

/// One of the choices that names.hpp spells. `what` is the argument's name.
template <class Choice>
Choice spelled(const std::string& what, const std::string& text,
               std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, text);
  if (found != names.end()) return static_cast<Choice>(found - names.begin());
  std::string known;
  for (const std::string_view name : names) known.append(known.empty() ? "'" : "', '").append(name);
  throw InputError(what + " must be one of " + known + "', not '" + text + "'");
}

void bind_geo_data(nb::module_& module, nb::class_<Setting>& setting);
void bind_geo_maps(nb::module_& module, nb::class_<Setting>& setting);
void bind_geo_model(nb::module_& module);

}  // namespace yoke::python
