#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include <yoke/io/text/table_head.hpp>
#include <yoke/io/vertex_values.hpp>

namespace yoke::io {
namespace {

struct ValueColumns {
  std::size_t id = 0;
  std::optional<std::size_t> value;
  std::size_t width = 1;
};

/// Of several columns beside the ids, the values are in the one that is named like them.
ValueColumns columns_named(const detail::Text& text, const detail::HeadRow& header,
                           std::size_t id) {
  ValueColumns columns{.id = id, .width = header.fields.size()};
  std::vector<std::size_t> others;
  for (std::size_t i = 0; i < columns.width; ++i) {
    if (i == id || header[i].empty()) continue;
    if (detail::is_one_of(detail::lower_case(header[i]), {"value", "weight"})) columns.value = i;
    others.push_back(i);
  }
  if (others.size() == 1) columns.value = others.front();
  if (!columns.value && !others.empty()) {
    text.fail(header.start, "several columns could hold the values; name one `value`");
  }
  return columns;
}

/// Also drops titles and a header. A first row that starts with a vertex is data, so that a bad
/// value in it is refused and not skipped.
ValueColumns find_columns(const detail::Text& text, detail::TableHead& head, const VertexIds& ids) {
  const auto may_be_header = [&] { return !head.rows().empty() && !ids.find(head.rows()[0][0]); };
  if (may_be_header()) head.drop_titles();
  if (may_be_header()) {
    if (const auto header = head.take_vertex_header()) {
      return columns_named(text, header->first, header->second);
    }
    if (head.starts_with_text_above_numbers()) head.drop(1);
  }
  const auto has_value = [](const detail::HeadRow& row) { return row.fields.size() > 1; };
  if (std::none_of(head.rows().begin(), head.rows().end(), has_value)) return {};
  return {.value = 1, .width = 2};
}

}  // namespace

Buffer<double> read_vertex_values(const std::filesystem::path& path, const VertexIds& ids,
                                  const Device& host) {
  const detail::Text text({path, host});
  detail::TableHead head(text);
  const ValueColumns columns = find_columns(text, head, ids);
  if (columns.value) head.learn_decimal_mark(*columns.value);
  head.learn_marked_rows(0, columns.width);

  Buffer<double> values(text.host(), ids.size(), 0.0);
  double total = 0;
  for (detail::Rows rows(text, head.body(), head.dialect()); rows.next();) {
    const std::string id = rows.required(columns.id, "id").text();
    const auto vertex = ids.find(id);
    if (!vertex) rows.fail(fmt::format("the graph has no vertex {}", detail::shown(id)));
    rows.refuse_more_than(columns.width, columns.value ? "id value" : "id");
    const double value = columns.value ? rows.finite_number(*columns.value, "value") : 1;
    if (value < 0) rows.fail(fmt::format("the value {} is negative", value));
    values.span()[*vertex] += value;
    total += value;
    if (!std::isfinite(total)) rows.fail("the values add up to more than a double can hold");
  }
  if (total == 0) text.fail_at_end("no vertex has a value above 0");
  return values;
}

}  // namespace yoke::io
