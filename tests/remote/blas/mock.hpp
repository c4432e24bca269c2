#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

/// What the mock of cuBLAS had been told when it last ran a routine.
struct MockRecord {
  void* stream = nullptr;
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
  int pointer_mode = 0;
  int math_mode = 0;
  int atomics_mode = 0;
  int multiprocessors = 0;

  const void* alpha = nullptr;
  std::array<unsigned char, 16> alpha_bytes{};
  std::array<std::int64_t, 4> numbers{};
};
