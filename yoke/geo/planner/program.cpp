#include <iterator>
#include <span>
#include <utility>

#include <yoke/geo/planner/bound.hpp>
#include <yoke/geo/planner/program.hpp>
#include <yoke/geo/planner/simplex.hpp>

namespace yoke::geo::detail {
namespace {

/// One step of the program, or several that are joined.
struct LpStep {
  PerKernel tasks;
  double length = 0;
  /// How often the objective counts a second that is spent here: once for each end that it delays.
  double weight = 0;
};

/// Where a step goes if `many` are joined into `few`. The first stays alone: its constraints
/// differ.
std::size_t joined_step(std::size_t step, std::size_t many, std::size_t few) {
  return step == 0 ? 0 : 1 + (step - 1) * (few - 1) / (many - 1);
}

std::vector<LpStep> steps_of(std::size_t side, double last_row, std::size_t count) {
  std::vector<LpStep> steps(count);
  for (std::size_t step = 0; step < side; ++step) {
    LpStep& joined = steps[joined_step(step, side, count)];
    joined.length += 1;
    joined.weight += static_cast<double>(side - step);
    for (const std::size_t sum : {2 * step, 2 * step + 1}) {
      for (std::size_t row = (sum + 1) / 2; row <= sum && row < side; ++row) {
        const double size = size_of_tile(row, sum - row, side, last_row);
        joined.tasks[Kernel::generate] += size;
        joined.tasks.add_tile(row, sum - row, size);
      }
    }
  }
  for (LpStep& step : steps) step.weight /= step.length;
  return steps;
}

/// Resources whose rates are in proportion act as one with the sum of their rates.
struct ResourcePools {
  std::vector<PerKernel> rates;
  std::vector<std::size_t> of_resource;
};

/// Whether both run the same kernels, at rates whose ratios differ by at most `tolerance`.
bool in_proportion(const PerKernel& one, const PerKernel& other, double tolerance) {
  double least = never;
  double most = 0;
  for (const Kernel kernel : all_kernels) {
    if ((one[kernel] > 0) != (other[kernel] > 0)) return false;
    if (one[kernel] == 0) continue;
    least = std::min(least, one[kernel] / other[kernel]);
    most = std::max(most, one[kernel] / other[kernel]);
  }
  return most <= least * (1 + tolerance);
}

/// Gives up, with resources left over, once there are more than `most` pools.
ResourcePools pool(const std::vector<PerKernel>& resources, double tolerance, std::size_t most) {
  ResourcePools pools;
  for (const PerKernel& resource : resources) {
    if (pools.rates.size() > most) break;
    const auto like = std::ranges::find_if(pools.rates, [&](const PerKernel& rates) {
      return in_proportion(resource, rates, tolerance);
    });
    const auto index = static_cast<std::size_t>(like - pools.rates.begin());
    if (like == pools.rates.end()) pools.rates.emplace_back();
    for (const Kernel kernel : all_kernels) pools.rates[index][kernel] += resource[kernel];
    pools.of_resource.push_back(index);
  }
  return pools;
}

/// The program, in a form with the same optimum and few coefficients. Its variables are the growth
/// of G and F in each step, the fraction of a step's tasks of a type that a resource runs, and the
/// running sums that constraints 3 and 5 leave to spare. A step's `span` is the longest that any
/// resource factorises in it, so constraints 3 and 4 need not be stated for each.
class LinearProgram {
 public:
  /// `first_generation` is the least G(1), from constraint 6.
  LinearProgram(std::vector<PerKernel> rates, std::vector<LpStep> steps, double first_generation)
      : rates_(std::move(rates)), steps_(std::move(steps)), unit_(typical_step()) {
    for (std::size_t step = 0; step < steps_.size(); ++step) add_rows(step);
    rows_.push_back({Simplex::no_row, {}, {}, std::vector(rates_.size(), Simplex::no_row)});
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      add_ends(step, step == 0 ? first_generation / unit_ : 0);
      for (const Kernel kernel : all_kernels) add_fractions(step, kernel);
    }
  }

  [[nodiscard]] LpSolution solve(Basis& basis) const {
    const std::vector<double> values = simplex_.solve(basis);
    LpSolution optimum{.tasks = std::vector<PerKernel>(rates_.size())};
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      const Ends& ends = ends_[step];
      const double growth = unit_ * (values[ends.span] + values[ends.wait]);
      optimum.seconds += growth;
      optimum.objective += steps_[step].weight * (growth + unit_ * values[ends.generation]);
    }
    for (const Fraction& part : fractions_) {
      optimum.tasks[part.resource][part.kernel] += part.of * std::max(0.0, values[part.variable]);
    }
    return optimum;
  }

