#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <yoke/io/streams/bytes.hpp>

/// NumPy's .npz: a zip archive with one .npy file for each named array.
namespace yoke::io::detail {

/// Reads the arrays of an archive, flattened. Every method throws InputError for a damaged one.
class NpyArchive {
 public:
  explicit NpyArchive(const Bytes& bytes) : bytes_(bytes) {}

  [[nodiscard]] bool has(const std::string& name) const;
  /// An array that holds one string of ASCII.
  [[nodiscard]] std::string text(const std::string& name) const;
  /// An array of any real type as doubles; or of any integer type as Index or Offset, if all fit.
  /// With `exact`, an integer that a double would round is refused too.
  template <class T>
  [[nodiscard]] Buffer<T> numbers(const std::string& name, bool exact = false) const;
  /// Takes the piece of an array that starts at `first`. Many threads call it at once.
  using TakePiece = std::function<void(Offset first, std::span<const double> piece)>;
  /// Reads an array of `size` numbers a piece at a time, and keeps none. False if it has another
  /// size.
  [[nodiscard]] bool scan(const std::string& name, Offset size, const TakePiece& take) const;
  /// Whether an array's type is an integer or bool.
  [[nodiscard]] bool holds_integers(const std::string& name) const;

 private:
  const Bytes& bytes_;
};

}  // namespace yoke::io::detail
