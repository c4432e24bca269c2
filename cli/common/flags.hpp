#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <yoke/io/output_file.hpp>

#include "command.hpp"

namespace yoke::cli {

/// What --device asks for.
struct DeviceChoice {
  enum class Kind : std::uint8_t { automatic, cpu, cuda };

  Kind kind = Kind::automatic;
  std::vector<int> gpus;  ///< Those listed after `cuda:`, which may repeat.
};

/// The flags of every command that computes something.
struct CommonFlags {
  std::filesystem::path output;
  /// None if the command checks the name of its output itself.
  std::optional<io::OutputFormat> output_format{};
  bool json = false;
  DeviceChoice device;
  int threads = 0;         ///< 0 means every core that the process may use.
  std::size_t memory = 0;  ///< 0 means no cap.
  int repeat = 0;
  std::optional<int> parts;
};

/// `output_help` says what the command writes to its -o file.
void add_common_flags(const Command& command, CommonFlags& flags, io::OutputFormat format,
                      const std::string& output_help);

void add_json_flag(const Command& command, bool& json);

/// For a command that has no use for a GPU. Throws InputError with the `reason` if one is asked
/// for.
void keep_to_cpu(CommonFlags& flags, const std::string& reason);

/// For a command whose work can be divided.
void add_parts_flag(const Command& command, CommonFlags& flags);

}  // namespace yoke::cli
