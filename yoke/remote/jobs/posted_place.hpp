#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

#include <yoke/remote/place.hpp>

/// A drain moves only the devices that are in use. One that a process opens later finds its new
/// place in the job's `places_folder`.
namespace yoke::remote::detail {

inline std::filesystem::path place_file(const std::filesystem::path& folder, int ordinal) {
  return folder / ("device-" + std::to_string(ordinal));
}

/// None if `folder` is empty, or has no file for the device. Throws InputError.
inline std::optional<Place> posted_place(const std::filesystem::path& folder, int ordinal) {
  std::string text;
  if (!folder.empty()) std::ifstream(place_file(folder, ordinal)) >> text;
  return text.empty() ? std::nullopt : std::optional(parse_place(text));
}

}  // namespace yoke::remote::detail
