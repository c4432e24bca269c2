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
constexpr double batch_leniency = 100;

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
      side_(blocks_.count()) {
  for (std::size_t i = 0; i < side_; ++i) {
    const std::size_t count = blocks_.end(i) - blocks_.begin(i);
    write_points(points_.emplace_back(padded(count), 3),
                 std::span(sites.points).subspan(blocks_.begin(i), count), i);
    for (std::size_t j = 0; j <= i; ++j) tiles_.emplace_back(points_[i].rows(), points_[j].rows());
  }
  if (demand.thin_rows == 0) return;
  solved_ = make_strip(demand.thin_rows);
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
    correlation_->change(parameters, host_);
  } else {
    correlation_.emplace(parameters, host_);
  }
  // Rounding might let the factorisation get past a repeated place.
  if (correlation_->lookup().field_share == 1) {
    const auto repeat = std::ranges::adjacent_find(sites_.points);
    if (repeat != sites_.points.end()) return {.singular_at = repeat + 1 - sites_.points.begin()};
  }
  engine_.use(*correlation_);

  format_ = choose_format();
  Result result = attempt(design);
  if (result.singular_at && format_ != Format::doubles) {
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
    for (std::size_t j = 0; j <= i; ++j) tile(i, j).stiffness = of_row;
  }
  engine_.use(Rounding(execution.accuracy, side_));
  return Format::floats;
}

Factor::Result Factor::attempt(std::span<const double> design) {
  const auto submit_solve_and_dot = [this](std::size_t k) {
    if (!gram_) return;
    submit_solve(solved_, k, side_);
    engine_.update(*gram_, solved_[k], solved_[k], turn(side_, side_, k));
  };
  const bool overlap = !engine_.execution().synchronous;

  write_thin(solved_, design);
  if (gram_) gram_->write([](std::span<double> /*zeros*/) {});
  engine_.expect(side_ * (side_ + 1) * (side_ + 8) / 6 + side_);
  submit_generation();
  engine_.end_phase();
  for (std::size_t k = 0; k < side_ && !engine_.abandoned(); ++k) {
    submit_panel(k);
    if (overlap) submit_solve_and_dot(k);
  }
  engine_.end_phase();
  for (std::size_t k = 0; k < side_ && !overlap && !engine_.abandoned(); ++k) {
    submit_solve_and_dot(k);
  }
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
  for (std::size_t i = k + 1; i < side_; ++i) {
    engine_.solve(tile(i, k), tile(k, k), turn(i, k, k, i == k + 1));
    for (std::size_t j = k + 1; j <= i; ++j) {
      engine_.update(tile(i, j), tile(i, k), tile(j, k), turn(i, j, k, i == k + 1));
    }
  }
}

void Factor::submit_solve(Strip& strip, std::size_t k, std::size_t row) {
  engine_.solve(strip[k], tile(k, k), turn(row, k, k));
  for (std::size_t j = k + 1; j < side_; ++j) {
    engine_.update(strip[j], strip[k], tile(j, k), turn(row, j, k));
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
        result.gram.push_back(-negated[std::min(i, j) * size + std::max(i, j)]);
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
    for (std::size_t k = 0; k <= i; ++k) engine_.update(negated[i], given[k], tile(i, k), {});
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
    work[k].stiffness = mean_stiffness_ / batch_leniency;
    engine_.generate(work[k], places, points_[k], format_, turn(row, k, 0));
  }
  for (std::size_t k = 0; k < side_; ++k) {
    submit_solve(work, k, row);
    engine_.gather(sums, work[k], solved_[k], turn(row, k, k));
  }
}

Effort Factor::take_effort() {
  Effort effort = engine_.take_effort();
  effort.precision_raised = std::exchange(precision_raised_, 0);
  return effort;
}

}  // namespace yoke::geo::detail
