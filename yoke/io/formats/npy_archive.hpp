#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <yoke/io/bytes.hpp>
#include <yoke/io/output_file.hpp>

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
  template <class T>
  [[nodiscard]] Buffer<T> numbers(const std::string& name) const;

 private:
  const Bytes& bytes_;
};

struct NpyArray {
  std::string name;
  std::string type;   ///< As NumPy spells it, such as "<f8".
  std::string shape;  ///< A Python tuple.
  std::string_view data;
};

/// Writes the arrays uncompressed, and commits the file.
void write_npy_archive(OutputFile& file, const std::vector<NpyArray>& arrays, const Device& host);

}  // namespace yoke::io::detail
