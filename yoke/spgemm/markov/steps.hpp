#pragma once

#include <span>

#include <yoke/spgemm/markov/rows.hpp>
#include <yoke/spgemm/markov_clustering.hpp>

/// The steps of Markov clustering besides its products. Those before the last work on any run of
/// the matrix's rows, on their device.
namespace yoke::spgemm::detail::markov {

/// Whether all of a matrix's values are finite and not negative.
bool are_similarities(const Csr<double>& rows);

/// The first walk's rows from `first_vertex` on. `in_edges` has the same rows of the transpose, and
/// is null if the graph is directed.
Csr<Chance> first_walk(const Csr<double>& out_edges, const Csr<double>* in_edges,
                       Index first_vertex);

/// The options of the product that squares a walk.
Options<Chance> expansion_options(const MarkovOptions& options);

/// Prunes and inflates some rows of that product, in place, and returns their greatest chaos.
double inflate(Csr<Chance>& rows, const MarkovOptions& options);

/// Sets a result's clusters from the last walk, whose arrays are on the host.
void find_clusters(const Device& host, std::span<const Offset> offsets,
                   std::span<const Index> columns, std::span<const Chance> chances,
                   MarkovClustering& result);

}  // namespace yoke::spgemm::detail::markov
