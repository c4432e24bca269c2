#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/files/json.hpp>
#include <yoke/geo/files/versions.hpp>
#include <yoke/geo/names.hpp>
#include <yoke/io/strings/words.hpp>
#include <yoke/io/text/text.hpp>

namespace yoke::geo::detail {
namespace {

/// The parser's message without its code and position, or the bytes that it quotes, which may be
/// many and need not be text.
std::string cause_of(const Json::exception& error) {
  std::string_view cause = error.what();
  const std::size_t dash = cause.find(" - ");
  cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2);
  if (cause.starts_with("invalid literal")) return "it has a comment, or a word without quotes";
  constexpr std::size_t longest = 120;
  return std::string(cause.substr(0, std::min(cause.find("; last read"), longest)));
}

/// Follows the parser through a document, to know the path of the key that it is at.
class KeyPath {
 public:
  /// False if the event is a key that its object has had already.
  bool follow(Json::parse_event_t event, const Json& parsed) {
    using enum Json::parse_event_t;
    if (event == key) {
      levels_.back().key = parsed.get<std::string>();
      return levels_.back().keys.insert(levels_.back().key).second;
    }
    if (event == object_start || event == array_start) {
      levels_.emplace_back();
      return true;
    }
    if (event != value) levels_.pop_back();
    if (!levels_.empty()) ++levels_.back().values;
    return true;
  }

  [[nodiscard]] std::size_t keys() const {
    return levels_.empty() ? 0 : levels_.back().keys.size();
  }

  [[nodiscard]] std::string path() const {
    std::string path;
    for (const NestingLevel& level : levels_) {
      path += level.keys.empty() ? fmt::format("[{}]", level.values)
                                 : (path.empty() ? "" : ".") + level.key;
    }
    return path;
  }

 private:
  struct NestingLevel {
    std::set<std::string> keys;  ///< None in a list.
    std::string key;
    std::size_t values = 0;
  };

  std::vector<NestingLevel> levels_;
};

}  // namespace

Json start_document(const FileKind& kind) {
  return {{"format", kind.format}, {"version", kind.version}};
}

void write_document(io::OutputFile& file, const Json& json) {
  file.write(json.dump(2) + '\n');
  file.commit();
}

void write_document(io::OutputFile& file, const Json& json, std::span<const LongList> lists) {
  constexpr std::size_t piece = 1 << 20;
  std::string text = json.dump(2);
  text.erase(text.rfind('\n'));
  for (const LongList& list : lists) {
    text += fmt::format(",\n  \"{}\": [", list.key);
    for (std::size_t i = 0; i < list.size; ++i) {
      text.append(i == 0 ? "\n    " : ",\n    ").append(list.item(i).dump());
      if (text.size() < piece) continue;
      file.write(text);
      text.clear();
    }
    text += "\n  ]";
  }
  file.write(text + "\n}\n");
  file.commit();
}

Json text_json(const std::string& text) {
  const auto dumped = [&](Json::error_handler_t on_bad_byte) {
    return Json(text).dump(-1, ' ', false, on_bad_byte);
  };
  if (dumped(Json::error_handler_t::ignore) == dumped(Json::error_handler_t::replace)) return text;
  return std::vector<std::uint8_t>(text.begin(), text.end());
}

std::string hexadecimal(std::uint64_t bits) { return fmt::format("{:016x}", bits); }

Json coefficients_json(const std::vector<Coefficient>& coefficients) {
  Json list = Json::array();
  for (const Coefficient& coefficient : coefficients) {
    list.push_back({{"term", text_json(coefficient.term)},
                    {"estimate", coefficient.estimate},
                    {"standard_error", coefficient.standard_error}});
  }
  return list;
}

void put_parameters(Json& object, const Parameterisation& parameterisation,
                    const Parameters& parameters) {
  for (const auto& [name, value] : parameterisation.named(parameters)) object[name] = value;
}

void put_form(Json& object, const Form& form) {
  object["distance"] = name_of(form.distance);
  object["trend"] = name_of(form.trend);
  object["covariance"] = form.covariance.name();
  object["anisotropy"] = name_of(form.anisotropy);
  object["transform"] = name_of(form.transform);
  object["reml"] = form.reml;
  object["mean"] = form.mean;
}

JsonValue::JsonValue(const JsonDocument& document, const Json& json, std::string path)
    : document_(&document), json_(&json), path_(std::move(path)) {}

