#pragma once
#include <cstdint>
#include <cstdlib>
#include <string>
namespace yoke::graph::detail {
inline std::uint64_t knob(const char* name, std::uint64_t fallback) {
  const char* text = std::getenv((std::string("K_") + name).c_str());
  return text ? std::strtoull(text, nullptr, 10) : fallback;
}
}
