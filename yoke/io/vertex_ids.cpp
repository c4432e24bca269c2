#include <utility>

#include <fmt/format.h>

#include <yoke/io/text/words.hpp>
#include <yoke/io/text/write_blocks.hpp>
#include <yoke/io/vertex_ids.hpp>

namespace yoke::io {

VertexIds VertexIds::range(Index count, std::uint64_t first) {
  VertexIds ids;
  ids.size_ = count;
  ids.first_ = first;
  return ids;
}

VertexIds VertexIds::listed(Buffer<char> characters, Buffer<Offset> starts, Order order) {
  if (starts.empty() || starts.size() - 1 > max_dimension ||
      starts.span().back() != characters.span().size()) {
    throw InputError("a list of ids needs a start for each, and then the end of their characters");
  }
  VertexIds ids;
  ids.size_ = static_cast<Index>(starts.size() - 1);
  ids.order_ = order;
  ids.characters_ = std::move(characters);
  ids.starts_ = std::move(starts);
  return ids;
}

std::optional<Index> VertexIds::find(std::string_view id) const {
  std::string respelled;
  if (are_integers() && !detail::is_plain_integer(id)) {
    const auto value = detail::parse_whole(id);
    if (!value) return std::nullopt;
    id = respelled = std::to_string(*value);
  }
  if (starts_.empty()) {
    const auto value = detail::parse_unsigned(id);
    if (!value || *value < first_ || *value - first_ >= size_) return std::nullopt;
    return static_cast<Index>(*value - first_);
  }
  for (Index low = 0, high = size_; low < high;) {
    const Index middle = low + (high - low) / 2;
    const std::string_view other = listed_id(middle);
    if (other == id) return middle;
    if (are_integers() ? detail::is_smaller_integer(other, id) : other < id) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

std::string VertexIds::text(Index vertex) const {
  std::string id;
  append_to(id, vertex);
  return id;
}

void VertexIds::append_to(std::string& out, Index vertex) const {
  if (vertex >= size_) {
    throw InputError(fmt::format("there is no vertex {} among {}, counted from 0", vertex, size_));
  }
  if (starts_.empty()) return detail::append_number(out, first_ + vertex);
  out += listed_id(vertex);
}

std::string_view VertexIds::listed_id(Index vertex) const {
  const Offset* const start = starts_.data() + vertex;
  return {characters_.data() + start[0], characters_.data() + start[1]};
}

}  // namespace yoke::io
