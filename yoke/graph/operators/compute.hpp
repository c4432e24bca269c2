#pragma once

#include <yoke/graph/operators/members.hpp>

/// The operators that leave their set as it is: compute, gather and intersect.
namespace yoke::graph::detail {

template <class Team, class From, class Body>
YOKE_FN Outcome perform(Team& team, const Compute<From, Body>& step) {
  if (!prepare(team, step.from, step.out)) return Outcome::grow;
  const auto members = members_of(team, step.from, step.out);
  const Step now = team.step();
  team.for_each(members.tally.vertices, [&](Offset i) { call(step.body, now, members[i]); });
  return Outcome::next;
}

template <class Team, class From, class Body, class T, class Rule>
YOKE_FN Outcome perform(Team& team, const Compute<From, Body, ScalarRef<T, Rule>>& step) {
  if (!prepare(team, step.from, step.out)) return Outcome::grow;
  const auto members = members_of(team, step.from, step.out);
  const Step now = team.step();
  const T total = team.template reduce<T>(members.tally.vertices, Rule{}, [&](Offset i) -> T {
    return call(step.body, now, members[i]);
  });
  team.publish(step.output.place, total);
  return Outcome::next;
}

template <class Team, class... Parts>
YOKE_FN Offset workload(Team& team, const Compute<Parts...>& step) {
  return workload_of(team, step.from, step.out, false);
}

template <class Team, class Rule, class Value, class Finish>
YOKE_FN void fold_into(Team& team, const Work& work, Rule rule, Value value, Finish finish,
                       None /*output*/) {
  const auto discard = [&](Vertex v, const auto& combined) {
    finish(v, combined);
    return None{};
  };
  team.fold(work, rule, value, discard, Discard{});
}

template <class Team, class Rule, class Value, class Finish, class T, class TotalRule>
YOKE_FN void fold_into(Team& team, const Work& work, Rule rule, Value value, Finish finish,
                       ScalarRef<T, TotalRule> output) {
  const auto convert = [&](Vertex v, const auto& combined) -> T { return finish(v, combined); };
  team.publish(output.place, team.fold(work, rule, value, convert, TotalRule{}));
}

template <class Team, class From, class Rule, class Value, class Finish, class Into>
YOKE_FN Outcome perform(Team& team, const Gather<From, Rule, Value, Finish, Into>& step) {
  if (!prepare(team, step.from, step.in)) return Outcome::grow;
  const Step now = team.step();
  // The lists hold each member's sources, so the walk sees every arc turned round.
  const auto value = [&](const Edge& edge) {
    return call(step.value, now, Edge{edge.target, edge.source, edge.index, edge.weight});
  };
  const auto finish = [&](Vertex v, const auto& combined) {
    return call(step.finish, now, v, combined);
  };
  fold_into(team, work_of(team, step.from, step.in), Rule{}, value, finish, step.output);
  return Outcome::next;
}

template <class Team, class... Parts>
YOKE_FN Offset workload(Team& team, const Gather<Parts...>& step) {
  return workload_of(team, step.from, step.in, true);
}

template <class Team, class From, class Rule, class Value, class Finish>
YOKE_FN Outcome perform(Team& team, const Intersect<From, Rule, Value, Finish>& step) {
  if (!prepare(team, step.from, step.out)) return Outcome::grow;
  const Step now = team.step();
  team.intersect(
      members_of(team, step.from, step.out), step.out, Rule{},
      [&](const Triangle& triangle) { return call(step.value, now, triangle); },
      [&](const Edge& edge, const auto& combined) { call(step.finish, now, edge, combined); });
  return Outcome::next;
}

template <class Team, class... Parts>
YOKE_FN Offset workload(Team& /*team*/, const Intersect<Parts...>& /*step*/) {
  return unbounded;
}

}  // namespace yoke::graph::detail
