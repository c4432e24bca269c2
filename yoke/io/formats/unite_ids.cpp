// Ids travel as lines of text, since a key may point into a chunk of the file that only its own
// part has read. They are numbered by a sample sort: a sample chooses a range of ids for each part,
// which sorts those that fall in it and tells the senders their numbers. So no part sees them all.

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/formats/canonical_ids.hpp>
#include <yoke/io/formats/id_keys.hpp>
#include <yoke/io/formats/unite_ids.hpp>

namespace yoke::io::detail {
namespace {

template <class Visit>
void for_each_id(std::string_view lines, Visit visit) {
  while (!lines.empty()) {
    const std::string_view id = lines.substr(0, lines.find('\n'));
    visit(id);
    lines.remove_prefix(id.size() + 1);
  }
}

Numbering number_lines(std::string_view lines, const Device& host, bool as_text = false) {
  const IdKeys keys(lines, "");
  Buffer<Key> list(host, std::ranges::count(lines, '\n'));
  Key* next = list.data();
  for_each_id(lines, [&](std::string_view id) { *next++ = keys.key({id}); });
  return number_ids(keys, {list.span()}, host, as_text);
}

/// What a part has once all have sent their ids to the parts that they chose.
struct DealtIds {
  Numbering received;  ///< It has one list, with the senders' ids in the order of the parts.
  std::vector<Offset> counts;  ///< How many each of them sent.
  Buffer<Index> places;        ///< For each id sent from here, its place among the joined answers.

  /// The vertices in `received` of the ids that each part sent.
  [[nodiscard]] std::vector<std::span<const Index>> by_sender() const {
    std::vector<std::span<const Index>> lists;
    lists.reserve(counts.size());
    const Index* next = received.vertices[0].data();
    for (const Offset count : counts) lists.emplace_back(std::exchange(next, next + count), count);
    return lists;
  }

  /// Puts the joined answers in the order of the ids that were sent from here.
  [[nodiscard]] Buffer<Index> in_own_order(std::span<const Index> answers) && {
    for (Index& place : places.span()) place = answers[place];
    return std::move(places);
  }
};

DealtIds deal_ids(VertexIds own, const std::function<std::size_t(std::string_view)>& part_of,
                  bool as_text, const ReaderGroup& readers) {
  DealtIds dealt{.places = Buffer<Index>(readers.host(), own.size())};
  std::vector<std::string> piles(readers->size());
  std::vector<Offset> sent(readers->size());
  std::string id;
  for (Index vertex = 0; vertex < own.size(); ++vertex) {
    id.clear();
    own.append_to(id, vertex);
    const std::size_t part = part_of(id);
    piles[part].append(id) += '\n';
    ++sent[part];
    dealt.places.data()[vertex] = static_cast<Index>(part);
  }
  own = {};
  dealt.counts = readers->all_to_all(sent);
  std::exclusive_scan(sent.begin(), sent.end(), sent.begin(), Offset{0});
  for (Index& place : dealt.places.span()) place = static_cast<Index>(sent[place]++);
  const auto lines = readers->all_to_all_joined<std::string>(piles);
  piles.clear();
  dealt.received = number_lines(lines, readers.host(), as_text);
  return dealt;
}

/// The first id in the range of each part but the first, so that all are sent about as many.
template <class Less>
std::vector<std::string> choose_splitters(const VertexIds& own, Less less,
                                          const ReaderGroup& readers) {
  constexpr Offset samples_for_each_part = 64;
  const Offset parts = readers->size();
  const Offset gap = readers->sum(own.size()) / (samples_for_each_part * parts) + 1;
  std::string lines;
  // Parts that met the same ids sample different ones.
  for (Offset vertex = gap * readers->rank() / parts; vertex < own.size(); vertex += gap) {
    own.append_to(lines, static_cast<Index>(vertex));
    lines += '\n';
  }
  lines = readers->all_gather_v(lines);
  std::vector<std::string_view> drawn;
  for_each_id(lines, [&](std::string_view id) { drawn.push_back(id); });
  std::ranges::sort(drawn, less);
  std::vector<std::string> splitters;
  for (Offset part = 1; part < parts && !drawn.empty(); ++part) {
    splitters.emplace_back(drawn[drawn.size() * part / parts]);
  }
  return splitters;
}

}  // namespace

void agree_on_unicode_forms(ParsedEntries& parsed, const ReaderGroup& readers) {
  const Device& host = readers.host();
  if (readers.is_alone()) return merge_unicode_forms(host, parsed);
  if (!readers->any(has_uncomposed_id(parsed.ids, host))) return;

  // All the forms of an id meet in one part, which chooses among them.
  const auto part_of = [parts = readers->size()](std::string_view id) {
    return std::hash<std::string>()(composed(id)) % parts;
  };
  DealtIds dealt = deal_ids(std::move(parsed.ids), part_of, /*as_text=*/true, readers);
  const VertexIds& met = dealt.received.ids;
  const Buffer<Index> chosen = chosen_forms(met, host);
  std::vector<std::string> spellings;
  for (const std::span<const Index> asked : dealt.by_sender()) {
    std::string& lines = spellings.emplace_back();
    for (const Index vertex : asked) {
      met.append_to(lines, chosen.data()[vertex]);
      lines += '\n';
    }
  }
  Numbering own = number_lines(readers->all_to_all_joined<std::string>(spellings), host);
  const Buffer<Index> renamed = std::move(dealt).in_own_order(own.vertices[0].span());
  rename_vertices(renamed.span(), std::move(own.ids), host, parsed);
}

void unite_ids(ParsedEntries& parsed, const ReaderGroup& readers) {
  if (readers.is_alone()) return;
  const bool as_text = readers->any(!parsed.ids.are_integers());
  const auto less = [as_text](std::string_view a, std::string_view b) {
    return as_text ? a < b : is_smaller_integer(a, b);
  };
  const std::vector<std::string> splitters = choose_splitters(parsed.ids, less, readers);
  const auto part_of = [&](std::string_view id) -> std::size_t {
    return std::upper_bound(splitters.begin(), splitters.end(), id, less) - splitters.begin();
  };
  DealtIds dealt = deal_ids(std::move(parsed.ids), part_of, as_text, readers);

  const PrefixSum block = readers->exclusive_scan(dealt.received.ids.size());
  if (block.total > max_dimension) {
    throw InputError(fmt::format("the graph has more than {} vertices", max_dimension));
  }
  for (Index& vertex : dealt.received.vertices[0].span())
    vertex += static_cast<Index>(block.before);
  const auto answers = readers->all_to_all_joined<std::vector<Index>>(dealt.by_sender());
  VertexIds own = std::move(dealt.received.ids);
  const Buffer<Index> renamed = std::move(dealt).in_own_order(answers);
  rename_vertices(renamed.span(), std::move(own), readers.host(), parsed);

  const auto vertices = static_cast<Index>(block.total);
  parsed.entries.rows = parsed.entries.cols = vertices;
  parsed.id_starts = readers->all_gather(static_cast<Index>(block.before));
  parsed.id_starts.push_back(vertices);
  // A range takes no memory, so every part may as well have all of it.
  if (const auto first = parsed.shared_ids(readers).start_of_range()) {
    parsed.ids = VertexIds::range(vertices, *first);
    parsed.id_starts.clear();
  }
}

void replicate_ids(ParsedEntries& parsed, const ReaderGroup& readers) {
  if (parsed.id_starts.empty()) return;
  parsed.ids = parsed.shared_ids(readers).gather();
  parsed.id_starts.clear();
}

}  // namespace yoke::io::detail
