#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <yoke/graph/partition/blocks.hpp>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail {

/// The number of a part.
using Owner = std::uint16_t;

/// Which part owns each vertex. A part knows that of its own block's rows, and asks the others
/// about the rest. All parts make each call together.
class Owners {
 public:
  /// Each block's part owns its rows.
  explicit Owners(std::span<const Index> block_starts);
  /// From the owner of each row of this part's block.
  Owners(std::span<const Index> block_starts, Buffer<Owner> of_rows, Communicator& link);

  /// Whether no row has to move. If one does, `of_rows` says where.
  [[nodiscard]] bool are_blocks() const { return run_starts_ == block_starts_; }
  [[nodiscard]] std::span<const Owner> of_rows() const { return of_rows_.span(); }
  /// If the parts own one run of vertices after another, where those start and end; else empty.
  [[nodiscard]] std::span<const Index> run_starts() const { return run_starts_; }
  /// The owners of some vertices, which ascend. Not for owners that are just the blocks.
  [[nodiscard]] Buffer<Owner> of(std::span<Vertex> vertices, Communicator& link) const;

 private:
  std::vector<Index> block_starts_;
  std::vector<Index> run_starts_;
  Buffer<Owner> of_rows_;
};

Owners random_owners(std::span<const Index> block_starts, Communicator& link);

/// Throws InputError if `owner_of` names no part for this vertex.
Owner given_owner(Vertex vertex, const OwnerOf& owner_of, int parts);

/// Also throws InputError if `owner_of` answers differently in different ranks.
Owners given_owners(std::span<const Index> block_starts, const OwnerOf& owner_of,
                    Communicator& link);

/// Few arcs between parts of about equal load, chosen by METIS in the first part. Throws InputError
/// if the graph is too large for its indices.
Owners metis_owners(const RowBlock<double>& block, const Summary& graph,
                    const ProgressCallback& progress, Communicator& link);

}  // namespace yoke::graph::detail
