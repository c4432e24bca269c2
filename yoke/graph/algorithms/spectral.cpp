#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/tridiagonal.hpp>
#include <yoke/graph/algorithms/vector_algebra.hpp>
#include <yoke/graph/spectral.hpp>

namespace yoke::graph::detail {

/// The eigenvector of the largest eigenvalue: of Aᵀ, or for HITS, of A Aᵀ.
///
/// It is found by power iteration. If that is slow and the matrix is symmetric, the Lanczos method
/// takes over, which needs about the square root as many products, and has the same limit.
template <class Engine>
class LeadingVector {
 public:
  /// `options.start` is empty or has a largest value of 1.
  LeadingVector(Engine& engine, const EigenvectorOptions& options, bool for_hits)
      : engine_(engine),
        options_(options),
        algebra_(engine, options.weighted),
        x_(algebra_.vector(1, options.start)),
        y_(algebra_.vector()),
        is_symmetric_(for_hits || !engine.graph().directed()) {
    const Summary& summary = engine.graph().storage().summary;
    if (options.weighted && summary.max_weight >= std::numeric_limits<double>::min()) {
      unit_ = summary.max_weight;
    }
    // Adding a share of the vector damps eigenvalues that are as large but negative or complex.
    if (!for_hits) shift_ = is_symmetric_ ? 0.25 : 0.5;
    if (for_hits) authorities_ = algebra_.vector();
    converged_ = iterate();
  }

  EigenvectorResult eigenvector() && {
    // A cycle makes the eigenvalue at least as large as its lightest weight.
    const double least =
        options_.weighted ? engine_.graph().storage().summary.min_positive_weight : 1;
    const double value = converged_ && value_ * unit_ < least / 2 ? 0 : value_ * unit_;
    return {engine_.result(std::move(x_)), value, iterations_, converged_};
  }

  HitsResult hubs_and_authorities() && {
    const Vector hub = x_.view();
    const Vector authority = authorities_->view();
    const double authorities = algebra_.multiply(1 / unit_, hub, scaled(authority, 0, hub)).size;
    const double hubs = algebra_.blend(scaled(hub, 1, hub)).size;
    algebra_.blend(scaled(hub, authorities > 0 ? 1 / hubs : 0, hub));
    algebra_.blend(scaled(authority, authorities > 0 ? 1 / authorities : 0, authority));
    return {engine_.result(std::move(x_)), engine_.result(std::move(*authorities_)), iterations_,
            converged_};
  }

 private:
  /// The two latest vectors of the Lanczos method, which are kept as they come, with their lengths.
  struct LanczosPair {
    Vector current;
    Vector previous;
    double length = 1;
    double previous_length = std::numeric_limits<double>::infinity();
  };

  BlendSums multiply(double factor, Vector input, const Blend& how) {
    engine_.report({"iterations", iterations_, 0});
    if (!authorities_) return algebra_.multiply(factor / unit_, input, how);
    algebra_.multiply(1 / unit_, input, scaled(authorities_->view(), 0, input));
    return algebra_.multiply(factor / unit_, authorities_->view(), how, true);
  }

  void normalise() {
    const Vector x = x_.view();
    const double squares = algebra_.blend({x, 1, x, 0, x, 0}).squares;
    if (squares > 0) algebra_.blend(scaled(x, 1 / std::sqrt(squares), x));
  }

  bool iterate() {
    const Vector x = x_.view();
    const Vector y = y_.view();
    normalise();
    double last_change = std::numeric_limits<double>::infinity();
    while (iterations_ < options_.max_iterations) {
      const BlendSums product = multiply(1, x, scaled(y, 0, x));
      ++iterations_;
      value_ = std::sqrt(product.squares);
      if (value_ == 0) return true;
      const double length = std::sqrt(1 + shift_ * (shift_ + 2 * product.product / value_));
      const BlendSums step = algebra_.blend({x, shift_ / length, x, 1 / (value_ * length), y});
      if (step.change <= options_.tolerance * step.size) return true;
      const bool is_slow =
          step.change > std::exchange(last_change, step.change) / 2 && iterations_ > 3;
      if (is_symmetric_ && is_slow && options_.max_iterations - iterations_ > 2) {
        // The residual is measured by its length, and the change by its sum.
        const double spread = step.size / std::sqrt(engine_.graph().vertices());
        improve_by_lanczos(std::max(options_.tolerance * spread / 4, 1e-14));
      }
    }
    return false;
  }

