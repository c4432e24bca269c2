#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <sstream>
#include <string_view>

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/jobs/environment.hpp>
#include <yoke/remote/jobs/program.hpp>
#include <yoke/remote/wire/system.hpp>

namespace yoke::remote::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_soname = 255;
constexpr std::size_t max_dynamic_tags = 1 << 16;

/// As much of that range as there is.
std::string_view slice(std::string_view bytes, std::uint64_t start, std::uint64_t size) {
  return start < bytes.size() ? bytes.substr(start, size) : std::string_view();
}

/// Those of the records that are there in full.
template <class T>
std::vector<T> records(std::string_view bytes, std::uint64_t start, std::size_t count) {
  const std::string_view there = slice(bytes, start, count * sizeof(T));
  std::vector<T> found(there.size() / sizeof(T));
  there.copy(reinterpret_cast<char*>(found.data()), found.size() * sizeof(T));
  return found;
}

std::string_view name_at(std::string_view names, std::uint64_t start) {
  const std::string_view rest = slice(names, start, longest_soname);
  return rest.substr(0, rest.find('\0'));
}

class Elf {
 public:
  Elf(std::string_view file, const Elf64_Ehdr& header)
      : file_(file),
        segments_(records<Elf64_Phdr>(file, header.e_phoff, header.e_phnum)),
        sections_(records<Elf64_Shdr>(file, header.e_shoff, header.e_shnum)) {
    if (header.e_shstrndx < sections_.size()) names_ = contents(sections_[header.e_shstrndx]);
  }

  [[nodiscard]] std::vector<Elf64_Dyn> dynamic_tags() const {
    const auto segment = std::ranges::find(segments_, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    if (segment == segments_.end()) return {};
    auto tags = records<Elf64_Dyn>(contents(*segment), 0, max_dynamic_tags);
    tags.erase(std::ranges::find(tags, DT_NULL, &Elf64_Dyn::d_tag), tags.end());
    return tags;
  }

  /// What is loaded from that address to the end of its segment.
  [[nodiscard]] std::string_view loaded_at(std::uint64_t address) const {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
        return slice(contents(segment), address - segment.p_vaddr, segment.p_filesz);
      }
    }
    return {};
  }

  /// Where its string literals are. This spares reading the kernels, which can be gigabytes.
  [[nodiscard]] std::string_view constants() const {
    for (const Elf64_Shdr& section : sections_) {
      if (name_at(names_, section.sh_name) == ".rodata") return contents(section);
    }
    return file_;
  }

 private:
  [[nodiscard]] std::string_view contents(const Elf64_Phdr& segment) const {
    return slice(file_, segment.p_offset, segment.p_filesz);
  }
  [[nodiscard]] std::string_view contents(const Elf64_Shdr& section) const {
    return slice(file_, section.sh_offset, section.sh_size);
  }

  std::string_view file_;
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_;
  std::string_view names_;
};

/// Whether one of the literals ends with `text`.
bool has_literal(std::string_view constants, std::string text) {
  text += '\0';
  return memmem(constants.data(), constants.size(), text.data(), text.size()) != nullptr;
}

/// Stripping leaves no symbol of the runtime, but it keeps the driver's name and its own messages.
bool has_static_runtime(std::string_view constants) {
  // The message is in two pieces, or Yoke would find the runtime in itself.
  const std::string message = "CUDA driver version is insufficient ";
  return has_literal(constants, message + "for CUDA runtime version") &&
         has_literal(constants, "libcuda.so.1");
}

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

Linkage linkage_of(std::string_view file) {
  const auto header = records<Elf64_Ehdr>(file, 0, 1);
  if (header.empty() || !file.starts_with(ELFMAG) || file[EI_CLASS] != ELFCLASS64) return {};
  const Elf elf(file, header.front());
  const std::vector<Elf64_Dyn> tags = elf.dynamic_tags();
  const auto find = [&](Elf64_Sxword tag) {
    return std::ranges::find(tags, tag, &Elf64_Dyn::d_tag);
  };

  Linkage linkage{.has_rpath = find(DT_RPATH) != tags.end() && find(DT_RUNPATH) == tags.end(),
                  .has_static_runtime = has_static_runtime(elf.constants())};
  if (find(DT_STRTAB) == tags.end()) return linkage;
  const std::string_view names = elf.loaded_at(find(DT_STRTAB)->d_un.d_ptr);
  for (const Elf64_Dyn& tag : tags) {
    if (tag.d_tag == DT_NEEDED) linkage.libraries.emplace_back(name_at(names, tag.d_un.d_val));
  }
  return linkage;
}

fs::path find_program(const std::string& name) {
  if (name.empty()) throw InputError("the program's name is empty");
  if (name.find('/') != std::string::npos) {
    if (is_program(name)) return fs::absolute(name);
    if (access(name.c_str(), F_OK) != 0) throw InputError(name, describe_errno());
    throw InputError(name, fs::is_regular_file(name) ? "it may not be run; `chmod +x` allows that"
                                                     : "it is not a program");
  }
  const std::string path = variable("PATH");
  std::istringstream folders((path.empty() ? "/usr/local/bin:/usr/bin:/bin" : path) + ':');
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (is_program(fs::path(folder) / name)) return fs::absolute(fs::path(folder) / name);
  }
  throw InputError(name, "there is no such program on the PATH" +
                             (is_program(name) ? "; write ./" + name + " for the one here" : ""));
}

Linkage read_linkage(const fs::path& program) {
  const Descriptor file(open(program.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat facts{};
  if (!file || fstat(file.get(), &facts) != 0 || !S_ISREG(facts.st_mode)) return {};
  const auto size = static_cast<std::size_t>(facts.st_size);
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) return {};
  const std::shared_ptr<void> mapping(start, [size](void* mapped) { munmap(mapped, size); });
  return linkage_of({static_cast<const char*>(start), size});
}

}  // namespace yoke::remote::detail
