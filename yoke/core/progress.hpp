#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include <yoke/core/error.hpp>

namespace yoke {

/// How far a long call has come.
struct Progress {
  std::string_view unit;  ///< What is counted, such as "bytes" or "sources".
  std::uint64_t done = 0;
  std::uint64_t total = 0;  ///< 0 if it is not known.
};

/// Called now and then on the caller's thread. Returning false makes the call throw Cancelled.
using ProgressCallback = std::function<bool(const Progress&)>;

namespace detail {

inline void report(const ProgressCallback& callback, const Progress& progress) {
  if (callback && !callback(progress)) throw Cancelled();
}

}  // namespace detail
}  // namespace yoke
