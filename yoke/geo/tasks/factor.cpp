#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include <yoke/geo/stiffness.hpp>
#include <yoke/geo/tasks/factor.hpp>

namespace yoke::geo::detail {
namespace {

/// One scale of priority for all phases: for the task that works on tile (i, j) in step k. The sum
/// of the three says how far along the critical path its result is first needed.
Turn turn(std::size_t i, std::size_t j, std::size_t k, bool urgent = false) {
  const std::size_t distance = std::min<std::size_t>(i + j + k, std::numeric_limits<int>::max());
  return {-static_cast<int>(distance), urgent};
}

/// A prediction's rounding errors are its own, where those of all sites add up in the likelihood.
/// So a batch can be weighed as if it were this much less stiff.
constexpr double batch_leniency = 16;

double mean(std::span<const double> numbers) {
  return std::reduce(numbers.begin(), numbers.end()) / static_cast<double>(numbers.size());
}

}  // namespace

Factor::Factor(const Sites& sites, const Demand& demand, const Execution& execution,
               const Device& device)
    : sites_(sites),
      host_(device.host()),
      engine_(demand, execution, device),
      blocks_{sites.size(), engine_.layout().tile},
      side_(blocks_.count()),
      for_kriging_(demand.places > 0) {
  for (std::size_t i = 0; i < side_; ++i) {
    const std::size_t count = blocks_.end(i) - blocks_.begin(i);
    write_points(points_.emplace_back(padded(count), 3),
                 std::span(sites.points).subspan(blocks_.begin(i), count), i);
    for (std::size_t j = 0; j <= i; ++j) tiles_.emplace_back(points_[i].rows(), points_[j].rows());
    if (execution.precision == Precision::mixed) {
      inverses_.emplace_back(points_[i].rows(), points_[i].rows());
    }
  }
  if (demand.thin_rows == 0) return;
  solved_ = make_strip(demand.thin_rows);
  residual_ = make_strip(demand.thin_rows);
  gram_.emplace(demand.thin_rows, demand.thin_rows);
}

Strip Factor::make_strip(std::size_t rows) const {
  Strip strip;
  for (const Tile& points : points_) strip.emplace_back(rows, points.rows());
  return strip;
}

void Factor::write_thin(Strip& strip, std::span<const double> by_site) const {
  for (std::size_t k = 0; k < strip.size(); ++k) {
    const std::size_t rows = strip[k].rows();
    strip[k].write([&](std::span<double> to) {
      std::copy(by_site.data() + blocks_.begin(k) * rows, by_site.data() + blocks_.end(k) * rows,
                to.begin());
    });
  }
}

Factor::Result Factor::compute(const Parameters& parameters, std::span<const double> design) {
  if (correlation_) {
    correlation_->change(parameters);
  } else {
    correlation_.emplace(parameters);
  }
  // Rounding might let the factorisation get past a repeated place.
  if (correlation_->lookup().field_share == 1) {
    const auto repeat = std::ranges::adjacent_find(sites_.points);
    if (repeat != sites_.points.end()) return {.singular_at = repeat + 1 - sites_.points.begin()};
  }
  engine_.use(*correlation_);

  format_ = choose_format();
  Result result = attempt(design);
  if (result.singular_at && is_mixed()) {
    ++precision_raised_;
    format_ = Format::doubles;
    result = attempt(design);
  }
  return result;
}

/// For mixed precision, also tells each tile how stiff its rows are.
Format Factor::choose_format() {
  const Execution& execution = engine_.execution();
  if (execution.precision == Precision::full || side_ == 1) return Format::doubles;
  const std::vector<double> stiffness = stiffness_of(sites_, *correlation_, host_);
  mean_stiffness_ = mean(stiffness);
  if (!Rounding::can_pack(execution.accuracy, sites_.size(), mean_stiffness_)) {
    ++precision_raised_;
    return Format::doubles;
  }
  for (std::size_t i = 0; i < side_; ++i) {
    const double of_row =
        mean({stiffness.data() + blocks_.begin(i), stiffness.data() + blocks_.end(i)});
    tile(i, i).stiffness = {of_row, of_row};
    for (std::size_t j = 0; j < i; ++j) tile(i, j).stiffness = {of_row, tile(j, j).stiffness.rows};
  }
  engine_.use(Rounding(execution.accuracy, side_));
  return Format::floats;
}

Factor::Result Factor::attempt(std::span<const double> design) {
  write_thin(solved_, design);
  if (refines()) write_thin(residual_, design);
  if (gram_) gram_->write([](std::span<double> /*zeros*/) {});
  engine_.expect(tiles_.size() * (side_ + (refines() ? 14 : 8)) / 3 + side_);

  const bool overlap = !engine_.execution().synchronous;
  submit_generation();
  engine_.end_phase();
  for (std::size_t k = 0; k < side_ && !engine_.abandoned(); ++k) {
    submit_panel(k);
    if (overlap) submit_whitening(k);
  }
  engine_.end_phase();
  for (std::size_t k = 0; k < side_ && !overlap && !engine_.abandoned(); ++k) submit_whitening(k);
  engine_.end_phase();
  if (refines() && !engine_.abandoned()) submit_refinement();
  engine_.wait();
  return collect();
}

/// Along the antidiagonals, which is the order of priority.
void Factor::submit_generation() {
  for (std::size_t sum = 0; sum < 2 * side_ - 1; ++sum) {
    for (std::size_t i = (sum + 1) / 2; i <= std::min(sum, side_ - 1); ++i) {
      const std::size_t j = sum - i;
      engine_.generate(tile(i, j), points_[i], points_[j], format_, turn(i, j, 0));
    }
  }
}

/// The critical path goes from each diagonal tile through the one below it to the next.
void Factor::submit_panel(std::size_t k) {
  engine_.factorise(tile(k, k), turn(k, k, k, true));
  if (is_mixed()) engine_.invert(inverses_[k], tile(k, k), turn(k, k, k, true));
  for (std::size_t i = k + 1; i < side_; ++i) {
    submit_diagonal_solve(tile(i, k), k, turn(i, k, k, i == k + 1));
    for (std::size_t j = k + 1; j <= i; ++j) {
      engine_.update(tile(i, j), tile(i, k), tile(j, k), Way::forward, turn(i, j, k, i == k + 1));
    }
    products_ += i - k;
  }
}

void Factor::submit_diagonal_solve(Tile& b, std::size_t k, Turn turn) {
  if (is_mixed()) {
    engine_.multiply(b, inverses_[k], Way::forward, turn);
  } else {
    engine_.solve(b, tile(k, k), turn);
  }
}

void Factor::submit_solve(Strip& strip, std::size_t k, std::size_t row) {
  submit_diagonal_solve(strip[k], k, turn(row, k, k));
  for (std::size_t j = k + 1; j < side_; ++j) {
    engine_.update(strip[j], strip[k], tile(j, k), Way::forward, turn(row, j, k));
  }
}

/// Step k of the solve for the design, and of its dot products.
void Factor::submit_whitening(std::size_t k) {
  if (!gram_) return;
  submit_solve(solved_, k, side_);
  if (refines()) return;
  engine_.update(*gram_, solved_[k], solved_[k], Way::forward, turn(side_, side_, k));
}

/// With Y = D' R⁻¹ from the rounded factor, D'Y' + YD - Y R Y' is D' R⁻¹ D but for the square of
/// Y's error. That holds even for values that belie the model, whose own errors would be far larger
/// than Rounding expects. R is generated anew, as H + H', so the sum is (D' - YH')Y' and its
/// mirror.
void Factor::submit_refinement() {
  for (std::size_t k = side_; k-- > 0;) {
    const auto back = [&](std::size_t j) { return turn(3 * side_, side_ - j, side_ - k); };
    engine_.multiply(solved_[k], inverses_[k], Way::back, back(k));
    for (std::size_t j = k; j-- > 0;) {
      engine_.update(solved_[j], solved_[k], tile(k, j), Way::back, back(j));
    }
    for (std::size_t i = k; i < side_; ++i) {
      engine_.regenerate(residual_[i], solved_[k], points_[i], points_[k], back(0));
    }
  }
  for (std::size_t k = 0; k < side_; ++k) {
    engine_.update(*gram_, residual_[k], solved_[k], Way::forward, {});
  }
}

Factor::Result Factor::collect() {
  Result result;
  for (std::size_t k = 0; k < side_; ++k) {
    const Note note = tile(k, k).read_note();
    if (note.failed_pivot != 0) {
      return {.singular_at = std::min(blocks_.begin(k) + note.failed_pivot, blocks_.end(k)) - 1};
    }
    result.log_determinant += note.log_determinant;
  }
  if (!gram_) return result;
  gram_->read([&, size = gram_->rows()](std::span<const double> negated) {
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j) {
        const double lower = negated[std::min(i, j) * size + std::max(i, j)];
        const double upper = negated[std::max(i, j) * size + std::min(i, j)];
        result.gram.push_back(refines() ? -(lower + upper) : -lower);
      }
    }
  });
  return result;
}

