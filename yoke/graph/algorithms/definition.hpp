#pragma once

// What the source of a built-in algorithm needs. Each is compiled twice: by nvcc, for the instances
// that it marks with YOKE_GPU_INSTANCE, and by the host compiler for all else. That way the host
// compiler can inline the CPU's lambdas, which nvcc would call through a pointer.

#include <yoke/graph/run.hpp>

#ifdef __CUDACC__
#define YOKE_GPU_INSTANCE template
#else
#define YOKE_GPU_INSTANCE extern template

#include <algorithm>
#include <concepts>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <yoke/graph/registry.hpp>
#include <yoke/graph/vertex_error.hpp>

namespace yoke::graph::detail {

/// Makes a registry entry from an algorithm's call, by naming the members of its options that are
/// parameters, and those of its result that are columns.
template <class Options, class Result>
class Descriptor {
 public:
  Descriptor(Result (*call)(const Graph&, const Options&), Algorithm algorithm)
      : algorithm_(std::move(algorithm)),
        call_([call](const Graph& graph, const Arguments&, const Options& options) {
          return call(graph, options);
        }) {}

  /// For an algorithm that starts from a source.
  Descriptor(Result (*call)(const Graph&, Vertex, const Options&), Algorithm algorithm)
      : algorithm_(std::move(algorithm)),
        call_([call](const Graph& graph, const Arguments& arguments, const Options& options) {
          return call(graph, static_cast<Vertex>(std::get<std::uint64_t>(arguments.at("source"))),
                      options);
        }) {
    algorithm_.parameters.push_back({.name = "source",
                                     .help = "the vertex to start from",
                                     .type = Parameter::Type::vertex,
                                     .is_required = true,
                                     .largest_count = no_vertex});
  }

  /// For one that starts from one source or several.
  Descriptor(Result (*call)(const Graph&, std::span<const Vertex>, const Options&),
             Algorithm algorithm)
      : algorithm_(std::move(algorithm)),
        call_([call](const Graph& graph, const Arguments& arguments, const Options& options) {
          return call(graph, std::get<std::span<const Vertex> >(arguments.at("source")), options);
        }) {
    algorithm_.parameters.push_back({.name = "source",
                                     .help = "the vertex to start from, or several",
                                     .type = Parameter::Type::vertices,
                                     .is_required = true});
  }

  template <class T>
  Descriptor& parameter(T Options::* member, Parameter declared) {
    const Options defaults;
    learn_type(defaults.*member, declared);
    if (declared.is_required) declared.default_value.reset();
    setters_.push_back([member](const Argument& given, const Parameter& parameter,
                                Options& options) { store(given, parameter, options.*member); });
    declared_.push_back(declared);
    algorithm_.parameters.push_back(std::move(declared));
    return *this;
  }

  template <class T>
  Descriptor& column(Buffer<T> Result::* member, Column declared) {
    getters_.push_back(
        [member](Result& result) { return Output::Values{nullptr, &(result.*member)}; });
    algorithm_.columns.push_back(std::move(declared));
    return *this;
  }

  /// A column with `width` values in each row, stored row by row.
  template <class T, std::unsigned_integral Width>
  Descriptor& matrix(Buffer<T> Result::* member, Width Result::* width, Column declared) {
    getters_.push_back([member, width](Result& result) {
      return Output::Values{nullptr, &(result.*member), result.*width};
    });
    declared.is_matrix = true;
    algorithm_.columns.push_back(std::move(declared));
    return *this;
  }

  Descriptor& remarks(Remarks (*make)(const Options&, const Result&)) {
    remarks_ = make;
    return *this;
  }

  /// For an algorithm whose Needs::passes depends on the vertices or on the options.
  Descriptor& cost(double (*estimate)(double vertices, const Options&)) {
    passes_ = estimate;
    return *this;
  }

  Descriptor& traversal(Offset (*count_edges)(const Graph&, const Result&, const PartResults*)) {
    count_edges_ = count_edges;
    return *this;
  }

  void add_to(std::vector<Algorithm>& all) {
    Algorithm& added = all.emplace_back(std::exchange(algorithm_, {}));
    added.invoke = std::bind_front(&Descriptor::invoke, *this);
    if (passes_ != nullptr) added.cost = std::bind_front(&Descriptor::passes, *this);
  }

 private:
  template <class T>
  static void learn_type(const std::optional<T>& /*unset*/, Parameter& parameter) {
    learn_type(T{}, parameter);
    parameter.default_value.reset();
  }

