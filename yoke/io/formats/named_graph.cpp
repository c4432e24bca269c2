#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/formats/canonical_ids.hpp>
#include <yoke/io/formats/named_graph.hpp>
#include <yoke/io/formats/unite_ids.hpp>
#include <yoke/io/text/marked_lines.hpp>

namespace yoke::io::detail {
namespace {

std::optional<Text> open_in_first_part(const std::filesystem::path& path,
                                       const ReaderGroup& readers) {
  std::optional<Text> text;
  readers.attempt([&] {
    if (!path.empty() && readers->rank() == 0) text.emplace(Bytes(path, readers.host()));
  });
  return text;
}

/// Drops titles and a header if there are any, and says where the ids are.
RowShape find_id_column(const Text& text, TableHead& head) {
  head.drop_titles();
  if (const auto header = head.take_vertex_header()) {
    return {header->first.fields.size(), header->second, header->second, {}, true};
  }
  if (head.rows().size() == 1 && head.rows().front().fields.size() > 2) {
    text.fail(head.rows().front().start, "this one row has many fields; list one id a row");
  }
  return {.width = head.rows().empty() ? 1 : head.rows().front().fields.size()};
}

/// If most ids are numbers, those that make them all text ("n/a", "007") may well be slips.
void warn_of_stray_text(const Text& text, ParsedEntries& parsed) {
  const ReaderGroup& readers = text.readers();
  const SharedIds ids = parsed.shared_ids(readers);
  const VertexIds& own = ids.own;
  if (own.are_integers()) return;
  const Offset numbers = readers->sum(sum_over(text.host(), own.size(), [&](std::size_t vertex) {
    return is_number(own.text(static_cast<Index>(vertex)));
  }));
  if (2 * numbers <= ids.size()) return;
  const auto is_whole = [](const std::string& id) {
    return is_plain_integer(id) || parse_whole(id);
  };
  Index place = 0;
  while (place < own.size() && is_whole(own.text(place))) ++place;
  const Index stray = std::ranges::min(
      readers->all_gather(place < own.size() ? ids.first_own() + place : ids.size() - 1));
  parsed.warnings.push_back(
      fmt::format("{}: the id {} is not a plain integer, so all ids are compared as exact text",
                  text.name(), shown(ids.text(stray))));
}

}  // namespace

NamedGraph::NamedGraph(const Text& text, const Dialect& dialect, const ReadGraphOptions& options)
    : text_(text),
      options_(options),
      separator_(dialect.separator),
      vertex_list_(open_in_first_part(options.vertices, text.readers())),
      keys_(text.all(), vertex_list_ ? vertex_list_->all() : "", options.literal_ids) {}

Buffer<Key> NamedGraph::read_vertex_list() const {
  if (!vertex_list_) return {};
  const Text& text = *vertex_list_;
  // If the graph's ids can hold spaces, so can these.
  TableHead head(text, separator_, {}, options_.quotes);
  const RowShape shape = find_id_column(text, head);
  const MarkedLines marked(text, head, shape, options_.comments);
  const Chunks chunks(text, text.chunks(marked.body(), head.dialect().quotes), count_lines);
  const auto read_chunk = [&](std::size_t i, EntrySink<Key>& sink) {
    for (Rows rows(text, chunks.parts[i], head.dialect(), marked.test()); rows.next();) {
      sink.add(keys_.key(rows, rows.required(shape.first_id, "id")), 0, 0);
    }
  };
  return collect_entries<Key>(text, chunks, false, read_chunk).from;
}

ParsedEntries NamedGraph::finish(EntryList<Key> edges, std::span<const Key> others) const {
  const ReaderGroup& readers = text_.readers();
  Buffer<Key> listed;
  readers.attempt([&] { listed = read_vertex_list(); });
  Numbering numbering =
      number_ids(keys_, {edges.from.span(), edges.to.span(), others, listed.span()}, text_.host());
  const Index vertices = numbering.ids.size();
  ParsedEntries parsed{.entries = {vertices, vertices, std::move(numbering.vertices[0]),
                                   std::move(numbering.vertices[1]), std::move(edges.values)},
                       .ids = std::move(numbering.ids),
                       .listed = readers->sum(edges.from.size())};
  edges = {};  // Uniting needs the room.
  if (!readers->any(vertices > 0)) text_.fail_at_end("the file lists no edges");
  canonicalise_whole_ids(text_, parsed);
  agree_on_unicode_forms(parsed, readers);
  unite_ids(parsed, readers);
  warn_of_stray_text(text_, parsed);
  const auto empty_list = readers->all_gather_v<std::string>(
      vertex_list_ && listed.empty() ? vertex_list_->name() : "");
  if (!empty_list.empty()) parsed.warnings.push_back(empty_list + ": the file lists no vertices");
  return parsed;
}

}  // namespace yoke::io::detail
