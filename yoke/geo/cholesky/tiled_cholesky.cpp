#include <algorithm>
#include <limits>
#include <utility>

#include <yoke/geo/cholesky/tiled_cholesky.hpp>
#include <yoke/geo/planner/tiling.hpp>
#include <yoke/geo/ranks/effort.hpp>

namespace yoke::geo::detail {
namespace {

/// A prediction's rounding errors are its own, where those of all sites add up in the likelihood.
/// So a batch's precision diagonal can be taken as this many times smaller.
constexpr double batch_leniency = 16;

int node_of(const TileMap& map, std::size_t row, std::size_t column) {
  return map.nodes.empty() ? 0 : static_cast<int>(map(row, column));
}

SchedulingHints urgent_if(bool urgent, SchedulingHints hints) {
  hints.urgent = urgent;
  return hints;
}

void zeros(std::span<double> /*already*/) {}

}  // namespace

TiledCholesky::TiledCholesky(RankGroup& rank_group, std::uint32_t number,
                             const std::function<std::vector<table::Site>()>& make_sites,
                             RankAssignment assignment)
    : rank_group_(rank_group),
      engine_(assignment.problem, assignment.execution, assignment.device,
              {rank_group.rank(), rank_group.size(), number}),
      blocks_{assignment.problem.sites, engine_.layout().tile},
      side_(blocks_.count()),
      generators_(std::move(assignment.generation)),
      for_kriging_(assignment.problem.places > 0),
      sites_(make_sites()) {
  rank_group.broadcast(sites_);
  for (std::size_t i = 0; i < side_; ++i) {
    const std::size_t rows = padded(blocks_.end(i) - blocks_.begin(i));
    points_.push_back(engine_.make_points(rows));
    for (std::size_t j = 0; j <= i; ++j) {
      tiles_.push_back(
          engine_.make_tile(rows, points_[j].rows(), node_of(assignment.factorisation, i, j)));
    }
    if (engine_.execution().precision == Precision::mixed) {
      inverses_.push_back(engine_.make_tile(rows, rows, tile(i, i).owner()));
    }
  }
  const std::size_t thin_rows = assignment.problem.thin_rows;
  if (thin_rows == 0) return;
  solved_ = make_tile_row(thin_rows);
  residual_ = make_tile_row(thin_rows);
  gram_.emplace(engine_, thin_rows, thin_rows, 0);
}

/// One scale of priority serves all phases. The sum of the three indices says how far along the
/// critical path a result is first needed, but going by it keeps a third of the panels in use at
/// once. Ranks have to copy those, so they finish each panel's products within a few steps instead.
SchedulingHints TiledCholesky::hints_for(std::size_t i, std::size_t j, std::size_t k,
                                         Activity activity) const {
  constexpr std::size_t steps_of_grace = panels_ahead - 2;
  std::size_t distance = i + j + k;
  if (rank_group_.size() > 1 && activity != Activity::krige) {
    distance = (std::min(j, k + steps_of_grace) * side_ + j) * (side_ + 1) + i;
  }
  return {.priority =
              -static_cast<int>(std::min<std::size_t>(distance, std::numeric_limits<int>::max())),
          .activity = activity,
          .step = static_cast<std::uint32_t>(k)};
}

/// Without an owner, each tile is beside the diagonal tile of its column.
TileRow TiledCholesky::make_tile_row(std::size_t rows, std::optional<int> owner) {
  TileRow tile_row;
  for (std::size_t k = 0; k < side_; ++k) {
    tile_row.emplace_back(engine_, rows, points_[k].rows(), owner.value_or(tile(k, k).owner()));
  }
  return tile_row;
}

void TiledCholesky::write_thin(TileRow& tile_row, std::span<const double> by_site) const {
  for (std::size_t k = 0; k < tile_row.size(); ++k) {
    const std::size_t rows = tile_row[k].total().rows();
    tile_row[k].total().write([&](std::span<double> to) {
      std::copy(by_site.data() + blocks_.begin(k) * rows, by_site.data() + blocks_.end(k) * rows,
                to.begin());
    });
  }
}

/// Their scales depend on the lookup.
void TiledCholesky::write_sites() {
  for (std::size_t i = 0; i < side_; ++i) {
    write_points(points_[i], {sites_.data() + blocks_.begin(i), sites_.data() + blocks_.end(i)},
                 engine_.lookup(), i);
  }
}

void TiledCholesky::set_precision_diagonal(std::span<const double> by_row) {
  format_ = by_row.empty() ? Format::doubles : Format::floats;
  mean_precision_diagonal_ = 0;
  for (std::size_t i = 0; i < by_row.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) tile(i, j).precision_diagonal = {by_row[i], by_row[j]};
    mean_precision_diagonal_ += by_row[i] * static_cast<double>(blocks_.end(i) - blocks_.begin(i));
  }
  mean_precision_diagonal_ /= static_cast<double>(blocks_.end(side_ - 1));
  engine_.use(Rounding(engine_.execution().accuracy, side_));
}

