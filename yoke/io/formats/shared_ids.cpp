#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <yoke/io/formats/shared_ids.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::io::detail {
namespace {

/// From ids that are in the order of `like`, each on a line.
VertexIds ids_on_lines(std::string_view lines, const VertexIds& like, const Device& host) {
  const std::size_t count = std::ranges::count(lines, '\n');
  Buffer<Offset> starts(host, count + 1, 0);
  Buffer<char> characters(host, lines.size() - count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view id = lines.substr(0, lines.find('\n'));
    std::ranges::copy(id, characters.data() + starts.data()[i]);
    starts.data()[i + 1] = starts.data()[i] + id.size();
    lines.remove_prefix(id.size() + 1);
  }
  return VertexIds::listed(
      std::move(characters), std::move(starts),
      like.are_integers() ? VertexIds::Order::numeric : VertexIds::Order::bytewise);
}

void require_among(Index vertex, Index size) {
  if (vertex < size) return;
  throw InputError(fmt::format("there is no vertex {} among {}, counted from 0", vertex, size));
}

}  // namespace

std::optional<Index> SharedIds::find(std::string_view id) const {
  const std::optional<Index> here = own.find(id);
  if (starts.empty()) return here;
  const Index found = std::ranges::min(link.all_gather(here ? first_own() + *here : size()));
  return found < size() ? std::optional(found) : std::nullopt;
}

std::string SharedIds::text(Index vertex) const {
  if (starts.empty()) return own.text(vertex);
  require_among(vertex, size());
  const bool is_here = vertex >= first_own() && vertex - first_own() < own.size();
  return link.all_gather_v(is_here ? own.text(vertex - first_own()) : std::string());
}

std::optional<std::uint64_t> SharedIds::start_of_range() const {
  if (size() == 0) return 0;
  if (!own.are_integers()) return std::nullopt;
  const auto first = parse_unsigned(text(0));
  const auto last = parse_unsigned(text(size() - 1));
  return first && last && *last - *first == size() - 1 ? first : std::nullopt;
}

VertexIds SharedIds::subset(std::span<const Index> vertices) const {
  const Device host = link.device().host();
  if (starts.empty()) return own.subset(vertices, host);
  if (!vertices.empty()) require_among(vertices.back(), size());
  std::vector<std::vector<Index>> wanted(link.size());
  for (int part = 0; part < link.size(); ++part) {
    wanted[part].assign(std::ranges::lower_bound(vertices, starts[part]),
                        std::ranges::lower_bound(vertices, starts[part + 1]));
  }
  wanted = link.all_to_all_v(wanted);
  std::vector<std::string> lines(link.size());
  const Index first = first_own();
  for (int part = 0; part < link.size(); ++part) {
    for (const Index vertex : wanted[part]) {
      own.append_to(lines[part], vertex - first);
      lines[part] += '\n';
    }
  }
  return ids_on_lines(link.all_to_all_joined<std::string>(lines), own, host);
}

VertexIds SharedIds::gather() const {
  std::string lines;
  for (Index vertex = 0; vertex < own.size(); ++vertex) {
    own.append_to(lines, vertex);
    lines += '\n';
  }
  return ids_on_lines(link.all_gather_v(lines), own, link.device().host());
}

}  // namespace yoke::io::detail
