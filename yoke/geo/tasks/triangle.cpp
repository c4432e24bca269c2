#include <algorithm>
#include <limits>
#include <utility>

#include <yoke/geo/planner/lookahead.hpp>
#include <yoke/geo/ranks/account.hpp>
#include <yoke/geo/tasks/triangle.hpp>

namespace yoke::geo::detail {
namespace {

/// A prediction's rounding errors are its own, where those of all sites add up in the likelihood.
/// So a batch can be weighed as if it were this much less stiff.
constexpr double batch_leniency = 16;

int node_of(const TileMap& map, std::size_t row, std::size_t column) {
  return map.nodes.empty() ? 0 : static_cast<int>(map(row, column));
}

Turn urgent_if(bool urgent, Turn turn) {
  turn.urgent = urgent;
  return turn;
}

void zeros(std::span<double> /*already*/) {}

}  // namespace

Triangle::Triangle(Team& team, std::uint32_t number, std::vector<Point> points,
                   Arrangement arrangement)
    : team_(team),
      engine_(arrangement.demand, arrangement.execution, arrangement.device,
              {team.rank(), team.size(), number}),
      blocks_{arrangement.demand.sites, engine_.layout().tile},
      side_(blocks_.count()),
      generators_(std::move(arrangement.generation)),
      for_kriging_(arrangement.demand.places > 0) {
  team.share(points);
  for (std::size_t i = 0; i < side_; ++i) {
    const std::size_t count = blocks_.end(i) - blocks_.begin(i);
    const std::size_t rows = padded(count);
    points_.push_back(engine_.make_tile(rows, 3, Tile::everywhere));
    write_points(points_.back(), std::span(points).subspan(blocks_.begin(i), count), i);
    for (std::size_t j = 0; j <= i; ++j) {
      tiles_.push_back(
          engine_.make_tile(rows, points_[j].rows(), node_of(arrangement.factorisation, i, j)));
    }
    if (engine_.execution().precision == Precision::mixed) {
      inverses_.push_back(engine_.make_tile(rows, rows, tile(i, i).owner()));
    }
  }
  const std::size_t thin_rows = arrangement.demand.thin_rows;
  if (thin_rows == 0) return;
  solved_ = make_strip(thin_rows);
  residual_ = make_strip(thin_rows);
  gram_.emplace(engine_, thin_rows, thin_rows, 0);
}

/// One scale of priority serves all phases. The sum of the three indices says how far along the
/// critical path a result is first needed, but going by it keeps a third of the panels in use at
/// once. Ranks have to copy those, so they finish each panel's products within a few steps instead.
Turn Triangle::turn(std::size_t i, std::size_t j, std::size_t k, Activity activity) const {
  constexpr std::size_t steps_of_grace = panels_ahead - 2;
  std::size_t distance = i + j + k;
  if (team_.size() > 1 && activity != Activity::krige) {
    distance = (std::min(j, k + steps_of_grace) * side_ + j) * (side_ + 1) + i;
  }
  return {.priority =
              -static_cast<int>(std::min<std::size_t>(distance, std::numeric_limits<int>::max())),
          .activity = activity,
          .step = static_cast<std::uint32_t>(k)};
}

/// Without an owner, each tile is beside the diagonal tile of its column.
Strip Triangle::make_strip(std::size_t rows, std::optional<int> owner) {
  Strip strip;
  for (std::size_t k = 0; k < side_; ++k) {
    strip.emplace_back(engine_, rows, points_[k].rows(), owner.value_or(tile(k, k).owner()));
  }
  return strip;
}

void Triangle::write_thin(Strip& strip, std::span<const double> by_site) const {
  for (std::size_t k = 0; k < strip.size(); ++k) {
    const std::size_t rows = strip[k].total().rows();
    strip[k].total().write([&](std::span<double> to) {
      std::copy(by_site.data() + blocks_.begin(k) * rows, by_site.data() + blocks_.end(k) * rows,
                to.begin());
    });
  }
}

void Triangle::set_stiffness(std::span<const double> by_row) {
  format_ = by_row.empty() ? Format::doubles : Format::floats;
  mean_stiffness_ = 0;
  for (std::size_t i = 0; i < by_row.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) tile(i, j).stiffness = {by_row[i], by_row[j]};
    mean_stiffness_ += by_row[i] * static_cast<double>(blocks_.end(i) - blocks_.begin(i));
  }
  mean_stiffness_ /= static_cast<double>(blocks_.end(side_ - 1));
  engine_.use(Rounding(engine_.execution().accuracy, side_));
}

Triangle::Result Triangle::factorise(Request request) {
  team_.share(request.lookup, request.coefficients, request.stiffness, request.design);
  engine_.use(request.lookup, request.coefficients);
  set_stiffness(request.stiffness);
  write_thin(solved_, request.design);
  if (refines()) write_thin(residual_, request.design);
  if (gram_) gram_->total().write(zeros);

  team_.meet();  // So that the traces start together.
  engine_.start_trace();
  engine_.run(tiles_.size() * (side_ + (refines() ? 14 : 8)) / 3 + side_,
              [this] { submit_evaluation(); });
  return collect();
}