std::string JsonValue::shown() const {
  if (json_->is_string()) return io::detail::shown(text());
  if (*json_ == Json::array()) return "an empty list";
  if (*json_ == Json::object()) return "an empty object";
  if (json_->is_array()) return fmt::format("a list of {}", json_->size());
  return json_->is_object() ? "an object" : json_->dump();
}

std::string JsonValue::path_to(const std::string& key) const {
  return path_.empty() ? key : path_ + '.' + key;
}

std::optional<JsonValue> JsonValue::find(const std::string& key) const {
  if (!json_->is_object()) refuse("an object");
  const auto found = json_->find(key);
  if (found == json_->end() || found->is_null()) return std::nullopt;
  return JsonValue(*document_, *found, path_to(key));
}

JsonValue JsonValue::operator[](const std::string& key) const {
  const std::optional<JsonValue> entry = find(key);
  if (!entry) refuse_file(fmt::format("has no \"{}\"", path_to(key)));
  return *entry;
}

void JsonValue::allow_only(const std::vector<std::string_view>& keys) const {
  if (!json_->is_object()) refuse("an object");
  for (const auto& item : json_->items()) {
    if (std::ranges::find(keys, item.key()) != keys.end()) continue;
    refuse_file(fmt::format("has the unknown key {}; the keys are {}",
                            io::detail::shown(path_to(item.key())), fmt::join(keys, ", ")));
  }
}

std::vector<JsonValue> JsonValue::items() const {
  if (!json_->is_array()) refuse("a list");
  std::vector<JsonValue> entries;
  for (const Json& item : *json_) {
    entries.emplace_back(*document_, item, fmt::format("{}[{}]", path_, entries.size()));
  }
  return entries;
}

std::vector<JsonValue> JsonValue::some_items(std::size_t most) const {
  if (!json_->is_array() || json_->empty() || json_->size() > most) {
    refuse(fmt::format("a list of 1 to {}", most));
  }
  return items();
}

bool JsonValue::boolean() const {
  if (!json_->is_boolean()) refuse("true or false");
  return json_->get<bool>();
}

double JsonValue::number() const {
  if (!json_->is_number()) refuse("a number");
  return json_->get<double>();
}

std::vector<double> JsonValue::numbers() const {
  std::vector<double> list;
  for (const JsonValue& item : items()) list.push_back(item.number());
  return list;
}

double JsonValue::non_negative() const {
  if (number() < 0) refuse("0 or more");
  return number();
}

std::uint64_t JsonValue::count() const {
  if (json_->is_number_unsigned()) return json_->get<std::uint64_t>();
  // Tools that keep all numbers as doubles may write 1 as 1.0, and 100000 as 1e+05.
  const double value = json_->is_number() ? number() : -1;
  if (value < 0 || value > 0x1p53 || value != std::floor(value)) refuse("a whole number");
  return static_cast<std::uint64_t>(value);
}

std::uint64_t JsonValue::count(std::uint64_t least, std::uint64_t most) const {
  const double value = json_->is_number() ? number() : -1;
  if (value < static_cast<double>(least) || value > static_cast<double>(most) ||
      value != std::floor(value)) {
    refuse(fmt::format("a whole number from {} to {}", least, most));
  }
  return count();
}

std::uint64_t JsonValue::bits() const {
  const std::string digits = json_->is_string() ? text() : "";
  const char* const end = digits.data() + digits.size();
  std::uint64_t value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), end, value, 16);
  if (error != std::errc{} || stop != end) refuse("a string of up to 16 hexadecimal digits");
  return value;
}

std::string JsonValue::text() const {
  if (json_->is_string()) return json_->get<std::string>();
  const auto is_byte = [](const Json& item) { return item.is_number_unsigned() && item <= 255; };
  if (!json_->is_array() || !std::all_of(json_->begin(), json_->end(), is_byte)) refuse("a string");
  const auto bytes = json_->get<std::vector<std::uint8_t>>();
  return {bytes.begin(), bytes.end()};
}

std::vector<std::string> JsonValue::texts() const {
  std::vector<std::string> list;
  for (const JsonValue& item : items()) list.push_back(item.text());
  return list;
}

std::size_t JsonValue::choice(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end()) refuse(fmt::format("one of {}", fmt::join(names, ", ")));
  return found - names.begin();
}

