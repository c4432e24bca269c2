#include <algorithm>

#include <yoke/io/sheet/header.hpp>
#include <yoke/io/sheet/marked_lines.hpp>

namespace yoke::io::detail {

bool is_marked_row(std::string_view line, const SheetLayout& layout,
                   const ReadSheetOptions& options) {
  const Handling handling =
      options.measurements ? options.measurements->comments : Handling::refuse;
  if (handling == Handling::drop || layout.names.size() < 2) return false;
  // Where the first column must be a number, the mark can only put a row out of use.
  if (options.measurements && needs_numbers(layout.names[0], options)) return false;

  Dialect dialect = layout.dialect;
  dialect.quotes = dialect.quotes && std::ranges::count(line, '"') % 2 == 0;
  Rows row(layout.text, line, dialect);
  if (!row.next()) return false;
  std::size_t numbers = 0;
  std::size_t texts = 0;
  for (std::size_t i = 1; i < row.size(); ++i) {
    if (is_number(trim(row[i].raw))) {
      ++numbers;
    } else if (!layout.markers.match(trim(row[i].raw))) {
      ++texts;
    }
  }
  const std::size_t width = layout.names.size();
  const bool fits = row.size() == width || row.written_size() == width;
  const bool is_prose = texts > 0 && dialect.separator == Dialect::blanks;
  // A row may leave off its last cells, or have too many, for which it is then refused.
  if (fits ? numbers == 0 && texts > 0 : numbers < 2 || is_prose) return false;
  if (line.size() > 1 && !is_blank(line[1])) return true;

  if (!fits || !options.measurements) return false;
  if (handling == Handling::keep) return true;
  layout.text.fail(line.data(),
                   "this line could be a comment, or a row whose first cell starts with the "
                   "comment's mark; give --comments drop to skip such lines, or --comments keep to "
                   "read them as rows");
}

}  // namespace yoke::io::detail