  /// Moves on by one vector, and returns the entry of the diagonal that goes with the last.
  double lanczos_step(LanczosPair& pair) {
    const double back = -pair.length / pair.previous_length;
    const Blend next{pair.previous, 0, pair.current, back, pair.previous};
    const double entry = multiply(1 / pair.length, pair.current, next).product / pair.length;
    const Blend across{pair.previous, -entry / pair.length, pair.current, 1, pair.previous};
    pair = {pair.previous, pair.current, std::sqrt(algebra_.blend(across).squares), pair.length};
    return entry;
  }

  /// The best mixture of the Lanczos vectors, once its residual is this share of the eigenvalue.
  std::vector<double> lanczos_mixture(LanczosPair pair, double wanted) {
    Tridiagonal matrix;
    std::vector<double> best;
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t steps = 1, next_look = 1;; ++steps) {
      matrix.diagonal.push_back(lanczos_step(pair));
      matrix.beside.push_back(pair.length);
      // One iteration is left for the test of convergence.
      const bool is_last =
          ++iterations_ + 1 >= options_.max_iterations || pair.length <= wanted * value_;
      if (steps < next_look && !is_last) continue;
      next_look = steps + 1 + steps / 32;
      Tridiagonal::Eigenpair top = matrix.largest();
      const double residual = pair.length * top.vector.back() / top.value;
      if (residual < least) best = std::move(top.vector);
      least = std::min(least, residual);
      // Once rounding has made the vectors lose their orthogonality, the residual rises again.
      if (is_last || least <= wanted || (least < 1e-9 && residual > 100 * least)) return best;
    }
  }

  /// The vectors are made twice, once to find their mixture and once to add it up, so that only two
  /// are ever stored.
  void improve_by_lanczos(double wanted) {
    auto spare = algebra_.vector();
    const Vector x = x_.view();
    LanczosPair pair{y_.view(), spare.view()};
    algebra_.blend(scaled(pair.current, 1, x));
    const std::vector<double> mixture = lanczos_mixture(pair, wanted);
    algebra_.blend(scaled(pair.current, 1, x));
    for (std::size_t i = 0; i < mixture.size(); ++i) {
      if (i > 0) lanczos_step(pair);
      algebra_.blend({x, i > 0 ? 1.0 : 0.0, x, mixture[i] / pair.length, pair.current});
    }
    normalise();
  }

  Engine& engine_;
  const EigenvectorOptions& options_;
  VectorAlgebra<Engine> algebra_;
  VertexArray<double> x_;
  VertexArray<double> y_;
  std::optional<VertexArray<double>> authorities_;
  bool is_symmetric_;
  double unit_ = 1;  ///< Weights are divided by this, so that no sum overflows.
  double shift_ = 0;
  double value_ = 0;
  std::uint32_t iterations_ = 0;
  bool converged_ = false;
};

template <class Engine>
EigenvectorResult find_eigenvector(Engine& engine, const EigenvectorOptions& options) {
  return LeadingVector(engine, options, false).eigenvector();
}

template <class Engine>
HitsResult find_hubs(Engine& engine, const EigenvectorOptions& options) {
  return LeadingVector(engine, options, true).hubs_and_authorities();
}

struct KatzSeries {
  KatzResult result;
  std::optional<double> growth;  ///< If it diverges, about how much each term exceeds the last.
};

/// How fast a series grows, from the sizes of its terms so far, if it surely diverges.
inline std::optional<double> divergence_of(const std::vector<double>& terms, const Graph& graph,
                                           bool is_last) {
  const std::size_t steps = terms.size() - 1;
  const double middle = terms[steps / 2];
  // With a symmetric matrix, a convergent series' terms shrink in length from the start. With
  // another they may grow for as long as there are walks, and then vanish. The first terms say too
  // little of the rate to stop at.
  const double bound = graph.directed() || steps < 40 ? 1e100 : 1e6 * std::sqrt(graph.vertices());
  const bool is_level = is_last && steps >= 100 && terms[steps] >= middle * (1 - 1e-9);
  if (terms[steps] <= bound * terms[0] && std::isfinite(terms[steps]) && !is_level) return {};
  // The latest terms are nearest to the limit, and an even number of them evens out a bipartite
  // graph.
  const std::size_t latest = std::min(steps, 2 + steps / 8 * 2);
  return std::pow(terms[steps] / terms[steps - latest], 1 / static_cast<double>(latest));
}

