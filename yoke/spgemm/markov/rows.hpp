#pragma once

#include <cmath>
#include <limits>

#include <yoke/spgemm/backend/cell.hpp>
#include <yoke/spgemm/backend/row_loop.hpp>

/// What Markov clustering does to each row between its products, as bodies of row loops.
namespace yoke::spgemm::detail::markov {

/// A probability of the walk, in single precision as in `mcl`.
using Chance = float;

struct Similarities {
  CsrPattern pattern;
  const double* values = nullptr;  ///< Null for ones.
};

/// Makes a row of the first walk. It may stay where it is as readily as take its best edge, without
/// which it could oscillate. Without `out.columns`, this only counts into `lengths`.
struct StartRow {
  Similarities out_edges;
  Similarities in_edges;  ///< Has no offsets if the graph is directed.
  Index first_vertex;
  Offset* lengths;
  RowsOut<Chance> out{};

  /// Calls `visit(column, weight)` in order for each neighbour but the vertex itself.
  template <class Visit>
  YOKE_FN void for_each_neighbour(Index row, Visit visit) const {
    constexpr Index none = std::numeric_limits<Index>::max();
    const bool merges = in_edges.pattern.offsets != nullptr;
    Offset i = out_edges.pattern.offsets[row];
    Offset j = merges ? in_edges.pattern.offsets[row] : 0;
    const Offset i_end = out_edges.pattern.offsets[row + 1];
    const Offset j_end = merges ? in_edges.pattern.offsets[row + 1] : 0;
    const auto take = [](const Similarities& from, Offset& position) {
      ++position;
      return from.values != nullptr ? from.values[position - 1] : 1;
    };
    while (i < i_end || j < j_end) {
      const Index one = i < i_end ? out_edges.pattern.columns[i] : none;
      const Index other = j < j_end ? in_edges.pattern.columns[j] : none;
      const double weight =
          std::max(one <= other ? take(out_edges, i) : 0, other <= one ? take(in_edges, j) : 0);
      if (weight > 0 && std::min(one, other) != first_vertex + row)
        visit(std::min(one, other), weight);
    }
  }

  template <class Lanes>
  YOKE_FN void operator()(Index row, Lanes lanes) const {
    if (lanes.rank() != 0) return;
    Offset count = 1;
    double best = 0;
    for_each_neighbour(row, [&](Index, double weight) {
      ++count;
      best = std::max(best, weight);
    });
    if (out.columns == nullptr) {
      lengths[row] = count;
      return;
    }
    double sum = 1;
    for_each_neighbour(row, [&](Index, double weight) { sum += weight / best; });
    Offset next = out.offsets[row];
    const auto write = [&, this](Index column, double share) {
      out.columns[next] = column;
      out.values[next++] = static_cast<float>(share / sum);
    };
    bool has_loop = false;
    for_each_neighbour(row, [&, this](Index column, double weight) {
      if (!has_loop && column > first_vertex + row) write(first_vertex + row, 1);
      has_loop = column > first_vertex + row;
      write(column, weight / best);
    });
    if (!has_loop) write(first_vertex + row, 1);
  }
};

/// Rows of a walk, or of its square.
struct WalkRows {
  const Offset* offsets;
  const Index* columns;
  const Chance* values;

  [[nodiscard]] YOKE_FN float at(Offset e) const { return values[e]; }

  /// The sum of `term(probability)` over the entries of a row that reach `bar`.
  template <class T, class Lanes, class Term>
  YOKE_FN T sum(Index row, Lanes lanes, float bar, Term term) const {
    T total = 0;
    for (Offset e = offsets[row] + lanes.rank(); e < offsets[row + 1]; e += Lanes::size) {
      total += at(e) >= bar ? term(at(e)) : T{0};
    }
    return lanes.sum(total);
  }

  template <class Lanes>
  YOKE_FN Index count(Index row, Lanes lanes, float bar) const {
    return sum<Index>(row, lanes, bar, [](float) { return Index{1}; });
  }

