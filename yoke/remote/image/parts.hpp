#pragma once

#include <cstdint>
#include <cstring>
#include <set>
#include <string>
#include <string_view>

#include <yoke/remote/image/image.hpp>

/// The readers of a fat binary's parts, and what they tell. They throw Malformed.
namespace yoke::remote::detail {

/// Judges the symbols of all the parts alike.
class ImageFindings {
 public:
  /// Returns whether it is one that must be copied.
  bool add_variable(std::string_view name, bool is_one_byte);
  void add_function(std::string_view name);
  void add_function_pointer();
  void add_initial_address(std::string_view variable);
  void add_namesakes(std::string_view variable);

  [[nodiscard]] ImageFacts facts() const;

 private:
  /// One of these brings with it some of those before it, so the last is the one to name.
  enum class Obstacle : std::uint8_t {
    none,
    namesakes,
    initial_address,
    function_pointer,
    heap,
    virtual_table,
    device_runtime,
  };

  void add(Obstacle obstacle, std::string_view reason);

  std::set<std::string> variables_;
  std::set<std::string> constants_;
  Obstacle obstacle_ = Obstacle::none;
  std::string reason_;
};

void read_cubin(ByteView cubin, ImageFindings& findings);
void read_ptx(std::string_view ptx, ImageFindings& findings);

inline ByteView part_of(ByteView bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw Malformed("a part lies beyond its end");
  }
  return bytes.subspan(offset, size);
}

template <class T>
T value_at(ByteView bytes, std::uint64_t offset) {
  T value;
  std::memcpy(&value, part_of(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace yoke::remote::detail
