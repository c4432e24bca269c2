#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include <yoke/core/device.hpp>

namespace yoke::test {

/// Gives a parser sound samples, and then damaged ones. It must return or throw one of Yoke's
/// errors, within seconds. YOKE_FUZZ_ROUNDS sets how many each gets, and YOKE_FUZZ_SEED which.
///
/// The input at which a run fails or dies stays in the folder that its output names.
class Parsers : public testing::Test {
 protected:
  using Samples = std::vector<std::string>;

  void SetUp() override;
  void TearDown() override;

  /// The bytes are in memory of exactly their size.
  void fuzz_bytes(const Samples& samples, const std::function<void(std::string_view)>& parse) const;
  void fuzz_file(const Samples& samples,
                 const std::function<void(const std::filesystem::path&)>& read) const;

  /// Only its owner may read the file.
  [[nodiscard]] std::filesystem::path file(const std::string& name, std::string_view bytes) const;
  static std::string content(const std::filesystem::path& path);

  std::filesystem::path folder;
  Device cpu = Device::cpu(1);
};

}  // namespace yoke::test
