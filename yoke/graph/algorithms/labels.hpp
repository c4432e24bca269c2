#pragma once

#include <span>
#include <type_traits>
#include <utility>

#include <yoke/graph/engine.hpp>

/// What a search keeps for each vertex: a length alone, or a Tagged one with its parent.
namespace yoke::graph::detail {

template <class Length, bool Parents>
using Label = std::conditional_t<Parents, Tagged<Length>, Length>;

template <bool Parents, class Length>
YOKE_FN Label<Length, Parents> label(Length length, [[maybe_unused]] Vertex parent) {
  if constexpr (Parents) {
    return {length, parent};
  } else {
    return length;
  }
}

template <class Length>
YOKE_FN Length length_of(const Length& label) {
  return label;
}

template <class Length>
YOKE_FN Length length_of(const Tagged<Length>& label) {
  return label.value;
}

/// Makes each source its own parent, at a length of 0.
template <class Length, bool Parents, class Engine>
static void label_sources(Engine& engine, VertexArray<Label<Length, Parents>>& labels,
                          std::span<const Vertex> sources) {
  if (sources.size() == 1 || engine.graph().parts() > 1) {
    for (const Vertex source : sources) labels.set(source, label<Parents>(Length{0}, source));
    return;
  }
  const Buffer<Vertex> listed(engine.device(), sources);
  const Vertex* const source = listed.data();
  const auto best = labels.view();
  engine.for_each(sources.size(), [=] YOKE_FN(Offset i) {
    best.store(source[i], label<Parents>(Length{0}, source[i]));
  });
}

/// The labels' lengths as another type; what stands for "no path" in one becomes that in the other.
template <class Result, class Engine, class AnyLabel>
static Buffer<Result> lengths_of(Engine& engine, VertexArray<AnyLabel>& labels) {
  auto results = engine.vertex_array(combine::Min::identity<Result>());
  const auto result = results.view();
  const auto best = labels.view();
  engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex v) {
    auto length = length_of(best[v]);
    if (length != combine::Min::identity<decltype(length)>()) result.store(v, length);
  }));
  return engine.result(std::move(results));
}

template <class Engine, class Length>
static Buffer<Vertex> parents_of(Engine& engine, VertexArray<Tagged<Length>>& labels) {
  auto parents = engine.vertex_array(no_vertex);
  const auto parent = parents.view();
  const auto best = labels.view();
  engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex v) { parent.store(v, best[v].tag); }));
  return engine.result(std::move(parents));
}

}  // namespace yoke::graph::detail
