#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace yoke {

/// The base of all that Yoke throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file or an argument is wrong, and the caller can put it right.
class InputError : public Error {
 public:
  using Error::Error;
  /// Reads "file: cause".
  InputError(const std::string& file, const std::string& cause);
  /// Reads "file:line: cause"; lines count from 1.
  InputError(const std::string& file, std::uint64_t line, const std::string& cause);
};

/// A result could not be written.
class OutputError : public Error {
 public:
  using Error::Error;
};

/// A GPU is missing or has failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The work does not fit in a device's memory, or under its cap.
class OutOfMemory : public Error {
 public:
  OutOfMemory(const std::string& device, std::size_t needed, std::size_t available);
  /// The same failure, with a way out at the end of its message.
  OutOfMemory(const OutOfMemory& cause, const std::string& advice)
      : Error(cause.what() + ("; " + advice)), needed_(cause.needed_) {}

  /// Bytes that the work had to hold when it failed; finishing may take more.
  [[nodiscard]] std::size_t needed() const { return needed_; }

 private:
  std::size_t needed_;
};

/// A progress callback asked to stop.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace yoke
