#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <yoke/core/csr.hpp>
#include <yoke/io/vertex_ids.hpp>

namespace yoke::io {

/// Numbers ids that are text, on all the host's threads. It copies each distinct id once, so a list
/// need only last until it has been added.
///
/// ```
/// TextNumbering numbering(host);
/// Coo edges{0, 0, Buffer<Index>(host, size), Buffer<Index>(host, size)};
/// numbering.add(sources, edges.row_of.span());
/// numbering.add(targets, edges.column_of.span());
/// const VertexIds ids = std::move(numbering).finish(edges);
/// ```
class TextNumbering {
 public:
  /// Fills `ids` with those from `first` on, in UTF-8. They may lie in `scratch`. Many threads call
  /// it at once.
  using Read =
      std::function<void(std::size_t first, std::span<std::string_view> ids, std::string& scratch)>;

  explicit TextNumbering(const Device& host);
  TextNumbering(const TextNumbering&) = delete;
  TextNumbering& operator=(const TextNumbering&) = delete;
  ~TextNumbering();

  /// Gives a provisional number to each of `numbers.size()` ids.
  void add(const Read& read, std::span<Index> numbers);
  void add(std::span<const std::string_view> ids, std::span<Index> numbers);

  /// All the ids, in the order of their bytes, with two Unicode spellings of the same letters as
  /// one. The ends of `edges`, which are provisional numbers, become positions among them.
  VertexIds finish(Coo& edges) &&;

 private:
  class Table;
  std::unique_ptr<Table> table_;
};

}  // namespace yoke::io