 private:
  struct StepRows {
    int lead;                     ///< Constraint 3: F stays ahead of G.
    std::vector<int> generation;  ///< Constraint 2, for each resource.
    std::vector<int> span;        ///< Constraint 4.
    std::vector<int> total;       ///< Constraint 5.
    std::vector<int> whole;       ///< Constraint 1, for each kernel.
  };
  /// G grows by `generation`, and F by `span` and `wait`.
  struct Ends {
    int generation, span, wait;
  };
  struct Fraction {
    int variable;
    std::size_t resource;
    Kernel kernel;
    double of;
  };

  /// The unit of time, which makes the solver's tolerances relative ones.
  [[nodiscard]] double typical_step() const {
    double seconds = 0;
    for (const Kernel kernel : all_kernels) {
      double rate = 0;
      for (const PerKernel& rates : rates_) rate += rates[kernel];
      for (const LpStep& step : steps_) seconds += rate > 0 ? step.tasks[kernel] / rate : 0;
    }
    return seconds / static_cast<double>(steps_.size());
  }

  void add_rows(std::size_t step) {
    StepRows rows{.lead = simplex_.equal_to(0)};
    for (const PerKernel& rates : rates_) {
      const bool generates = rates[Kernel::generate] > 0;
      rows.generation.push_back(generates ? simplex_.at_most_zero() : Simplex::no_row);
      rows.span.push_back(simplex_.at_most_zero());
      rows.total.push_back(simplex_.equal_to(0));
    }
    for (const Kernel kernel : all_kernels) {
      rows.whole.push_back(simplex_.equal_to(steps_[step].tasks[kernel] > 0 ? 1 : 0));
    }
    rows_.push_back(std::move(rows));
  }

  /// A running sum: what one step has to spare, the next may use.
  void add_spare(int row, int next_row) {
    simplex_.variable(0);
    simplex_.enter(row, 1);
    simplex_.enter(next_row, -1);
  }

  void add_ends(std::size_t step, double least_generation) {
    const StepRows& rows = rows_[step];
    const StepRows& next = rows_[step + 1];
    const double weight = steps_[step].weight;
    const double last_part = 1 / steps_[step].length;
    Ends& ends = ends_.emplace_back();

    ends.generation = simplex_.variable(weight, least_generation);
    simplex_.enter(rows.lead, 1);
    for (const int row : rows.generation) simplex_.enter(row, -1);

    ends.span = simplex_.variable(weight);
    simplex_.enter(rows.lead, last_part - 1);
    simplex_.enter(next.lead, -last_part);
    for (const int row : rows.span) simplex_.enter(row, -1);
    for (const int row : rows.total) simplex_.enter(row, -1);

    ends.wait = simplex_.variable(weight);
    simplex_.enter(rows.lead, -1);
    for (const int row : rows.total) simplex_.enter(row, -1);

    add_spare(rows.lead, next.lead);
    for (std::size_t r = 0; r < rates_.size(); ++r) add_spare(rows.total[r], next.total[r]);
  }

  void add_fractions(std::size_t step, Kernel kernel) {
    const double tasks = steps_[step].tasks[kernel];
    const StepRows& rows = rows_[step];
    for (std::size_t r = 0; r < rates_.size(); ++r) {
      if (rates_[r][kernel] == 0) continue;
      const double time = tasks / rates_[r][kernel] / unit_;
      fractions_.push_back({simplex_.variable(0), r, kernel, tasks});
      simplex_.enter(rows.whole[static_cast<std::size_t>(kernel)], 1);
      if (kernel != Kernel::generate) simplex_.enter(rows.span[r], time);
      if (kernel == Kernel::generate && step > 0) simplex_.enter(rows.generation[r], time);
      simplex_.enter(rows.total[r], time);
    }
  }

  std::vector<PerKernel> rates_;
  std::vector<LpStep> steps_;
  double unit_;
  Simplex simplex_;
  std::vector<StepRows> rows_;  ///< With an empty set after the last step.
  std::vector<Ends> ends_;
  std::vector<Fraction> fractions_;
};