void Triangle::submit_evaluation() {
  const bool overlap = !engine_.execution().synchronous;
  const auto end_phase = [&] {
    if (overlap) return;
    engine_.drain();
    team_.meet();
  };
  submit_generation();
  end_phase();
  for (std::size_t k = 0; k < side_ && !engine_.may_stop(); ++k) {
    submit_panel(k);
    if (overlap) submit_whitening(k);
  }
  end_phase();
  for (std::size_t k = 0; k < side_ && !overlap && !engine_.may_stop(); ++k) submit_whitening(k);
  end_phase();
  if (refines() && !engine_.may_stop()) submit_refinement();
  if (gram_) gram_->settle(turn(side_, side_, side_ - 1, Activity::solve));
}

/// Along the antidiagonals, as the factorisation needs them.
void Triangle::submit_generation() {
  for (std::size_t sum = 0; sum < 2 * side_ - 1; ++sum) {
    for (std::size_t i = (sum + 1) / 2; i <= std::min(sum, side_ - 1); ++i) {
      const std::size_t j = sum - i;
      engine_.generate(tile(i, j), points_[i], points_[j], format_,
                       turn(i, j, 0, Activity::generate), node_of(generators_, i, j));
    }
  }
}

/// The critical path goes from each diagonal tile through the one below it to the next.
void Triangle::submit_panel(std::size_t k) {
  using enum Activity;
  engine_.make_way_for_panel(k);
  engine_.factorise(tile(k, k), urgent_if(true, turn(k, k, k, potrf)));
  if (is_mixed()) engine_.invert(inverses_[k], tile(k, k), urgent_if(true, turn(k, k, k, trsm)));
  for (std::size_t i = k + 1; i < side_; ++i) {
    submit_diagonal_solve(tile(i, k), k, urgent_if(i == k + 1, turn(i, k, k, trsm)));
    for (std::size_t j = k + 1; j <= i; ++j) {
      engine_.update(tile(i, j), tile(i, k), tile(j, k), Way::forward,
                     urgent_if(i == k + 1, turn(i, j, k, i == j ? syrk : gemm)));
    }
    products_ += i - k;
  }
  for (std::size_t i = k; i < side_; ++i) tile(i, k).drop_copies();
  if (is_mixed()) inverses_[k].drop_copies();
}

void Triangle::submit_diagonal_solve(Tile& b, std::size_t k, Turn turn) {
  if (is_mixed()) {
    engine_.multiply(b, inverses_[k], Way::forward, turn);
  } else {
    engine_.solve(b, tile(k, k), turn);
  }
}

void Triangle::submit_solve(Strip& strip, std::size_t k, std::size_t row, Activity activity) {
  const Turn first = turn(row, k, k, activity);
  Tile& solved = strip[k].settle(first);
  submit_diagonal_solve(solved, k, first);
  for (std::size_t j = k + 1; j < side_; ++j) {
    const Turn later = turn(row, j, k, activity);
    engine_.update(strip[j].at(tile(j, k).owner(), later), solved, tile(j, k), Way::forward, later);
  }
  solved.drop_copies();
}

/// Step k of the solve for the design, and of its dot products.
void Triangle::submit_whitening(std::size_t k) {
  if (!gram_) return;
  submit_solve(solved_, k, side_, Activity::solve);
  if (refines()) return;
  const Tile& solved = solved_[k].total();
  const Turn last = turn(side_, side_, k, Activity::solve);
  engine_.update(gram_->at(solved.owner(), last), solved, solved, Way::forward, last);
}

/// With Y = D' R⁻¹ from the rounded factor, D'Y' + YD - Y R Y' is D' R⁻¹ D but for the square of
/// Y's error. That holds even for values that belie the model, whose own errors would be far larger
/// than Rounding expects. R is generated anew, as H + H', so the sum is (D' - YH')Y' and its
/// mirror.
void Triangle::submit_refinement() {
  for (std::size_t k = side_; k-- > 0;) {
    const auto back = [&](std::size_t j) {
      Turn later = turn(3 * side_, side_ - j, side_ - k, Activity::solve);
      later.step = static_cast<std::uint32_t>(k);
      return later;
    };
    Tile& solved = solved_[k].settle(back(k));
    engine_.multiply(solved, inverses_[k], Way::back, back(k));
    for (std::size_t j = k; j-- > 0;) {
      engine_.update(solved_[j].at(tile(k, j).owner(), back(j)), solved, tile(k, j), Way::back,
                     back(j));
    }
    for (std::size_t i = k; i < side_; ++i) {
      engine_.regenerate(residual_[i].at(node_of(generators_, i, k), back(0)), solved, points_[i],
                         points_[k], back(0));
    }
  }
  const Turn last{.activity = Activity::solve};
  for (std::size_t k = 0; k < side_; ++k) {
    engine_.update(gram_->at(tile(k, k).owner(), last), residual_[k].settle(last),
                   solved_[k].total(), Way::forward, last);
  }
}