  template <class Lanes>
  YOKE_FN double mass(Index row, Lanes lanes, float bar) const {
    return sum<double>(row, lanes, bar, [](float chance) { return double{chance}; });
  }

  template <class Lanes>
  YOKE_FN float largest(Index row, Lanes lanes) const {
    float most = 0;
    for (Offset e = offsets[row] + lanes.rank(); e < offsets[row + 1]; e += Lanes::size) {
      most = std::max(most, at(e));
    }
    return lanes.max(most);
  }
};

/// Finds the least probability that stays in a row, by the cutoff, selection and recovery of `mcl`.
/// The product has left the row's largest entries, as many as those rules can keep.
struct CutRow {
  WalkRows square;
  float cutoff;
  Index select;
  Index recover;
  double recover_mass;
  float* bars;
  Offset* lengths;

  /// The `select`-th largest probability, by bisection of its bits.
  template <class Lanes>
  YOKE_FN float selection_bar(Index row, Lanes lanes) const {
    std::uint32_t bits = 0;
    for (std::uint32_t bit = 1U << 29; bit != 0; bit >>= 1) {
      const Index count = square.count(row, lanes, from_bits<float>(bits | bit));
      if (count >= select) bits |= bit;
      if (count == select) break;
    }
    return from_bits<float>(bits);
  }

  template <class Lanes>
  YOKE_FN void operator()(Index row, Lanes lanes) const {
    const auto recovers = [&, this](float bar) {
      return square.count(row, lanes, bar) < recover && square.mass(row, lanes, bar) < recover_mass;
    };
    float bar = cutoff;
    if (recovers(cutoff)) {
      bar = 0;
    } else if (square.count(row, lanes, cutoff) > select) {
      bar = selection_bar(row, lanes);
      if (recovers(bar)) bar = cutoff;
    }
    // No row is left empty, and no probability that has underflowed stays.
    bar = std::max(std::min(bar, square.largest(row, lanes)), std::numeric_limits<float>::min());
    const Index length = square.count(row, lanes, bar);
    if (lanes.rank() != 0) return;
    bars[row] = bar;
    lengths[row] = length;
  }
};

/// Writes what stays of a row, raised to a power and scaled to add up to 1, and the row's chaos.
/// That is 0 if its probabilities are all equal, and they then stay so.
struct InflateRow {
  WalkRows square;
  const float* bars;
  double inflation;
  RowsOut<Chance> out;
  double* chaos;

  template <class Lanes>
  YOKE_FN void operator()(Index row, Lanes lanes) const {
    const double largest = square.largest(row, lanes);
    const double scale = 1 / largest;
    const Offset end = square.offsets[row + 1];
    Offset next = out.offsets[row];
    double mass = 0;
    double squares = 0;
    double powers = 0;
    for (Offset first = square.offsets[row]; first < end; first += Lanes::size) {
      const Offset e = first + lanes.rank();
      const bool stays = e < end && square.at(e) >= bars[row];
      const Votes staying = lanes.vote(stays);
      if (stays) {
        // As shares of the largest, the powers cannot all underflow.
        const double share = square.at(e) * scale;
        const auto power =
            static_cast<float>(inflation == 2 ? share * share : std::pow(share, inflation));
        out.columns[next + staying.before] = square.columns[e];
        out.values[next + staying.before] = power;
        mass += share;
        squares += share * share;
        powers += power;
      }
      next += staying.all;
    }
    mass = lanes.sum(mass);
    squares = lanes.sum(squares);
    const double to_one = 1 / lanes.sum(powers);
    lanes.synchronize();
    for (Offset e = out.offsets[row] + lanes.rank(); e < next; e += Lanes::size) {
      out.values[e] = static_cast<float>(out.values[e] * to_one);
    }
    const auto length = static_cast<double>(next - out.offsets[row]);
    if (lanes.rank() == 0) chaos[row] = (1 - squares / mass) / mass * length;
  }
};

}  // namespace yoke::spgemm::detail::markov
