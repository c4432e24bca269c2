#include "table_flags.hpp"

namespace yoke::cli {

void add_table_flags(const Command& command, io::ReadGraphOptions& reading,
                     const std::string& columns) {
  using enum io::Handling;
  const auto choose = [&reading](const std::string& list) { reading.columns = split(list, ','); };
  const auto yes_no = [](std::optional<bool>& target) {
    return one_of(target, {{"yes", true}, {"no", false}});
  };
  command.option("--columns", {columns, choose},
                 "The table's columns, by name or by number from 1");
  command.option("--header", yes_no(reading.header), "Whether the first row names the columns");
  command.option("--quotes", yes_no(reading.quotes), "Whether double quotes enclose fields");
  command.option("--decimal", one_of(reading.decimal_mark, {{"point", '.'}, {"comma", ','}}),
                 "The decimal mark of the values");
  command.option("--comments", one_of(reading.comments, {{"keep", keep}, {"drop", drop}}),
                 "Read lines like `#tag name` as rows, or skip them");
  command.flag("--literal-ids", reading.literal_ids, "Even NA and Total are names");
}

}  // namespace yoke::cli
