#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include <yoke/geo/parameterisation.hpp>
#include <yoke/io/output_file.hpp>

/// What the model, checkpoint, cluster and plan files have in common. See docs/geo-files.md.
namespace yoke::geo::detail {

using Json = nlohmann::ordered_json;

struct FileKind {
  std::string_view noun;
  std::string_view format;
  std::uint64_t version;
  std::string_view way_out;  ///< Ends each message about such a file.
};

struct LongList {
  std::string_view key;
  std::size_t size;
  std::function<Json(std::size_t)> item;
};

/// An object with the format and the version.
Json start_document(const FileKind& kind);
/// Commits the file. Every number reads back exactly.
void write_document(io::OutputFile& file, const Json& json);
/// The same for a file of long lists, which `json` leaves out. Each follows under its key, with an
/// item to a line.
void write_document(io::OutputFile& file, const Json& json, std::span<const LongList> lists);

/// A string or, as JSON has no strings but Unicode, a list of the bytes if they are not UTF-8.
Json text_json(const std::string& text);
/// For 64 bits, which many readers of JSON would round as a number.
std::string hexadecimal(std::uint64_t bits);
Json coefficients_json(const std::vector<Coefficient>& coefficients);
void put_parameters(Json& object, const Parameterisation& parameterisation,
                    const Parameters& parameters);
void put_form(Json& object, const Form& form);

class JsonDocument;

/// A value in a document. Asked for what it is not, it throws InputError with the file and its key.
class JsonValue {
 public:
  JsonValue(const JsonDocument& document, const Json& json, std::string path);

  [[nodiscard]] const Json& json() const { return *json_; }
  /// As a message can quote it.
  [[nodiscard]] std::string shown() const;

  /// None if the key is absent or null.
  [[nodiscard]] std::optional<JsonValue> find(const std::string& key) const;
  JsonValue operator[](const std::string& key) const;
  /// Refuses any other key, so that a misspelt one does not silently give way to a default.
  void allow_only(const std::vector<std::string_view>& keys) const;
  [[nodiscard]] std::vector<JsonValue> items() const;
  /// Refuses a list with fewer than one, or more than `most`.
  [[nodiscard]] std::vector<JsonValue> some_items(std::size_t most) const;

  [[nodiscard]] bool boolean() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::vector<double> numbers() const;
  [[nodiscard]] double non_negative() const;
  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] std::uint64_t count(std::uint64_t least, std::uint64_t most) const;
  [[nodiscard]] std::uint64_t bits() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  /// Which of `names` it is.
  [[nodiscard]] std::size_t choice(std::span<const std::string_view> names) const;
  /// From this object's keys, in a file of this version. Each that is absent has its default.
  [[nodiscard]] Form form(std::uint64_t version) const;
  /// From this object's keys, one for each of the model's parameters.
  [[nodiscard]] Parameters parameters(const Parameterisation& parameterisation) const;
  [[nodiscard]] std::vector<Coefficient> coefficients() const;

  /// Reads: "key" must be `expected`, but is ...
  [[noreturn]] void refuse(std::string_view expected) const;
  [[noreturn]] void refuse_file(const std::string& cause) const;

 private:
  [[nodiscard]] std::string path_to(const std::string& key) const;

  const JsonDocument* document_;
  const Json* json_;
  std::string path_;
};

/// A JSON file that is of the right kind, and of a version that can be read.
class JsonDocument {
 public:
  JsonDocument(const std::filesystem::path& path, const FileKind& kind);

  [[nodiscard]] JsonValue root() const { return {*this, json_, ""}; }
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  void parse(const std::filesystem::path& path);

  FileKind kind_;
  std::string name_;
  Json json_;
};

}  // namespace yoke::geo::detail
