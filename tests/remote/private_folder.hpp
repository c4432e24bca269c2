#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

namespace yoke::remote::test {

/// A temporary folder for token files.
class PrivateFolder {
 public:
  PrivateFolder() {
    std::string name = std::filesystem::temp_directory_path() / "yoke-tokens-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    path_ = name;
  }
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Only its owner can read the file.
  [[nodiscard]] std::filesystem::path write(const char* name, const std::string& text) const {
    using std::filesystem::perms;
    std::ofstream(path_ / name) << text;
    std::filesystem::permissions(path_ / name, perms::owner_read | perms::owner_write);
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace yoke::remote::test