Solver::Factorisation TiledCholesky::factorise(FactorRequest request) {
  rank_group_.broadcast(request.lookup, request.coefficients, request.precision_diagonal,
                        request.design);
  engine_.use(request.lookup, request.coefficients);
  write_sites();
  set_precision_diagonal(request.precision_diagonal);
  write_thin(solved_, request.design);
  if (refines()) write_thin(residual_, request.design);
  if (gram_) gram_->total().write(zeros);

  rank_group_.barrier();  // So that the traces start together.
  engine_.start_trace();
  engine_.run(tiles_.size() * (side_ + (refines() ? 14 : 8)) / 3 + side_,
              [this] { submit_evaluation(); });
  return collect();
}

void TiledCholesky::submit_evaluation() {
  const bool overlap = !engine_.execution().synchronous;
  const auto end_phase = [&] {
    if (overlap) return;
    engine_.drain();
    rank_group_.barrier();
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
  if (gram_) gram_->reduce(hints_for(side_, side_, side_ - 1, Activity::solve));
}

/// Along the antidiagonals, as the factorisation needs them.
void TiledCholesky::submit_generation() {
  for (std::size_t sum = 0; sum < 2 * side_ - 1; ++sum) {
    for (std::size_t i = (sum + 1) / 2; i <= std::min(sum, side_ - 1); ++i) {
      const std::size_t j = sum - i;
      engine_.generate(tile(i, j), points_[i], points_[j], format_,
                       hints_for(i, j, 0, Activity::generate), node_of(generators_, i, j));
    }
  }
}

/// The critical path goes from each diagonal tile through the one below it to the next.
void TiledCholesky::submit_panel(std::size_t k) {
  using enum Activity;
  engine_.wait_for_room_for_panel(k);
  engine_.factorise(tile(k, k), urgent_if(true, hints_for(k, k, k, potrf)));
  if (is_mixed())
    engine_.invert(inverses_[k], tile(k, k), urgent_if(true, hints_for(k, k, k, trsm)));
  for (std::size_t i = k + 1; i < side_; ++i) {
    submit_diagonal_solve(tile(i, k), k, urgent_if(i == k + 1, hints_for(i, k, k, trsm)));
    for (std::size_t j = k + 1; j <= i; ++j) {
      engine_.update(tile(i, j), tile(i, k), tile(j, k), Transpose::yes,
                     urgent_if(i == k + 1, hints_for(i, j, k, i == j ? syrk : gemm)));
    }
    products_ += i - k;
  }
  for (std::size_t i = k; i < side_; ++i) tile(i, k).drop_copies();
  if (is_mixed()) inverses_[k].drop_copies();
}

void TiledCholesky::submit_diagonal_solve(Tile& b, std::size_t k, SchedulingHints hints) {
  if (is_mixed()) {
    engine_.multiply(b, inverses_[k], Transpose::yes, hints);
  } else {
    engine_.solve(b, tile(k, k), hints);
  }
}

void TiledCholesky::submit_solve(TileRow& tile_row, std::size_t k, std::size_t row,
                                 Activity activity) {
  const SchedulingHints first = hints_for(row, k, k, activity);
  Tile& solved = tile_row[k].reduce(first);
  submit_diagonal_solve(solved, k, first);
  for (std::size_t j = k + 1; j < side_; ++j) {
    const SchedulingHints later = hints_for(row, j, k, activity);
    engine_.update(tile_row[j].at(tile(j, k).owner(), later), solved, tile(j, k), Transpose::yes,
                   later);
  }
  solved.drop_copies();
}

/// Step k of the solve for the design, and of its dot products.
void TiledCholesky::submit_whitening(std::size_t k) {
  if (!gram_) return;
  // In one process, it keeps pace with the diagonal, so that little of it is left at the end.
  submit_solve(solved_, k, rank_group_.size() > 1 ? side_ : k, Activity::solve);
  if (refines()) return;
  const Tile& solved = solved_[k].total();
  const SchedulingHints last = hints_for(side_, side_, k, Activity::solve);
  engine_.update(gram_->at(solved.owner(), last), solved, solved, Transpose::yes, last);
}

/// With Y = D' R⁻¹ from the rounded factor, D'Y' + YD - Y R Y' is D' R⁻¹ D but for the square of
/// Y's error. That holds even for values that belie the model, whose own errors would be far larger
/// than Rounding expects. R is generated anew, as H + H', so the sum is (D' - YH')Y' and its
/// mirror.
void TiledCholesky::submit_refinement() {
  for (std::size_t k = side_; k-- > 0;) {
    const auto back = [&](std::size_t j) {
      SchedulingHints later = hints_for(3 * side_, side_ - j, side_ - k, Activity::solve);
      later.step = static_cast<std::uint32_t>(k);
      return later;
    };
    Tile& solved = solved_[k].reduce(back(k));
    engine_.multiply(solved, inverses_[k], Transpose::no, back(k));
    for (std::size_t j = k; j-- > 0;) {
      engine_.update(solved_[j].at(tile(k, j).owner(), back(j)), solved, tile(k, j), Transpose::no,
                     back(j));
    }
    for (std::size_t i = k; i < side_; ++i) {
      engine_.regenerate(residual_[i].at(node_of(generators_, i, k), back(0)), solved, points_[i],
                         points_[k], back(0));
    }
  }
  const SchedulingHints last{.activity = Activity::solve};
  for (std::size_t k = 0; k < side_; ++k) {
    engine_.update(gram_->at(tile(k, k).owner(), last), residual_[k].reduce(last),
                   solved_[k].total(), Transpose::yes, last);
  }
}

Solver::Factorisation TiledCholesky::collect() {
  std::vector<TileStats> tile_stats(side_);
  for (std::size_t k = 0; k < side_; ++k) {
    if (tile(k, k).is_here()) tile_stats[k] = tile(k, k).read_stats();
    if (tile_stats[k].failed_pivot != 0) break;  // The later ones may not have been written.
  }
  const auto stats_by_rank = rank_group_.gather(tile_stats);
  if (!rank_group_.is_first()) return {};

  Solver::Factorisation result;
  for (std::size_t k = 0; k < side_; ++k) {
    const TileStats& stats = std::get<0>(stats_by_rank[tile(k, k).owner()])[k];
    if (stats.failed_pivot != 0) {
      return {.singular_at = std::min(blocks_.begin(k) + stats.failed_pivot, blocks_.end(k)) - 1};
    }
    result.log_determinant += stats.log_determinant;
  }
  if (!gram_) return result;
  gram_->total().read([&](const TileView& negated) {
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

std::vector<double> TiledCholesky::multiply(std::vector<double> numbers, std::size_t columns) {
  rank_group_.broadcast(numbers, columns);
  TileRow given = make_tile_row(columns, Tile::everywhere);
  TileRow negated = make_tile_row(columns, 0);
  write_thin(given, numbers);
  for (DistributedSum& sum : negated) sum.total().write(zeros);
  engine_.run(tiles_.size(), [&] {
    const SchedulingHints any{.activity = Activity::solve};
    for (std::size_t i = 0; i < side_; ++i) {
      for (std::size_t k = 0; k <= i; ++k) {
        engine_.update(negated[i].at(tile(i, k).owner(), any), given[k].total(), tile(i, k),
                       Transpose::yes, any);
      }
      negated[i].reduce(any);
    }
  });

  for (std::size_t i = 0; i < side_; ++i) {
    negated[i].total().read([&](const TileView& from) {
      std::transform(from.doubles(), from.doubles() + (blocks_.end(i) - blocks_.begin(i)) * columns,
                     numbers.data() + blocks_.begin(i) * columns, std::negate{});
    });
  }
  return numbers;
}

void TiledCholesky::krige(std::vector<table::Site> places, std::size_t support,
                          const BatchReader& read) {
  rank_group_.broadcast(places, support);
  solve_batches(places, support, false, read);
}

/// The identity is the covariance of a nugget alone, with each site as a sample of its own.
void TiledCholesky::invert(const BatchReader& read) {
  engine_.use({.variables = 1, .diagonal = {1}, .nuggets = {1}}, {});
  std::vector<table::Site> numbered(sites_.size());
  for (std::size_t i = 0; i < numbered.size(); ++i)
    numbered[i].sample = static_cast<std::int32_t>(i);
  std::swap(sites_, numbered);
  write_sites();
  std::swap(sites_, numbered);
  solve_batches(numbered, 1, true, read);
}

/// A few sets of tiles take turns: while the host reads one batch's result and writes the next
/// one's places, the workers have the others.
void TiledCholesky::solve_batches(std::span<const table::Site> places, std::size_t support,
                                  bool is_identity, const BatchReader& read) {
  const yoke::detail::Blocks batches{places.size() / support, engine_.layout().batch};
  const std::size_t rows = batches.length;
  std::vector<BatchTiles> slots;
  while (slots.size() < engine_.layout().batches) {
    slots.push_back({engine_.make_points(rows * support), make_tile_row(rows),
                     DistributedSum(engine_, rows, solved_.front().total().rows() + 1, 0)});
  }
  rank_group_.barrier();

  engine_.run(batches.count() * side_ * (side_ + 5) / (is_identity ? 5 : 2), [&] {
    for (std::size_t batch = 0; batch < batches.count() + slots.size(); ++batch) {
      BatchTiles& slot = slots[batch % slots.size()];
      if (batch >= slots.size()) {
        slot.sums.total().read([&, done = batch - slots.size()](const TileView& sums) {
          read(batches.begin(done), batches.end(done), sums);
        });
      }
      if (batch < batches.count()) {
        write_points(slot.points,
                     {places.data() + batches.begin(batch) * support,
                      places.data() + batches.end(batch) * support},
                     engine_.lookup(), 0, support);
        slot.sums.total().write(zeros);
        submit_batch(slot, batch, is_identity ? batches.begin(batch) / blocks_.length : 0);
      }
      engine_.throttle();
    }
  });
}

/// Earlier batches go first. The batch's tiles before `first_step` would be zeros.
void TiledCholesky::submit_batch(BatchTiles& slot, std::size_t batch, std::size_t first_step) {
  const std::size_t row = batch * side_;
  for (std::size_t k = first_step; k < side_; ++k) {
    Tile& work = slot.work[k].total();
    work.precision_diagonal = {mean_precision_diagonal_ / batch_leniency,
                               tile(k, k).precision_diagonal.rows};
    engine_.generate(work, slot.points, points_[k], format_, hints_for(row, k, 0, Activity::krige));
  }
  for (std::size_t k = first_step; k < side_; ++k) {
    submit_solve(slot.work, k, row, Activity::krige);
    products_ += side_ - 1 - k;
    const SchedulingHints last = hints_for(row, k, k, Activity::krige);
    engine_.gather(slot.sums.at(tile(k, k).owner(), last), slot.work[k].total(), solved_[k].total(),
                   last);
  }
  slot.sums.reduce(hints_for(row, side_ - 1, side_ - 1, Activity::krige));
}

Effort TiledCholesky::take_effort() {
  Effort effort = gather_effort(rank_group_, engine_, blocks_.end(side_ - 1));
  effort.products = std::exchange(products_, 0);
  return effort;
}

}  // namespace yoke::geo::detail