std::vector<double> Factor::multiply(std::span<const double> numbers) {
  Strip given = make_strip(1);
  Strip negated = make_strip(1);
  write_thin(given, numbers);
  write_thin(negated, std::vector<double>(numbers.size()));
  engine_.expect(tiles_.size());
  for (std::size_t i = 0; i < side_; ++i) {
    for (std::size_t k = 0; k <= i; ++k) {
      engine_.update(negated[i], given[k], tile(i, k), Way::forward, {});
    }
  }
  engine_.wait();

  std::vector<double> product(numbers.size());
  for (std::size_t i = 0; i < side_; ++i) {
    negated[i].read([&](std::span<const double> from) {
      for (std::size_t site = blocks_.begin(i); site < blocks_.end(i); ++site) {
        product[site] = -from[site - blocks_.begin(i)];
      }
    });
  }
  return product;
}

void Factor::submit_batch(const Tile& places, Strip& work, Tile& sums, std::size_t batch) {
  const std::size_t row = batch * side_;
  for (std::size_t k = 0; k < side_; ++k) {
    work[k].stiffness = {mean_stiffness_ / batch_leniency, tile(k, k).stiffness.rows};
    engine_.generate(work[k], places, points_[k], format_, turn(row, k, 0));
  }
  for (std::size_t k = 0; k < side_; ++k) {
    submit_solve(work, k, row);
    products_ += side_ - 1 - k;
    engine_.gather(sums, work[k], solved_[k], turn(row, k, k));
  }
}

Effort Factor::take_effort() {
  Effort effort = engine_.take_effort();
  effort.products = std::exchange(products_, 0);
  effort.precision_raised = std::exchange(precision_raised_, 0);
  return effort;
}

}  // namespace yoke::geo::detail
