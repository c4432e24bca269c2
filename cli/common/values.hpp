#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace yoke::cli {

/// What follows an option: how the help shows it, and how it is read and stored. `store` throws
/// InputError with the cause. The makers below keep a reference to their target.
struct Value {
  std::string shape;
  std::function<void(const std::string&)> store;
  bool is_input_path = false;  ///< Then ranks may differ in it, as each may have its own copy.
  std::vector<std::string> choices;  ///< What a shell offers for it; files if there are none.

  [[nodiscard]] Value shown_as(std::string other_shape) const {
    return {std::move(other_shape), store, is_input_path, choices};
  }
};

std::uint64_t parse_whole_number(std::string_view text, std::uint64_t least, std::uint64_t most);
double parse_number(std::string_view text, double least, double most);
/// The position of `text` among `names`.
std::size_t parse_choice(std::string_view text, const std::vector<std::string_view>& names);
void refuse_empty(std::string_view text);

std::vector<std::string> split(std::string_view text, char separator);
/// Reads "a, b or c", with `last` for the "or".
std::string in_words(const std::vector<std::string_view>& items, std::string_view last);

template <class T>
Value text(T& target, std::string shape) {
  return {std::move(shape),
          [&target](const std::string& given) {
            refuse_empty(given);
            target = given;
          },
          std::same_as<T, std::filesystem::path>};
}

template <std::integral T>
Value whole_number(T& target, std::uint64_t least,
                   std::uint64_t most = std::numeric_limits<T>::max()) {
  return {"N", [=, &target](const std::string& given) {
            target = static_cast<T>(parse_whole_number(given, least, most));
          }};
}

template <std::integral T>
Value whole_number(std::optional<T>& target, std::uint64_t least,
                   std::uint64_t most = std::numeric_limits<T>::max()) {
  return {"N", [=, &target](const std::string& given) {
            whole_number(target.emplace(), least, most).store(given);
          }};
}

Value number(double& target, double least, double most = std::numeric_limits<double>::infinity());

/// Bytes, or a size such as 300M or 1.5GiB. The units are powers of 1024.
Value byte_size(std::size_t& target);

template <class T>
Value one_of(T& target, const std::vector<std::pair<std::string_view, T>>& choices) {
  std::vector<std::string_view> names;
  std::string shape;
  for (const auto& choice : choices) {
    shape.append(names.empty() ? "" : "|").append(choice.first);
    names.push_back(choice.first);
  }
  const auto store = [=, &target](const std::string& given) {
    target = choices[parse_choice(given, names)].second;
  };
  return {.shape = shape, .store = store, .choices = {names.begin(), names.end()}};
}

}  // namespace yoke::cli
