#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/io/text/table_head.hpp>
#include <yoke/io/vertex_values.hpp>

namespace yoke::io {
namespace {

/// A first row that names a vertex is data, so that a bad value in it is refused and not skipped.
bool starts_with_header(const detail::TableHead& head, const VertexIds& ids) {
  if (head.rows().empty()) return false;
  const detail::HeadRow& first = head.rows().front();
  if (ids.find(first[0]) || detail::is_number(first[1])) return false;
  return detail::is_vertex_name(first[0]) || head.starts_with_text_above_numbers();
}

}  // namespace

Buffer<double> read_vertex_values(const std::filesystem::path& path, const VertexIds& ids,
                                  const Device& host) {
  const detail::Text text({path, host});
  detail::TableHead head(text);
  if (!head.rows().empty() && !ids.find(head.rows().front()[0])) head.drop_titles();
  if (starts_with_header(head, ids)) head.drop(1);
  const bool has_values = !head.rows().empty() && head.rows().front().fields.size() > 1;
  head.learn_decimal_mark(1);
  head.learn_marked_rows(0, 2);

  Buffer<double> values(text.host(), ids.size(), 0.0);
  double total = 0;
  for (detail::Rows rows(text, head.body(), head.dialect()); rows.next();) {
    const std::string id = rows.required(0, "id").text();
    const auto vertex = ids.find(id);
    if (!vertex) rows.fail(fmt::format("the graph has no vertex {}", detail::shown(id)));
    rows.refuse_more_than(has_values ? 2 : 1, has_values ? "id value" : "id");
    const double value = has_values ? rows.finite_number(1, "value") : 1;
    if (value < 0) rows.fail(fmt::format("the value {} is negative", detail::shown(rows[1].raw)));
    values.span()[*vertex] += value;
    total += value;
    if (!std::isfinite(total)) rows.fail("the values add up to more than a double can hold");
  }
  if (total == 0) text.fail_at_end("no vertex has a value above 0");
  return values;
}

}  // namespace yoke::io