template <class Engine>
KatzSeries sum_katz_series(Engine& engine, const KatzOptions& options) {
  VectorAlgebra algebra(engine, options.weighted);
  auto sums = algebra.vector(0, options.start);
  auto others = algebra.vector();
  auto betas = algebra.vector(options.beta, options.betas);
  KatzResult result;
  BlendSums last{};
  std::vector<double> terms;
  while (!result.converged && result.iterations < options.max_iterations) {
    engine.report({"iterations", result.iterations++, 0});
    last = algebra.multiply(options.alpha, sums.view(),
                            {others.view(), 0, sums.view(), 1, betas.view()});
    std::swap(sums, others);
    terms.push_back(last.change);
    result.converged = std::isfinite(last.size) && last.change <= options.tolerance * last.size;
    const bool is_last = !result.converged && result.iterations == options.max_iterations;
    if (const auto growth = divergence_of(terms, engine.graph(), is_last)) return {{}, growth};
  }
  if (options.normalized && last.size > 0) {
    const Vector x = sums.view();
    // Dividing by the sum first keeps the squares in range.
    const double squares = algebra.blend(scaled(x, 1 / last.size, x)).squares;
    algebra.blend(scaled(x, 1 / std::sqrt(squares), x));
  }
  result.centralities = engine.result(std::move(sums));
  return {std::move(result), {}};
}

YOKE_GPU_INSTANCE EigenvectorResult find_eigenvector(CudaEngine&, const EigenvectorOptions&);
YOKE_GPU_INSTANCE HitsResult find_hubs(CudaEngine&, const EigenvectorOptions&);
YOKE_GPU_INSTANCE KatzSeries sum_katz_series(CudaEngine&, const KatzOptions&);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

namespace {

void require_tolerance(double tolerance) {
  if (tolerance > 0) return;
  throw InputError(fmt::format("the tolerance must be above 0, not {}", tolerance));
}

bool are_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

/// Returns `find(engine, options)`, once the options are checked and their start is scaled.
template <class Find>
auto run_leading(const Graph& graph, EigenvectorOptions options, std::string_view name, Find find) {
  require_tolerance(options.tolerance);
  const Graph& matrix = options.weighted ? graph.with_strengths() : graph;
  if (const double least = matrix.storage().summary.min_weight; options.weighted && least < 0) {
    throw InputError(fmt::format("{} needs weights of 0 or more, and one is {}", name, least));
  }
  std::vector<double> start(options.start.begin(), options.start.end());
  if (!start.empty()) {
    const auto [least, most] = std::ranges::minmax(start);
    if (!are_finite(start) || least < 0 || most == 0) {
      throw InputError("a start needs finite values of 0 or more, not all 0");
    }
    for (double& value : start) value /= most;
  }
  options.start = start;
  return run_linked(matrix, [&](auto& engine) { return find(engine, options); }, options.run);
}

template <class Result>
Remarks convergence_of(const Result& result, std::string_view name) {
  const std::string iterations = detail::counted(result.iterations, "iteration");
  Remarks said{
      .facts = {{"iterations", std::uint64_t{result.iterations}}, {"converged", result.converged}},
      .sentence = (result.converged ? "Converged in " : "Stopped after ") + iterations + "."};
  if (!result.converged) {
    said.warning = fmt::format("{} did not converge in {}; raise --max-iterations or --tolerance",
                               name, iterations);
  }
  return said;
}

/// Declares the parameters that all three have.
template <class Options, class Result>
auto describe_iteration(Result (*call)(const Graph&, const Options&), Algorithm algorithm) {
  algorithm.needs.passes = 50;
  detail::Descriptor descriptor(call, std::move(algorithm));
  descriptor.parameter(&Options::weighted, {"weighted", "use the edges' weights"})
      .parameter(&Options::start, {"start", "the values to start from"})
      .parameter(&Options::tolerance, {"tolerance", "stop at this change, as a share of the total"})
      .parameter(&Options::max_iterations,
                 {"max_iterations", "give up after so many iterations", 1});
  return descriptor;
}

}  // namespace

EigenvectorResult eigenvector(const Graph& graph, const EigenvectorOptions& options) {
  const auto find = [](auto& engine, const auto& checked) {
    return detail::find_eigenvector(engine, checked);
  };
  return run_leading(graph, options, "eigenvector centrality", find);
}

HitsResult hits(const Graph& graph, const EigenvectorOptions& options) {
  const auto find = [](auto& engine, const auto& checked) {
    return detail::find_hubs(engine, checked);
  };
  return run_leading(graph, options, "HITS", find);
}

