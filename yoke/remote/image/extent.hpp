#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <elf.h>

#include <yoke/remote/image/fat_binary.hpp>

namespace yoke::remote::detail {

/// The size of a cubin, or 0 if one of its parts lies beyond `limit`.
inline std::size_t size_of_cubin(const std::byte* start, std::size_t limit) {
  std::uint64_t size = 0;
  const auto include = [&](std::uint64_t offset, std::uint64_t bytes) {
    if (offset > limit || bytes > limit - offset) return false;
    size = std::max(size, offset + bytes);
    return true;
  };
  const auto read = [&](auto& record, std::uint64_t offset) {
    return include(offset, sizeof record) && std::memcpy(&record, start + offset, sizeof record);
  };
  Elf64_Ehdr header{};
  Elf64_Shdr section{};
  if (!read(header, 0) || !read(section, header.e_shoff) || header.e_shentsize != sizeof section ||
      !include(header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize)) {
    return 0;
  }
  // The first section holds the count if it is too large for the header.
  const std::uint64_t count = header.e_shnum == 0 ? section.sh_size : header.e_shnum;
  for (std::uint64_t i = 1; i < count; ++i) {
    if (!read(section, header.e_shoff + i * sizeof section)) return 0;
    // In code that is still to be linked, memory that starts empty has types of NVIDIA's own.
    const bool is_stored = section.sh_type != SHT_NOBITS &&
                           (section.sh_type < SHT_LOPROC || (section.sh_flags & SHF_WRITE) == 0);
    if (is_stored && !include(section.sh_offset, section.sh_size)) return 0;
  }
  return size;
}

/// The size of what cuModuleLoadData takes, which is given none: a fat binary, a cubin, or PTX with
/// its final null. It reads at most `limit` bytes, and is 0 if the image would be longer.
inline std::size_t size_of_image(const std::byte* start, std::size_t limit) {
  const auto* const text = reinterpret_cast<const char*>(start);
  const std::size_t length = strnlen(text, limit);
  const auto starts_with = [&](const void* magic) {
    return length >= SELFMAG && std::memcmp(start, magic, SELFMAG) == 0;
  };
  if (starts_with(ELFMAG)) return size_of_cubin(start, limit);
  if (!starts_with(&FatBinaryHeader::mark)) return length < limit ? length + 1 : 0;
  const std::size_t size = limit >= sizeof(FatBinaryHeader) ? size_of_fat_binary(start) : 0;
  return size <= limit ? size : 0;
}

}  // namespace yoke::remote::detail
