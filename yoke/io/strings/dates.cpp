#include <chrono>

#include <yoke/io/strings/dates.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::io::detail {
namespace {

/// Takes the parts of a date from the start of a text. After a failure, it never ends well.
class DateCursor {
 public:
  explicit DateCursor(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool is_empty() const { return rest_.empty(); }
  [[nodiscard]] bool ends_well() const { return rest_.empty() && !failed_; }

  bool take(std::string_view one_of) {
    if (rest_.empty() || !contains(one_of, rest_.front())) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void require(std::string_view one_of) { failed_ |= !take(one_of); }

  int number(std::size_t digits, int most) {
    int value = 0;
    for (; digits > 0 && !rest_.empty() && is_digit(rest_.front()); --digits) {
      value = 10 * value + (rest_.front() - '0');
      rest_.remove_prefix(1);
    }
    failed_ |= digits > 0 || value > most;
    return value;
  }

  double fraction() {
    double digits = 0;
    double scale = 1;
    while (!rest_.empty() && is_digit(rest_.front()) && scale < 1e18) {
      digits = 10 * digits + number(1, 9);
      scale *= 10;
    }
    return digits / scale;
  }

  /// The seconds by which a zone is ahead of UTC.
  int zone() {
    take(" ");
    const int sign = take("+") ? 1 : take("-") ? -1 : 0;
    if (sign == 0) {
      if (rest_ == "Z" || rest_ == "UTC") rest_ = {};
      return 0;
    }
    const int hours = number(2, 23);
    const bool has_minutes = take(":") || !rest_.empty();
    return sign * (3600 * hours + (has_minutes ? 60 * number(2, 59) : 0));
  }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace

std::optional<double> days_of_date(int year, int month, int day) {
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

std::optional<double> parse_date(std::string_view text) {
  if (text.size() < 7 || text[4] != '-') return std::nullopt;
  DateCursor cursor(text);
  const int year = cursor.number(4, 9999);
  cursor.require("-");
  const int month = cursor.number(2, 12);
  const bool has_day = cursor.take("-");
  const std::optional<double> days = days_of_date(year, month, has_day ? cursor.number(2, 31) : 1);
  int seconds = 0;
  double fraction = 0;
  if (has_day && !cursor.is_empty()) {
    cursor.require("T ");
    seconds = 3600 * cursor.number(2, 24);
    cursor.require(":");
    seconds += 60 * cursor.number(2, 59);
    if (cursor.take(":")) {
      seconds += cursor.number(2, 60);
      if (cursor.take(".,")) fraction = cursor.fraction();
    }
    seconds -= cursor.zone();
  }
  if (!days || !cursor.ends_well()) return std::nullopt;
  constexpr double seconds_in_day = 86400;
  return (*days * seconds_in_day + seconds + fraction) / seconds_in_day;
}

}  // namespace yoke::io::detail
