#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <type_traits>

#include "support.hpp"

/// A walk through CUDA's calls that prints a line for each observation and goes on after a failure,
/// so that one comparison with a native run shows every fault. It does nothing that CUDA leaves
/// undefined, and prints no address, time or amount of free memory.
namespace programs {

inline int wrong_results = 0;

template <class T>
std::string text_of(const T& value) {
  if constexpr (std::is_same_v<T, cudaError_t>) {
    return cudaGetErrorName(value);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return std::string(value);
  } else if constexpr (std::is_array_v<T>) {
    std::string text;
    for (const auto& item : value) text.append(text.empty() ? "" : " ").append(text_of(item));
    return text;
  } else {
    return std::to_string(+value);
  }
}

template <class... Values>
void see(std::string_view label, const Values&... values) {
  std::string line = std::string(label) + ":";
  (line.append(" ").append(text_of(values)), ...);
  std::puts(line.c_str());
}

/// For what must hold natively too.
inline void expect(std::string_view label, bool holds) {
  wrong_results += holds ? 0 : 1;
  see(label, holds ? "right" : "WRONG");
}

template <class Status>
void see_status(std::string_view call, Status status) {
  see(call, status, "then", cudaGetLastError());
}

/// Prints a call, its status, and the last error that it left, which is then cleared.
#define SEE(...) ::programs::see_status(#__VA_ARGS__, __VA_ARGS__)

void walk_device();
void walk_memory();
void walk_copies();
void walk_launches();
void walk_streams();
void walk_callbacks();
void walk_printf();
void walk_errors();
void walk_blas();
void walk_reset();
void walk_fault();

}  // namespace programs
