#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <yoke/io/formats/shared_ids.hpp>
#include <yoke/io/graph_file.hpp>
#include <yoke/io/text/rows.hpp>

/// What the readers of the formats return, and what they share.
namespace yoke::io::detail {

enum class Mirroring : std::uint8_t {
  directed,
  one_way,    ///< Undirected: each entry stands for its mirror image too.
  both_ways,  ///< Undirected, and each entry's mirror image is listed.
};

/// A file's entries before they are sorted into rows. Each part of a reader group has those of its
/// own chunk and perhaps only a block of the ids, and all else is the whole file's.
struct ParsedEntries {
  Coo entries;
  Mirroring mirroring = Mirroring::directed;
  VertexIds ids;
  /// How many edges the file would say that it has.
  Offset listed = 0;
  std::vector<std::string> warnings;
  /// Whether the file declares that its values, if it has any, are integers.
  bool integers = false;
  /// If the file holds sorted rows, these are their offsets, and the entries have no `row_of`.
  Buffer<Offset> offsets;
  /// If `ids` is only this part's block, the first vertex of each part's, and then the end.
  std::vector<Index> id_starts;

  [[nodiscard]] SharedIds shared_ids(const ReaderGroup& readers) const {
    return {ids, id_starts, readers.link()};
  }
};

enum class RequiredShape : std::uint8_t { any, square };

/// Where the rules for a matrix's values differ from those for a graph's weights.
struct MatrixRules {
  bool non_finite = false;      ///< Values may be infinite or NaN.
  bool exact_integers = false;  ///< An integer that a double cannot hold is refused.
  bool general = false;         ///< The entries stand as listed, whatever symmetry is declared.
};

/// Of two entries of a symmetric file that mirror each other, only one is kept.
ParsedEntries read_matrix_market(const Text& text, RequiredShape shape, Weights weights,
                                 MatrixRules rules = {});
/// Values are kept even if they are to be ignored, as they decide whether the matrix is symmetric.
ParsedEntries read_npz(const Bytes& bytes, RequiredShape shape, Weights weights,
                       MatrixRules rules = {});
/// A graph whose .npz holds sorted rows without repeats, with its `offsets`, and `both_ways` if it
/// is symmetric. It gives nothing for any other file, sound or not.
std::optional<ParsedEntries> read_sorted_npz(const Bytes& bytes, Weights weights, bool directed);
ParsedEntries read_dimacs(const Text& text, Weights weights);
ParsedEntries read_metis(const Text& text, Weights weights);
ParsedEntries read_adjacency(const Text& text, const ReadGraphOptions& options);

bool is_zip(const Bytes& bytes);
bool has_matrix_market_banner(const Text& text);
bool has_dimacs_problem_line(const Text& text);
/// Whether the first row could be a METIS header, and declares a vertex for each line below it.
bool has_metis_shape(const Text& text);

/// Whether every entry's mirror image is listed as often, with the same value. It compares sums of
/// 64-bit hashes, so the chance of a wrong yes is about 2^-64.
bool lists_both_ways(const Coo& entries, const ReaderGroup& readers);

/// Field i as a finite weight that the caller can use.
double weight_at(const Rows& rows, std::size_t i, Weights weights);
/// The lowest weight that weight_at takes.
double least_weight(Weights weights);

/// Field i as one of `count` vertices that the file counts from 1. `role` starts a sentence.
Index vertex_at(const Rows& rows, std::size_t i, Index count, std::string_view role);
/// Field i as a number of rows, columns or vertices.
Index dimension_at(const Rows& header, std::size_t i, std::string_view what);
/// Why `count` rows are beyond belief: the file cannot name them, nor the memory hold them. Empty
/// if they are not.
std::string why_too_many_rows(Offset count, std::size_t file_size, const Device& host);

/// What a header declares of the lines below it.
struct DeclaredCount {
  const char* header = nullptr;
  Offset count = 0;
  std::string_view things;

  /// Fails at once if the body is too short to hold them, at `least_bytes` each.
  void check_room(const Text& text, std::string_view body, std::size_t least_bytes) const;
  /// Fails unless as many were found, each being a row of the body.
  void check_met(const Text& text, std::string_view body, const Dialect& dialect,
                 Offset found) const;
};

/// Warns if the last line has no line end: its last number may have lost digits.
void warn_of_open_end(const Text& text, ParsedEntries& parsed);

}  // namespace yoke::io::detail
