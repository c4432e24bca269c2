#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <yoke/io/graph_file.hpp>
#include <yoke/io/matrix_file.hpp>

/// Matrices whose rows and columns have names, as tables of `row, column, value`.
namespace yoke::io {

/// Whether a file's name says that it is such a table: .csv, .tsv, .tab or .abc, perhaps
/// compressed.
bool is_named_as_triples(const std::filesystem::path& path);
/// Whether it says that the rows have numbers instead: .mtx, .mm or .npz.
bool is_named_as_matrix(const std::filesystem::path& path);

/// The entries of a table. Repeated ones are added up, and without a third column each is 1.
///
/// ```
/// const Triples ratings("ratings.csv", host);
/// const Csr<double> by_user = ratings.matrix(ratings.rows(), ratings.cols());
/// ```
class Triples {
 public:
  /// Reads the table by the rules for an edge list, of whose `options` it takes those that describe
  /// the text. If all values are whole numbers, and `values` is `declared`, they are `integers`.
  Triples(const std::filesystem::path& path, const Device& host, ReadGraphOptions options = {},
          MatrixValues values = MatrixValues::declared);

  /// The names in the first column and in the second, in ascending order.
  [[nodiscard]] const VertexIds& rows() const { return rows_; }
  [[nodiscard]] const VertexIds& cols() const { return cols_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return file_.warnings; }

  /// The matrix with these rows and columns, on the host. Entries with other names are left out.
  [[nodiscard]] Csr<double> matrix(const VertexIds& rows, const VertexIds& cols) const;

 private:
  [[nodiscard]] std::string name_of(Index vertex) const;

  Device host_;
  GraphFile file_;  ///< A bipartite graph, whose left side is the rows.
  Index left_size_ = 0;
  VertexIds rows_;
  VertexIds cols_;
  bool integers_ = false;
};

/// The names along the three dimensions of a product.
struct ProductNames {
  VertexIds rows;
  VertexIds inner;
  VertexIds cols;
};

struct ProductNamesOptions {
  bool transpose_a = false;
  bool transpose_b = false;
  /// The product's rows and columns get the same names, so that its diagonal has a meaning.
  bool square = false;
};

/// Matches the columns of A with the rows of B by their names. A table that is multiplied by itself
/// is a graph, and has the same names along all three. Throws InputError if no name matches.
ProductNames names_of_product(const Triples& a, const Triples& b, const Device& host,
                              const ProductNamesOptions& options = {});

/// Writes a matrix as a table with the columns `row`, `column` and `value`, from batches of its
/// rows. Fields are separated, quoted and compressed as by write_table.
class TriplesWriter {
 public:
  /// The file and the names must outlive the writer.
  TriplesWriter(OutputFile& file, const ProductNames& names, const Device& host);

  /// Adds rows below those so far. They are on the CPU, and have values.
  template <class Value>
  void append(const Csr<Value>& rows);
  void commit() { file_->commit(); }

 private:
  OutputFile* file_;
  const ProductNames* names_;
  Device host_;
  Index next_row_ = 0;
};

}  // namespace yoke::io