KatzResult katz(const Graph& graph, const KatzOptions& options) {
  require_tolerance(options.tolerance);
  if (!std::isfinite(options.alpha) || options.alpha < 0) {
    throw InputError(fmt::format("alpha must be finite and 0 or more, not {}", options.alpha));
  }
  if (!std::isfinite(options.beta) || !are_finite(options.betas) || !are_finite(options.start)) {
    throw InputError("Katz centrality needs finite values for beta and for its start");
  }
  std::optional<double> growth;
  const auto sum = [&](auto& engine) {
    detail::KatzSeries series = detail::sum_katz_series(engine, options);
    if (engine.local_part() == 0) growth = series.growth;
    return std::move(series.result);
  };
  KatzResult result =
      run_linked(options.weighted ? graph.with_strengths() : graph, sum, options.run);
  if (!growth) return result;
  std::string cause = fmt::format(
      "the Katz series diverges: alpha is {}, and must be below 1 over the graph's largest "
      "eigenvalue",
      options.alpha);
  if (const double value = *growth / options.alpha; std::isfinite(value)) {
    cause +=
        fmt::format(", which is about {:.3g}; try an alpha of {:.2g} or less", value, 0.8 / value);
  }
  throw InputError(cause);
}

namespace detail {

void register_spectral(std::vector<Algorithm>& all) {
  const auto of_eigenvector = [](const EigenvectorOptions& options,
                                 const EigenvectorResult& result) {
    Remarks said = convergence_of(result, "eigenvector centrality");
    said.facts.emplace_back("eigenvalue", result.eigenvalue);
    const PartResults* const parts = options.run.on_parts;
    const bool has_vertices =
        parts != nullptr ? parts->graph().vertices() > 0 : !result.centralities.empty();
    if (result.converged && result.eigenvalue == 0 && has_vertices) {
      said.warning =
          "the graph has no cycle, so eigenvector centrality is 0 except at the ends of its "
          "longest "
          "paths; katz or pagerank suits such a graph";
    }
    return said;
  };
  describe_iteration(
      eigenvector,
      {.name = "eigenvector",
       .summary = "eigenvector centrality",
       .details =
           "Eigenvector centrality as NetworkX defines it: each vertex's is in proportion to "
           "the sum over the vertices that point to it, and their squares sum to 1. There "
           "is a warning if it does not converge, or if the graph has no cycle.",
       .method = "power iteration, and the Lanczos method if the graph is undirected",
       .needs = {.weights = io::Weights::strengths}})
      .column(&EigenvectorResult::centralities, {"eigenvector"})
      .remarks(of_eigenvector)
      .add_to(all);
  describe_iteration(
      katz, {.name = "katz",
             .summary = "Katz centrality",
             .details = "Katz centrality as NetworkX defines it: each vertex's is beta, plus alpha "
                        "times the sum over the vertices that point to it. If the series diverges, "
                        "the error says how small alpha must be.",
             .method = "summing the series (Katz, Psychometrika, 1953)",
             .needs = {.weights = io::Weights::amounts}})
      .parameter(&KatzOptions::alpha, {"alpha", "the factor for each edge of a walk"})
      .parameter(&KatzOptions::beta, {"beta", "what each vertex has to begin with",
                                      std::numeric_limits<double>::lowest()})
      .parameter(&KatzOptions::betas, {.name = "betas",
                                       .help = "a beta for each vertex",
                                       .least = std::numeric_limits<double>::lowest(),
                                       .excludes = {"beta"}})
      .parameter(&KatzOptions::normalized, {"normalized", "make the squares sum to 1"})
      .column(&KatzResult::centralities, {"katz"})
      .remarks([](const KatzOptions&, const KatzResult& result) {
        return convergence_of(result, "Katz centrality");
      })
      .add_to(all);
  describe_iteration(
      hits, {.name = "hits",
             .summary = "hubs and authorities",
             .details = "A vertex's score as a hub is in proportion to the sum of the authorities "
                        "that it points to, and as an authority, to the sum of the hubs that point "
                        "to it. Each sums to 1. A start gives the hubs' scores.",
             .method = "Kleinberg (JACM, 1999), by power iteration and the Lanczos method",
             .needs = {.weights = io::Weights::strengths}})
      .column(&HitsResult::hubs, {"hub"})
      .column(&HitsResult::authorities, {"authority"})
      .remarks([](const EigenvectorOptions&, const HitsResult& result) {
        return convergence_of(result, "HITS");
      })
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
