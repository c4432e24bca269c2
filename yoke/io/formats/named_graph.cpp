#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/formats/named_graph.hpp>
#include <yoke/io/text/table_head.hpp>

namespace yoke::io::detail {
namespace {

std::optional<Text> open_if_named(const std::filesystem::path& path, const Device& host) {
  if (path.empty()) return std::nullopt;
  return Text({path, host});
}

/// Drops a header if there is one, and returns the column of the ids: "id" before "name".
std::size_t find_id_column(TableHead& head) {
  head.drop_titles();
  if (head.rows().empty()) return 0;
  const std::vector<std::string>& names = head.rows().front().fields;
  auto named = std::find_if(names.begin(), names.end(),
                            [](const std::string& name) { return lower_case(name) == "id"; });
  if (named == names.end()) named = std::find_if(names.begin(), names.end(), is_vertex_name);
  if (named != names.end() && !is_number(names.front())) {
    head.drop(1);
    return named - names.begin();
  }
  if (head.starts_with_text_above_numbers()) head.drop(1);
  return 0;
}

/// A few ids of text among many integers are more likely slips than names.
void warn_of_stray_text(const Text& text, Listing& listing) {
  const VertexIds& ids = listing.ids;
  if (ids.are_integers()) return;
  const auto is_text = [&](std::size_t v) {
    return !is_plain_integer(ids.text(static_cast<Index>(v)));
  };
  const Offset texts = sum_over(text.host(), ids.size(), is_text);
  if (2 * texts >= ids.size()) return;
  Index first = 0;
  while (!is_text(first)) ++first;
  listing.warnings.push_back(fmt::format(
      "{}: all ids are taken as text, because {} of the {} are not plain integers, such as {}",
      text.name(), texts, ids.size(), shown(ids.text(first))));
}

}  // namespace

NamedGraph::NamedGraph(const Text& text, const Dialect& dialect,
                       const std::filesystem::path& vertices)
    : text_(text),
      separator_(dialect.separator),
      vertex_list_(open_if_named(vertices, text.host())),
      keys_(text.all(), vertex_list_ ? vertex_list_->all() : "") {}

Buffer<Key> NamedGraph::read_vertex_list() const {
  if (!vertex_list_) return {};
  const Text& text = *vertex_list_;
  // If the graph's ids can hold spaces, so can these.
  TableHead head(text, separator_);
  const std::size_t column = find_id_column(head);
  if (!head.rows().empty()) head.learn_marked_rows(column, head.rows().front().fields.size());
  const Chunks chunks(text, text.chunks(head.body(), true), count_lines);
  const auto read_chunk = [&](std::size_t i, EntrySink<Key>& sink) {
    for (Rows rows(text, chunks.parts[i], head.dialect()); rows.next();) {
      sink.add(keys_.key(rows, rows.required(column, "id")), 0, 0);
    }
  };
  return collect_entries<Key>(text, chunks, false, read_chunk).from;
}

Listing NamedGraph::finish(EntryList<Key> edges, std::span<const Key> others) const {
  const Buffer<Key> listed = read_vertex_list();
  Numbering numbering =
      number_ids(keys_, {edges.from.span(), edges.to.span(), others, listed.span()}, text_.host());
  const Index vertices = numbering.ids.size();
  if (vertices == 0) text_.fail_at_end("the file lists no edges");
  Listing listing{.entries = {vertices, vertices, std::move(numbering.vertices[0]),
                              std::move(numbering.vertices[1]), std::move(edges.values)},
                  .ids = std::move(numbering.ids),
                  .listed = edges.from.size()};
  warn_of_stray_text(text_, listing);
  return listing;
}

}  // namespace yoke::io::detail