  template <class T>
  static void learn_type(const T& value, Parameter& parameter) {
    if constexpr (std::same_as<T, bool>) {
      parameter.default_value = value;
    } else if constexpr (std::same_as<T, double>) {
      parameter.type = Parameter::Type::number;
      parameter.default_value = value;
    } else if constexpr (std::unsigned_integral<T>) {
      if (parameter.type != Parameter::Type::vertex) parameter.type = Parameter::Type::count;
      parameter.largest_count = std::numeric_limits<T>::max();
      // A default that cannot be given, such as 0 samples, stands for "not at all".
      if (static_cast<double>(value) >= parameter.least)
        parameter.default_value = std::uint64_t{value};
    } else if constexpr (std::is_enum_v<T>) {
      parameter.type = Parameter::Type::choice;
      parameter.default_value = parameter.choices.at(static_cast<std::size_t>(value));
    } else if constexpr (std::same_as<typename T::value_type, double>) {
      parameter.type = Parameter::Type::vertex_values;
    } else if constexpr (std::same_as<typename T::value_type, VertexPair>) {
      parameter.type = Parameter::Type::pairs;
    } else if (parameter.type != Parameter::Type::vertices) {
      parameter.type = Parameter::Type::counts;
      parameter.largest_count = std::numeric_limits<std::uint32_t>::max();
      if (!value.empty()) parameter.default_value = std::vector(value.begin(), value.end());
    }
  }

  template <class T>
  static void store(const Argument& argument, const Parameter& parameter,
                    std::optional<T>& target) {
    store(argument, parameter, target.emplace());
  }

  template <class T>
  static void store(const Argument& argument, const Parameter& parameter, T& target) {
    if constexpr (std::same_as<T, bool> || std::same_as<T, double>) {
      target = std::get<T>(argument);
    } else if constexpr (std::unsigned_integral<T>) {
      target = static_cast<T>(std::get<std::uint64_t>(argument));
    } else if constexpr (std::is_enum_v<T>) {
      const auto& words = parameter.choices;
      target =
          static_cast<T>(std::ranges::find(words, std::get<std::string>(argument)) - words.begin());
    } else {
      const auto list = list_in<typename T::value_type>(argument);
      target = T(list.begin(), list.end());
    }
  }

  template <class Item>
  static std::span<const Item> list_in(const Argument& argument) {
    if constexpr (std::same_as<Item, std::uint32_t>) {
      if (const auto* counts = std::get_if<std::vector<Item> >(&argument)) return *counts;
    }
    return std::get<std::span<const Item> >(argument);
  }

  [[nodiscard]] Options options_of(const Arguments& arguments) const {
    Options options;
    for (std::size_t i = 0; i < setters_.size(); ++i) {
      const auto given = arguments.find(declared_[i].name);
      if (given != arguments.end()) setters_[i](given->second, declared_[i], options);
    }
    return options;
  }

  [[nodiscard]] double passes(double vertices, const Arguments& arguments) const {
    return passes_(vertices, options_of(arguments));
  }

  [[nodiscard]] Output invoke(const Algorithm& algorithm, const Graph& graph,
                              const Arguments& arguments, const RunOptions& run) const {
    Options options = options_of(arguments);
    options.run = run;
    if (graph.parts() == 1) options.run.on_parts = nullptr;
    const auto result = std::make_shared<Result>(call_(graph, arguments, options));

    // A copy, as the caller may use theirs for another call.
    std::shared_ptr<const PartResults> parts;
    if (options.run.on_parts != nullptr) parts = std::make_shared<PartResults>(*run.on_parts);

    Output output{.result = result, .parts = parts};
    for (std::size_t i = 0; i < getters_.size(); ++i) {
      if (!Algorithm::gives(algorithm.columns[i], arguments)) continue;
      output.columns.push_back(getters_[i](*result));
      output.columns.back().column = &algorithm.columns[i];
      if (!parts) continue;
      for (Result* const each : parts->all(*result)) {
        output.columns.back().shares.push_back(getters_[i](*each).values);
      }
    }
    if (remarks_ != nullptr) output.remarks = remarks_(options, *result);
    if (count_edges_ != nullptr) {
      output.traversed_edges = [count = count_edges_, graph, result, parts] {
        return count(graph, *result, parts.get());
      };
    }
    return output;
  }

  Algorithm algorithm_;
  std::function<Result(const Graph&, const Arguments&, const Options&)> call_;
  std::vector<Parameter> declared_;  ///< One for each setter.
  std::vector<std::function<void(const Argument&, const Parameter&, Options&)> > setters_;
  std::vector<std::function<Output::Values(Result&)> > getters_;
  Remarks (*remarks_)(const Options&, const Result&) = nullptr;
  double (*passes_)(double, const Options&) = nullptr;
  Offset (*count_edges_)(const Graph&, const Result&, const PartResults*) = nullptr;
};

/// Such as "1 iteration" or "2 iterations".
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace yoke::graph::detail
#endif
