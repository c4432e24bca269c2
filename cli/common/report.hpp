#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace yoke::cli {

using Fact = std::variant<bool, std::uint64_t, double, std::string>;

/// Facts that belong together: an object in JSON.
using Facts = std::vector<std::pair<std::string, Fact>>;

/// Items of one kind, such as a result's top vertices. Each row has one fact a column.
struct Ranking {
  std::vector<std::string> columns;
  std::vector<std::vector<Fact>> rows;
};

/// What a command has to tell: facts for programs, sentences for people, and a ranking for both.
class Report {
 public:
  void record(std::string key, Fact fact) { facts_.emplace_back(std::move(key), std::move(fact)); }
  void record_group(std::string key, Facts facts);
  void record_names(std::string key, std::vector<std::string> names);
  /// A list with an object for each row.
  void record_items(std::string key, Ranking items);
  void say(const std::string& sentence) { sentences_ += sentence + '\n'; }
  /// Where there are several rankings, `name` tells them apart.
  void rank(Ranking ranking, std::string name = "") {
    rankings_.emplace_back(std::move(name), std::move(ranking));
  }

  /// One object on one line: the facts in order, then the first ranking as `top`. If there are
  /// several, each is also `top_NAME`.
  [[nodiscard]] std::string json() const;
  [[nodiscard]] const std::string& sentences() const { return sentences_; }
  /// The rankings, in columns.
  [[nodiscard]] std::string table() const;

 private:
  using Entry = std::variant<Fact, Facts, std::vector<std::string>, Ranking>;

  std::vector<std::pair<std::string, Entry>> facts_;
  std::string sentences_;
  std::vector<std::pair<std::string, Ranking>> rankings_;
};

/// The header and the rows, aligned, after a blank line; empty if there are no rows.
std::string in_columns(const Ranking& items);
/// The same for rows of text, the header first. Each cell is made printable.
std::string in_columns(const std::vector<std::vector<std::string>>& rows);

/// With each character that a terminal would obey written as \xNN.
std::string printable(std::string_view text);

/// A count and its noun, such as "1 vertex" or "2 vertices". The plural defaults to adding an s.
std::string counted(std::uint64_t count, const std::string& one, const std::string& many = "");

/// A time for people to read, such as "12.5 ms".
std::string format_seconds(double seconds);

}  // namespace yoke::cli
