#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/place.hpp>

namespace yoke::remote {
namespace {

constexpr std::size_t longest_host = 253;

template <class Number>
bool read_number(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && text.front() != '-';
}

bool is_host(std::string_view host, std::string_view marks) {
  return !host.empty() && host.size() <= longest_host &&
         std::ranges::all_of(host, [&](char letter) {
           return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
                  marks.find(letter) != std::string_view::npos;
         });
}

}  // namespace

Place parse_place(std::string_view text) {
  const auto require = [text](bool holds, std::string_view rule) {
    if (holds) return;
    throw InputError(fmt::format(
        "'{}' is not a place: {}. Write local, HOST:PORT or [IPV6]:PORT, and then /GPU if it is "
        "not the first",
        text, rule));
  };

  Place place;
  std::string_view rest = text;
  if (const auto slash = rest.find('/'); slash != std::string_view::npos) {
    require(read_number(rest.substr(slash + 1), place.gpu), "a GPU is a number from 0");
    rest = rest.substr(0, slash);
  }
  if (rest == "local") return place;

  const bool bracketed = rest.starts_with('[');
  const std::size_t end = std::min(rest.find(bracketed ? ']' : ':'), rest.size());
  if (bracketed) {
    require(end < rest.size(), "its bracket is not closed");
    place.host = rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
  } else {
    require(std::ranges::count(rest, ':') <= 1, "an IPv6 address needs brackets");
    place.host = rest.substr(0, end);
    rest.remove_prefix(end);
  }
  const bool is_ipv6 = place.host.find(':') != std::string::npos;  // Only that has a %zone.
  require(is_host(place.host, is_ipv6 ? ":.%-_" : ".-_"), "it has no host's name or address");

  place.port = default_port;
  require(rest.empty() || (rest.front() == ':' && read_number(rest.substr(1), place.port)),
          "a port is a number up to 65535");
  return place;
}

std::string to_string(const Place& place) {
  std::string text = "local";
  if (place.host.find(':') != std::string::npos) {
    text = fmt::format("[{}]:{}", place.host, place.port);
  } else if (!place.is_local()) {
    text = fmt::format("{}:{}", place.host, place.port);
  }
  return place.gpu == 0 ? text : fmt::format("{}/{}", text, place.gpu);
}

}  // namespace yoke::remote