/// Spreads the basis of a program with `few` steps over one with `many`. Every step has the same
/// variables and rows, and mostly shares its tasks as its neighbours do.
Basis refine(const Basis& coarse, std::size_t few, std::size_t many) {
  const auto part = [&](const std::vector<std::uint8_t>& all, std::size_t step) {
    return std::span(all).subspan(all.size() / few * step, all.size() / few);
  };
  // A basis has as many members as rows. Only a step of which that is true can be repeated.
  const auto repeatable = [&](std::size_t step) {
    return std::ranges::count(part(coarse.variables, step), Basis::basic) +
               std::ranges::count(part(coarse.rows, step), Basis::basic) ==
           std::ssize(part(coarse.rows, step));
  };
  Basis fine;
  std::size_t previous = few;
  for (std::size_t step = 0; step < many; ++step) {
    std::size_t source = joined_step(step, many, few);
    if (std::exchange(previous, source) == source) {
      while (source + 1 < few && !repeatable(source)) ++source;
    }
    std::ranges::copy(part(coarse.variables, source), std::back_inserter(fine.variables));
    std::ranges::copy(part(coarse.rows, source), std::back_inserter(fine.rows));
  }
  return fine;
}

/// From a cold start, the simplex method's time grows with the square of the steps. So each program
/// starts from the optimum of one with fewer.
LpSolution solve_by_refining(const std::vector<PerKernel>& rates, std::size_t side, double last_row,
                             std::size_t steps, double first_generation, Basis& basis) {
  constexpr std::size_t solved_cold = 12;
  if (steps > solved_cold) {
    const std::size_t few = steps / 2 + 1;
    solve_by_refining(rates, side, last_row, few, first_generation, basis);
    basis = refine(basis, few, steps);
  }
  return LinearProgram(rates, steps_of(side, last_row, steps), first_generation).solve(basis);
}

}  // namespace

LpSolution solve_program(const std::vector<PerKernel>& resources, std::size_t side,
                         ProgramSize limit, double last_row) {
  constexpr double rounding = 1e-12;
  constexpr std::size_t sets_of_kernels = 1U << all_kernels.size();
  ResourcePools pools = pool(resources, rounding, limit.resources);
  const bool pooled_exactly = pools.rates.size() <= limit.resources;
  // Past a factor of 1,000, what still keeps pools apart is the kernels that they can run.
  for (double tolerance = 0.02; pools.rates.size() > limit.resources; tolerance *= 1.5) {
    if (tolerance > 1'000) {
      pools = pool(resources, never, sets_of_kernels);
      break;
    }
    pools = pool(resources, tolerance, limit.resources);
  }

  double first_generation = never;
  for (const PerKernel& rates : resources) {
    if (rates[Kernel::generate] == 0) continue;
    first_generation =
        std::min(first_generation, size_of_tile(0, 0, side, last_row) / rates[Kernel::generate]);
  }
  const std::size_t steps =
      std::min(side, std::max<std::size_t>(limit.cells / pools.rates.size(), 4));
  Basis basis;
  LpSolution optimum =
      solve_by_refining(pools.rates, side, last_row, steps, first_generation, basis);
  optimum.exact = pooled_exactly && steps == side;

  const auto pooled = std::exchange(optimum.tasks, std::vector<PerKernel>(resources.size()));
  for (std::size_t r = 0; r < resources.size(); ++r) {
    const std::size_t index = pools.of_resource[r];
    for (const Kernel kernel : all_kernels) {
      if (resources[r][kernel] == 0) continue;
      optimum.tasks[r][kernel] =
          pooled[index][kernel] * resources[r][kernel] / pools.rates[index][kernel];
    }
  }
  return optimum;
}

LpSolution solve_program(const Cluster& cluster, std::size_t side, double last_row) {
  std::vector<PerKernel> resources;
  for (const NodeKind& kind : cluster.nodes) {
    for (const Workers& workers : kind.workers) {
      PerKernel& rates = resources.emplace_back(rates_of(workers));
      for (double& rate : rates.values) rate *= static_cast<double>(kind.count);
    }
  }
  return solve_program(resources, side, {.resources = 32, .cells = 12'000}, last_row);
}

double lp_seconds(const Cluster& cluster, std::size_t side) {
  check_nodes(cluster, side);
  return side == 0 ? 0 : solve_program(cluster, side).seconds;
}

}  // namespace yoke::geo::detail
