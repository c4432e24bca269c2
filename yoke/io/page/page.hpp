#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <yoke/io/output_file.hpp>
#include <yoke/io/page/chart.hpp>
#include <yoke/io/page/markup.hpp>
#include <yoke/io/page/network.hpp>
#include <yoke/io/page/timeline.hpp>

namespace yoke::io::detail::page {

/// One number or word that deserves to be seen at a glance.
struct Fact {
  std::string name;
  std::string value;
  std::string note;
};

struct Figure {
  std::string title;
  std::string caption;
  Chart chart;
};

/// A narrow table, each of whose rows starts with a coloured dot.
struct List {
  std::vector<std::string> header;
  std::vector<std::pair<Colour, std::vector<std::string>>> rows;
};

/// A report, from top to bottom: one HTML file with no scripts, which loads nothing else. Every
/// string that it is given shows as text.
class Page {
 public:
  using Row = std::vector<std::string>;

  Page(std::string_view title, std::string_view summary);

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  void warning(std::string_view text);
  void facts(const std::vector<Fact>& facts);
  /// The first cell of a row names it, and the rest are set as numbers.
  void table(const Row& header, const std::vector<Row>& rows);
  /// As many abreast as there is room for.
  void lists(const std::vector<List>& lists);
  /// Two abreast, where there is room.
  void figures(const std::vector<Figure>& figures);
  /// `description` is for those who cannot see it.
  void timeline(const Timeline& timeline, std::string_view description, std::string_view caption);
  void network(const Network& network, std::string_view description, std::string_view caption);

  /// Writes the page and commits the file.
  void write(OutputFile& file) const;

 private:
  std::string title_;
  Markup body_;
};

}  // namespace yoke::io::detail::page
