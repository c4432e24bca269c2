#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <yoke/spgemm/convert.hpp>
#include <yoke/spgemm/distributed/fetch.hpp>
#include <yoke/spgemm/distributed/transpose.hpp>
#include <yoke/spgemm/driver/problem.hpp>
#include <yoke/spgemm/markov/reorder.hpp>
#include <yoke/spgemm/markov/steps.hpp>
#include <yoke/spgemm/markov_clustering.hpp>

namespace yoke::spgemm {
namespace {

namespace markov = detail::markov;
using detail::Communicator;
using markov::Chance;

void check_graph(MatrixShape shape, bool are_similarities) {
  if (shape.rows != shape.cols) {
    throw InputError(fmt::format("a matrix of similarities must be square, but this is {} by {}",
                                 shape.rows, shape.cols));
  }
  if (!are_similarities) {
    throw InputError(
        "a similarity is negative, infinite or NaN; remove such entries, or change their values");
  }
}

/// Repeats `step(product_options, result_so_far)`, which returns the chaos, until the walk
/// converges.
template <class Step>
MarkovClustering iterate(const MarkovOptions& options, Step step) {
  MarkovClustering result;
  Options<Chance> expansion = markov::expansion_options(options);
  if (options.progress) {
    expansion.progress = [&](const Progress&) {
      return options.progress({"iterations", result.iterations, 0});
    };
  }
  for (; !result.converged && result.iterations < options.max_iterations; ++result.iterations) {
    result.converged = step(expansion, result) < options.tolerance;
  }
  return result;
}

Csr<Chance> first_walk_of(const detail::MatrixPart<double>& part, bool directed,
                          Communicator& link) {
  check_graph({part.all_rows(), part.block.rows.cols},
              !link.any(!markov::are_similarities(part.block.rows)));
  if (directed) return markov::first_walk(part.block.rows, nullptr, part.own.begin);
  const Csr<double> in_edges =
      detail::fetch_range(detail::transposed(part, link), part.rows_by_part(), true, link);
  return markov::first_walk(part.block.rows, &in_edges, part.own.begin);
}

/// A matrix whose parts have the rows that `rows_of(link)` gives them, in order.
template <class RowsOf>
SharedMatrix<Chance> share(const Group& group, RowsOf rows_of) {
  std::vector<std::shared_ptr<const detail::MatrixPart<Chance>>> parts(group.devices().size());
  group.run([&](Communicator& link) {
    RowBlock<Chance> block{{0}, rows_of(link)};
    for (const Index rows : link.all_gather(block.rows.rows)) {
      block.starts.push_back(block.starts.back() + rows);
    }
    parts[group.local_index(link.rank())] =
        std::make_shared<const detail::MatrixPart<Chance>>(std::move(block), link.device(), link);
  });
  return {group, std::move(parts)};
}

}  // namespace

void check_options(const MarkovOptions& options) {
  const auto require = [](bool holds, const char* rule, double value) {
    if (!holds) throw InputError(fmt::format("{}, not {}", rule, value));
  };
  require(options.inflation > 1 && std::isfinite(options.inflation),
          "the inflation must be a number above 1", options.inflation);
  require(options.cutoff >= 0 && options.cutoff <= 1, "the cutoff must be from 0 to 1",
          options.cutoff);
  require(options.select > 0, "the number of entries to select must be 1 or more", options.select);
  require(options.recover_mass >= 0 && options.recover_mass <= 1,
          "the mass to recover must be from 0 to 1", options.recover_mass);
  require(options.tolerance > 0, "the tolerance must be above 0", options.tolerance);
  require(options.max_iterations > 0, "the most iterations must be 1 or more",
          options.max_iterations);
}

MarkovClustering markov_clustering(const Csr<double>& similarities, const MarkovOptions& options) {
  check_options(options);
  const Device& device = similarities.offsets.device();
  detail::check_matrix(similarities, "the matrix of similarities", device);
  check_graph({similarities.rows, similarities.cols}, markov::are_similarities(similarities));
  Csr<Chance> walk = [&] {
    if (options.directed) return markov::first_walk(similarities, nullptr, 0);
    const Csr<double> in_edges = transposed(similarities);
    return markov::first_walk(similarities, &in_edges, 0);
  }();
  Buffer<Index> numbers;
  const auto step = [&](const Options<Chance>& expansion, MarkovClustering& so_far) {
    // The clusters first show in the square of the first walk.
    if (so_far.iterations == 1) {
      numbers = markov::number_by_cluster(walk);
      if (!numbers.empty()) walk = markov::renumbered(walk, numbers);
    }
    Product<Chance> square = multiply(walk, walk, expansion);
    so_far.products += square.products;
    walk = {};
    walk = std::move(square.matrix).move_to(device);
    return markov::inflate(walk, options);
  };
  MarkovClustering result = iterate(options, step);
  if (!numbers.empty()) walk = markov::renumbered(walk, markov::inverse_of(numbers));
  walk = std::move(walk).move_to(device.host());
  markov::find_clusters(device.host(), walk.offsets.span(), walk.columns.span(), walk.values.span(),
                        result);
  return result;
}

MarkovClustering markov_clustering(const SharedMatrix<double>& similarities,
                                   const MarkovOptions& options) {
  check_options(options);
  const Group& group = similarities.group();
  std::optional walk = share(group, [&](Communicator& link) {
    return first_walk_of(similarities.part(link.rank()), options.directed, link);
  });
  MarkovClustering result =
      iterate(options, [&](const Options<Chance>& expansion, MarkovClustering& so_far) {
        SharedProduct<Chance> square = multiply(*walk, *walk, expansion);
        so_far.products += square.totals.products;
        walk.reset();
        double chaos = 0;
        walk = share(group, [&](Communicator& link) {
          std::vector<Csr<Chance>>& pieces = square.pieces[group.local_index(link.rank())];
          double own = 0;
          for (Csr<Chance>& piece : pieces) own = std::max(own, markov::inflate(piece, options));
          const double greatest = std::ranges::max(link.all_gather(own));
          if (link.rank() == group.first_local()) chaos = greatest;
          return detail::stacked(std::move(pieces), similarities.cols(), link.device());
        });
        return chaos;
      });
  // The last walk has little more than an entry a row, so each process can hold all of it.
  group.run([&](Communicator& link) {
    std::vector<detail::RowRange> wanted(link.size());
    std::fill_n(wanted.begin(), group.has_ranks() ? link.size() : 1,
                detail::RowRange{0, similarities.rows()});
    const detail::MatrixPart<Chance>& own = walk->part(link.rank());
    std::optional<detail::MatrixPart<Chance>> downloaded;
    if (const Device host = link.device().host(); own.device.is_cuda()) {
      downloaded.emplace(own.copy_of_block(host), host, link);
    }
    const Csr<Chance> last =
        detail::fetch_range(downloaded ? *downloaded : own, wanted, true, link);
    if (link.rank() != group.first_local()) return;
    markov::find_clusters(group.host(), last.offsets.span(), last.columns.span(),
                          last.values.span(), result);
  });
  return result;
}

}  // namespace yoke::spgemm
