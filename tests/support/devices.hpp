#pragma once

#include <optional>
#include <string>

#include <gtest/gtest.h>

#include <yoke/core/device.hpp>

namespace yoke::test {

/// A test that runs on "cpu" or on "cuda", and is skipped if that is a GPU and there is none.
class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const bool cuda = GetParam() == "cuda";
    if (cuda && Device::cuda_count() == 0) GTEST_SKIP() << "there is no GPU";
    // More threads than most machines that run the tests have, to bring out races.
    device_ = cuda ? Device::cuda() : Device::cpu(3);
  }

  [[nodiscard]] const Device& device() const { return *device_; }

 private:
  std::optional<Device> device_;
};

}  // namespace yoke::test

#define YOKE_ON_EACH_DEVICE(suite)                                    \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values("cpu", "cuda"), \
                           [](const auto& test) { return test.param; })