Triangle::Result Triangle::collect() {
  std::vector<Note> notes(side_);
  for (std::size_t k = 0; k < side_; ++k) {
    if (tile(k, k).is_here()) notes[k] = tile(k, k).read_note();
    if (notes[k].failed_pivot != 0) break;  // The later ones may not have been written.
  }
  const std::vector<packet::Message> packets = team_.gather(notes);
  if (!team_.is_first()) return {};
  std::vector<std::vector<Note>> notes_of(packets.size());
  for (std::size_t rank = 0; rank < packets.size(); ++rank) {
    packet::unpack(packets[rank], notes_of[rank]);
  }

  Result result;
  for (std::size_t k = 0; k < side_; ++k) {
    const Note& note = notes_of[tile(k, k).owner()][k];
    if (note.failed_pivot != 0) {
      return {.singular_at = std::min(blocks_.begin(k) + note.failed_pivot, blocks_.end(k)) - 1};
    }
    result.log_determinant += note.log_determinant;
  }
  if (!gram_) return result;
  gram_->total().read([&](const Matrix& negated) {
    for (int i = 0; i < negated.rows; ++i) {
      for (int j = 0; j < negated.rows; ++j) {
        const double lower = *negated.at(std::max(i, j), std::min(i, j));
        const double upper = *negated.at(std::min(i, j), std::max(i, j));
        result.gram.push_back(refines() ? -(lower + upper) : -lower);
      }
    }
  });
  return result;
}

std::vector<double> Triangle::multiply(std::vector<double> numbers) {
  team_.share(numbers);
  Strip given = make_strip(1, Tile::everywhere);
  Strip negated = make_strip(1, 0);
  write_thin(given, numbers);
  for (Sum& sum : negated) sum.total().write(zeros);
  engine_.run(tiles_.size(), [&] {
    const Turn any{.activity = Activity::solve};
    for (std::size_t i = 0; i < side_; ++i) {
      for (std::size_t k = 0; k <= i; ++k) {
        engine_.update(negated[i].at(tile(i, k).owner(), any), given[k].total(), tile(i, k),
                       Way::forward, any);
      }
      negated[i].settle(any);
    }
  });

  for (std::size_t i = 0; i < side_; ++i) {
    negated[i].total().read([&](const Matrix& from) {
      std::transform(from.doubles(), from.doubles() + (blocks_.end(i) - blocks_.begin(i)),
                     numbers.data() + blocks_.begin(i), std::negate{});
    });
  }
  return numbers;
}

/// A few sets of tiles take turns: while the host reads one batch's result and writes the next
/// one's places, the workers have the others.
void Triangle::krige(std::vector<Point> places, const BatchReader& read) {
  team_.share(places);
  const yoke::detail::Blocks batches{places.size(), engine_.layout().batch};
  const std::size_t rows = batches.length;
  std::vector<Slot> slots;
  while (slots.size() < engine_.layout().batches) {
    slots.push_back({engine_.make_tile(rows, 3, Tile::everywhere), make_strip(rows),
                     Sum(engine_, rows, solved_.front().total().rows() + 1, 0)});
  }
  team_.meet();

  engine_.run(batches.count() * side_ * (side_ + 5) / 2, [&] {
    for (std::size_t batch = 0; batch < batches.count() + slots.size(); ++batch) {
      Slot& slot = slots[batch % slots.size()];
      if (batch >= slots.size()) {
        slot.sums.total().read([&, done = batch - slots.size()](const Matrix& sums) {
          read(batches.begin(done), batches.end(done), sums);
        });
      }
      if (batch < batches.count()) {
        write_points(slot.points,
                     {places.data() + batches.begin(batch), places.data() + batches.end(batch)}, 0);
        slot.sums.total().write(zeros);
        submit_batch(slot, batch);
      }
      engine_.keep_pace();
    }
  });
}

/// Earlier batches go first.
void Triangle::submit_batch(Slot& slot, std::size_t batch) {
  const std::size_t row = batch * side_;
  for (std::size_t k = 0; k < side_; ++k) {
    Tile& work = slot.work[k].total();
    work.stiffness = {mean_stiffness_ / batch_leniency, tile(k, k).stiffness.rows};
    engine_.generate(work, slot.points, points_[k], format_, turn(row, k, 0, Activity::krige));
  }
  for (std::size_t k = 0; k < side_; ++k) {
    submit_solve(slot.work, k, row, Activity::krige);
    products_ += side_ - 1 - k;
    const Turn last = turn(row, k, k, Activity::krige);
    engine_.gather(slot.sums.at(tile(k, k).owner(), last), slot.work[k].total(), solved_[k].total(),
                   last);
  }
  slot.sums.settle(turn(row, side_ - 1, side_ - 1, Activity::krige));
}

Effort Triangle::take_effort() {
  Effort effort = account_for(team_, engine_, blocks_.end(side_ - 1));
  effort.products = std::exchange(products_, 0);
  return effort;
}

}  // namespace yoke::geo::detail
