#pragma once

#include <cstdint>

#include <yoke/core/csr.hpp>

/// What the rules for repeated edges need to know of lists and matrices. Each call runs on the
/// device that it is given, which must hold the arrays.
namespace yoke::io::detail {

struct EntryCounts {
  Offset above = 0;  ///< The diagonal.
  Offset below = 0;
};

EntryCounts count_sides(const Coo& entries, const Device& device);

/// The sum of the entries' signed hashes, which is 0 if each has its mirror image.
std::uint64_t asymmetry_of(const Coo& entries, const Device& device);

/// The entries on the diagonal, in rows of which the first is `first_row`.
Offset count_diagonal(const Csr<double>& rows, Index first_row);

/// A hash of the columns and values.
std::uint64_t fingerprint_of(const Csr<double>& matrix);

/// So many different edges in a row, with their weights, seldom come twice by chance.
inline constexpr std::size_t pasted_run = 3;

struct RunHash {
  std::uint64_t hash = 0;  ///< 0 for a run that tells nothing.
  Offset first_edge = 0;
};

/// One for each run of entries, of which the first is edge `before` of the list. A run that has an
/// edge twice, or only weights of 1, is what any log of events has many of.
Buffer<RunHash> hash_runs(const Coo& entries, Offset before, const Device& device);

inline constexpr Offset no_repeated_run = ~Offset{0};

/// The first edge of the first of the runs that come again.
Offset first_repeated_run(const Buffer<RunHash>& runs, const Device& device);

}  // namespace yoke::io::detail
