#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <yoke/io/text/rows.hpp>
#include <yoke/io/vertex_ids.hpp>

namespace yoke::io::detail {

/// One mention of an id, in a word. A plain integer below 2^63 is its own key. Any other id's key
/// has the top bit set, and says where its text is; so two such keys may differ for one id.
using Key = std::uint64_t;

inline bool is_own_key(Key key) { return key >> 63 == 0; }

/// Makes and reads the keys of the ids in a graph's file and its list of vertices.
class IdKeys {
 public:
  /// The texts must outlive this. With `literal`, even `NA` is an id.
  IdKeys(std::string_view graph, std::string_view vertices, bool literal = false)
      : graph_(graph), vertices_(vertices), literal_(literal) {}

  /// Fails if the field, a part of the present row, cannot be an id.
  [[nodiscard]] Key key(const Rows& rows, Field field) const;
  /// For a field that is known to be an id.
  [[nodiscard]] Key key(Field field) const;

  /// An id's text, which lies in the file or else in `scratch`.
  [[nodiscard]] std::string_view text_of(Key key, std::string& scratch) const;
  [[nodiscard]] bool same_id(Key a, Key b) const;
  /// Equal for the keys of one id.
  [[nodiscard]] std::uint64_t hash(Key key) const;

 private:
  [[nodiscard]] Key text_key(Field field) const;

  std::string_view graph_;
  std::string_view vertices_;
  bool literal_;
};

struct Numbering {
  VertexIds ids;
  /// For each list of keys, their vertices.
  std::vector<Buffer<Index>> vertices;
};

/// Numbers the distinct ids in some lists of keys, in the order of the ids. With `as_text`, that is
/// bytewise even if all are integers.
Numbering number_ids(const IdKeys& keys, const std::vector<std::span<const Key>>& lists,
                     const Device& host, bool as_text = false);

}  // namespace yoke::io::detail
