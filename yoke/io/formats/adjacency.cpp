// Neighbour lists: each row is a vertex, perhaps with a colon, and then those that it points to.

#include <utility>

#include <yoke/io/formats/named_graph.hpp>
#include <yoke/io/text/table_head.hpp>

namespace yoke::io::detail {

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
      if (first.raw.size() > 1 && first.raw.ends_with(':')) first.raw.remove_suffix(1);
      const Key vertex = graph.keys().key(rows, first);
      if (rows.size() == 1) loners.data()[lines.starts[chunk] + found++] = vertex;
      for (std::size_t i = 1; i < rows.size(); ++i) {
        sink.add(vertex, graph.keys().key(rows, rows.required(i, "neighbour")), 1);
      }
    }
    loners_before[chunk + 1] = found;
  });
  std::partial_sum(loners_before.begin(), loners_before.end(), loners_before.begin());
  close_gaps(loners, lines.starts, loners_before);
  return graph.finish(std::move(edges), loners.span());
}

}  // namespace yoke::io::detail
