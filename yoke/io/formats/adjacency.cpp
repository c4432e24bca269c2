// Neighbour lists: each row is a vertex, perhaps with a colon, and then those that it points to.

#include <utility>

#include <yoke/io/formats/named_graph.hpp>
#include <yoke/io/text/table_head.hpp>

namespace yoke::io::detail {
namespace {

/// Takes from a row's first field what follows the vertex's colon. That is the first neighbour in
/// `a: b, c`, where commas are the separator.
Field cut_at_colon(Field& first) {
  const std::string_view field = first.raw;
  const std::size_t colon = field.ends_with(':') ? field.size() - 1 : field.find(':');
  if (colon == 0 || colon == std::string_view::npos) return {};
  const std::string_view before = trim(field.substr(0, colon));
  const std::string_view after = field.substr(colon + 1);
  if (before.empty() || (!after.empty() && !is_blank(after.front()))) return {};
  first.raw = before;
  return {trim(after), first.has_doubled_quotes};
}

}  // namespace

Listing read_adjacency(const Text& text, const ReadGraphOptions& options) {
  TableHead head(text);
  if (!head.rows().empty() && options.header.value_or(head.starts_with_text_above_numbers())) {
    head.drop(1);
  }
  const Dialect& dialect = head.dialect();
  const NamedGraph graph(text, dialect, options.vertices);
  const Chunks chunks(text, text.chunks(head.body(), true),
                      [&](std::string_view chunk) { return count_fields(text, chunk, dialect); });

  // A vertex without neighbours is in no edge, so it is noted in its chunk's own stretch here.
  const Chunks lines(text, chunks.parts, count_lines);
  Buffer<Key> loners(text.host(), lines.starts.back());
  std::vector<Offset> loners_before(lines.starts.size());

  auto edges = collect_entries<Key>(text, chunks, false, [&](std::size_t chunk, auto& sink) {
    Offset found = 0;
    for (Rows rows(text, chunks.parts[chunk], dialect); rows.next();) {
      Field first = rows.required(0, "vertex");
      // A quoted id, and any in a table of tabs, is whole whatever colons it has within.
      const bool is_whole = *rows.start() == '"' || dialect.separator == '\t';
      const Field nearest = is_whole && !first.raw.ends_with(':') ? Field{} : cut_at_colon(first);
      const Key vertex = graph.keys().key(rows, first);
      const Offset earlier = sink.next;
      if (!nearest.raw.empty()) sink.add(vertex, graph.keys().key(rows, nearest), 1);
      for (std::size_t i = rows[1].raw == ":" ? 2 : 1; i < rows.size(); ++i) {
        sink.add(vertex, graph.keys().key(rows, rows.required(i, "neighbour")), 1);
      }
      if (sink.next == earlier) loners.data()[lines.starts[chunk] + found++] = vertex;
    }
    loners_before[chunk + 1] = found;
  });
  std::partial_sum(loners_before.begin(), loners_before.end(), loners_before.begin());
  close_gaps(loners, lines.starts, loners_before);
  return graph.finish(std::move(edges), loners.span());
}

}  // namespace yoke::io::detail
