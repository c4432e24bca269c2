#include <yoke/io/page/page.hpp>
#include <yoke/io/page/style.hpp>

namespace yoke::io::detail::page {

Page::Page(std::string_view title, std::string_view summary) : title_(title) {
  body_.add("<h1>{}</h1>\n", title);
  paragraph(summary);
}

void Page::heading(std::string_view text) { body_.add("<h2>{}</h2>\n", text); }

void Page::paragraph(std::string_view text) { body_.add("<p>{}</p>\n", text); }

void Page::warning(std::string_view text) {
  body_.add("<p class=\"warning\"><b>Warning:</b> {}</p>\n", text);
}

void Page::facts(const std::vector<Fact>& facts) {
  body_.add("<dl class=\"facts\">\n");
  for (const Fact& fact : facts) {
    body_.add("<div><dt>{}</dt><dd>{}</dd><dd>{}</dd></div>\n", fact.name, fact.value, fact.note);
  }
  body_.add("</dl>\n");
}

void Page::table(const Row& header, const std::vector<Row>& rows) {
  body_.add("<table>\n<tr>");
  for (const std::string& cell : header) body_.add("<th>{}</th>", cell);
  for (const Row& row : rows) {
    body_.add("</tr>\n<tr>");
    for (const std::string& cell : row) body_.add("<td>{}</td>", cell);
  }
  body_.add("</tr>\n</table>\n");
}

void Page::lists(const std::vector<List>& lists) {
  body_.add("<div class=\"lists\">\n");
  for (const List& list : lists) {
    body_.add("<table>\n<tr>");
    for (const std::string& cell : list.header) body_.add("<th>{}</th>", cell);
    for (const auto& [colour, cells] : list.rows) {
      body_.add("</tr>\n<tr><td><i style=\"background:{}\"></i>{}</td>", hex_of(colour), cells[0]);
      for (std::size_t i = 1; i < cells.size(); ++i) body_.add("<td>{}</td>", cells[i]);
    }
    body_.add("</tr>\n</table>\n");
  }
  body_.add("</div>\n");
}

void Page::figures(const std::vector<Figure>& figures) {
  body_.add("<div class=\"figures\">\n");
  for (const Figure& figure : figures) {
    body_.add("<figure><h3>{}</h3>\n{}<figcaption>{}</figcaption></figure>\n", figure.title,
              figure.chart.draw(figure.title), figure.caption);
  }
  body_.add("</div>\n");
}

void Page::timeline(const Timeline& timeline, std::string_view description,
                    std::string_view caption) {
  body_.add("<figure>{}<figcaption>{}</figcaption></figure>\n", timeline.draw(description),
            caption);
}

void Page::network(const Network& network, std::string_view description, std::string_view caption) {
  body_.add("<figure>{}<figcaption>{}</figcaption></figure>\n", network.draw(description), caption);
}

void Page::write(OutputFile& file) const {
  Markup document;
  document.add(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{}</title>
<style>{}</style>
</head>
<body>
{}<footer>Made with Yoke.</footer>
</body>
</html>
)",
               title_, Markup().add(style), body_);
  file.write(document.html());
  file.commit();
}

}  // namespace yoke::io::detail::page
