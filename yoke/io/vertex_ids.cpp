#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/streams/bytes.hpp>
#include <yoke/io/strings/words.hpp>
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

VertexIds VertexIds::subset(std::span<const Index> vertices, const Device& host) const {
  const auto own_text = [&](Index vertex) {
    const std::string id = text(vertex);
    return left_size_ ? id.substr(id.find(':') + 1) : id;
  };
  Buffer<Offset> starts(host, vertices.size() + 1, 0);
  detail::for_each_index(host, vertices.size(),
                         [&](std::size_t i) { starts.data()[i] = own_text(vertices[i]).size(); });
  host.backend().exclusive_sum(starts.data(), starts.size());
  Buffer<char> characters(host, starts.span().back());
  detail::for_each_index(host, vertices.size(), [&](std::size_t i) {
    std::ranges::copy(own_text(vertices[i]), characters.data() + starts.data()[i]);
  });
  VertexIds ids = listed(std::move(characters), std::move(starts), order_);
  if (left_size_) {
    ids.left_size_ =
        static_cast<Index>(std::ranges::lower_bound(vertices, *left_size_) - vertices.begin());
  }
  return ids;
}

std::optional<Buffer<std::int64_t>> VertexIds::integers(const Device& host) const {
  if (!are_integers()) return std::nullopt;
  Buffer<std::int64_t> values(host, size_);
  const Offset misfits = detail::sum_over(host, size_, [&](std::size_t vertex) {
    std::int64_t& value = values.data()[vertex];
    if (starts_.empty()) return __builtin_add_overflow(first_, vertex, &value);
    const std::string_view id = listed_id(static_cast<Index>(vertex));
    return std::from_chars(id.data(), id.data() + id.size(), value).ec != std::errc();
  });
  return misfits == 0 ? std::optional(std::move(values)) : std::nullopt;
}

VertexIds VertexIds::on_two_sides(std::span<const Index> left, std::span<const Index> right,
                                  const Device& host) const {
  Buffer<Index> both(host, left.size() + right.size());
  std::ranges::copy(right, std::ranges::copy(left, both.data()).out);
  VertexIds ids = subset(both.span(), host);
  ids.left_size_ = static_cast<Index>(left.size());
  return ids;
}

std::optional<Index> VertexIds::find(std::string_view id) const {
  if (!left_size_) return find_among(0, size_, id);
  if (id.starts_with(left_prefix)) return find_among(0, *left_size_, id.substr(left_prefix.size()));
  if (!id.starts_with(right_prefix)) return std::nullopt;
  return find_among(*left_size_, size_, id.substr(right_prefix.size()));
}

std::optional<Index> VertexIds::find_among(Index low, Index high, std::string_view id) const {
  if (order_ == Order::numeric) {
    if (detail::is_plain_integer(id)) return search(low, high, id);
    const auto value = detail::parse_whole(id);
    return value ? search(low, high, std::to_string(*value)) : std::nullopt;
  }
  if (const auto vertex = search(low, high, id)) return vertex;
  if (const auto vertex = search(low, high, detail::composed(id))) return vertex;
  return search(low, high, detail::decomposed(id));
}

std::optional<Index> VertexIds::search(Index low, Index high, std::string_view id) const {
  if (starts_.empty()) {
    const auto value = detail::parse_unsigned(id);
    if (!value || *value < first_ || *value - first_ >= size_) return std::nullopt;
    return static_cast<Index>(*value - first_);
  }
  while (low < high) {
    const Index middle = low + (high - low) / 2;
    const std::string_view other = listed_id(middle);
    if (other == id) return middle;
    if (order_ == Order::numeric ? detail::is_smaller_integer(other, id) : other < id) {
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
  if (left_size_) out += vertex < *left_size_ ? left_prefix : right_prefix;
  out += listed_id(vertex);
}

std::string_view VertexIds::listed_id(Index vertex) const {
  const Offset* const start = starts_.data() + vertex;
  return {characters_.data() + start[0], characters_.data() + start[1]};
}

}  // namespace yoke::io