Form JsonValue::form(std::uint64_t version) const {
  Form read;
  if (const auto entry = find("distance"))
    read.distance = static_cast<Distance>(entry->choice(distance_names));
  if (const auto entry = find("trend")) {
    const auto known = std::span(trend_names).first(version == 1 ? 3 : trend_names.size());
    read.trend = static_cast<Trend>(entry->choice(known));
  }
  if (const auto entry = find("covariance")) {
    const std::string name = entry->text();
    try {
      read.covariance = Covariance(name);
    } catch (const InputError& error) {
      refuse_file(error.what());
    }
  }
  if (const auto entry = find("anisotropy"))
    read.anisotropy = static_cast<Anisotropy>(entry->choice(anisotropy_names));
  if (const auto entry = find("transform"))
    read.transform = static_cast<Transform>(entry->choice(transform_names));
  if (const auto entry = find("reml")) read.reml = entry->boolean();
  if (const auto entry = find("mean")) {
    read.mean = entry->json().is_number() ? std::vector{entry->number()} : entry->numbers();
  }
  return form_meant_by(read, version);
}

Parameters JsonValue::parameters(const Parameterisation& parameterisation) const {
  Parameters read;
  for (const ParameterInfo& info : parameterisation.list())
    read.set(info.name, (*this)[info.name].number());
  try {
    parameterisation.check(read);
  } catch (const InputError& error) {
    refuse_file(error.what());
  }
  return read;
}

std::vector<Coefficient> JsonValue::coefficients() const {
  std::vector<Coefficient> list;
  for (const JsonValue& item : items()) {
    list.push_back(
        {item["term"].text(), item["estimate"].number(), item["standard_error"].non_negative()});
  }
  return list;
}

void JsonValue::refuse(std::string_view expected) const {
  refuse_file(fmt::format("\"{}\" must be {}, but is {}", path_, expected, shown()));
}

void JsonValue::refuse_file(const std::string& cause) const { document_->refuse(cause); }

JsonDocument::JsonDocument(const std::filesystem::path& path, const FileKind& kind) : kind_(kind) {
  parse(path);
  if (!json_.is_object()) refuse(fmt::format("is not a {}, which is a JSON object", kind.noun));
  if (const auto format = root().find("format"); format && format->text() != kind.format) {
    refuse(fmt::format("is not a {}: its format is {}", kind.noun, format->shown()));
  }
  const std::optional<JsonValue> version = root().find("version");
  if (!version) refuse(fmt::format("is not a {}: it has no \"version\"", kind.noun));
  if (version->count() == 0) version->refuse("1 or more");
  if (version->count() > kind.version) {
    refuse(fmt::format("is a {} of version {}, which takes a newer Yoke: this one reads up to {}",
                       kind.noun, version->count(), kind.version));
  }
}

void JsonDocument::parse(const std::filesystem::path& path) {
  // No such file is near this size, though a compressed one may claim to be.
  const Device host = Device::cpu(1);
  host.memory().begin_work(std::size_t{1} << 30);
  const io::detail::Text text(io::detail::Bytes(path, host));
  name_ = text.name();
  const std::string_view all = text.all();
  if (all.empty()) refuse("is empty");

  // The parser would let the last of two equal keys win, and hide an edit to the first.
  KeyPath key_path;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    constexpr int deepest = 16;
    if (depth > deepest) refuse(fmt::format("is not a {}: it is nested too deeply", kind_.noun));
    if (!key_path.follow(event, parsed)) {
      refuse(fmt::format("has the key {} twice", io::detail::shown(key_path.path())));
    }
    constexpr std::size_t max_keys = 100;
    if (key_path.keys() > max_keys) {
      refuse(fmt::format("is not a {}: an object has over {} keys", kind_.noun, max_keys));
    }
    // A parser that is watched searches a list after each object in it, so this pass keeps none.
    using enum Json::parse_event_t;
    return event == key || event == object_start || event == array_start;
  };
  const auto invalid = [&](const Json::exception& error) {
    return fmt::format("is not valid JSON, as a {} must be: {}", kind_.noun, cause_of(error));
  };
  try {
    json_ = Json::parse(all, watch);
    json_ = Json::parse(all);
  } catch (const Json::parse_error& error) {
    const std::size_t place = std::clamp<std::size_t>(error.byte, 1, all.size()) - 1;
    text.fail(all.data() + place, invalid(error).append(kind_.way_out));
  } catch (const Json::out_of_range& error) {
    refuse(invalid(error));
  }
}

void JsonDocument::refuse(const std::string& cause) const {
  throw InputError(name_, cause + std::string(kind_.way_out));
}

}  // namespace yoke::geo::detail
