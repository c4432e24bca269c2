#pragma once

#include <cstdlib>
#include <filesystem>

#include <gtest/gtest.h>

namespace yoke::test {

/// The folder of public reference data, which is kept outside the repository.
inline std::filesystem::path data_folder() {
  const char* folder = std::getenv("YOKE_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
  return folder != nullptr ? folder : "../shared/data";
}

}  // namespace yoke::test

#define YOKE_SKIP_WITHOUT_DATA()                                 \
  if (!std::filesystem::is_directory(yoke::test::data_folder())) \
  GTEST_SKIP() << "no reference data at " << yoke::test::data_folder() << "; set YOKE_TEST_DATA"
