// A fat binary is a header and then parts, each a header and a cubin or PTX, perhaps compressed.

#include <algorithm>
#include <memory>

#include <dlfcn.h>
#include <elf.h>
#include <zstd.h>

#include <yoke/remote/image/image.hpp>
#include <yoke/remote/image/parts.hpp>

namespace yoke::remote::detail {
namespace {

constexpr std::uint32_t fat_binary_magic = 0xba55ed50;
constexpr std::uint64_t largest_part = 1 << 30;

struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t bytes;
};

struct PartHeader {
  static constexpr std::uint16_t ptx = 1;
  static constexpr std::uint16_t cubin = 2;
  static constexpr std::uint64_t lz4 = 0x2000;
  static constexpr std::uint64_t zstd = 0x8000;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t padded_bytes;
  std::uint32_t compressed_bytes;
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::uint32_t architecture;
  std::uint32_t name_offset;
  std::uint32_t name_bytes;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t plain_bytes;
};

struct Part {
  PartHeader header;
  ByteView bytes;
};

std::vector<Part> parts_of(ByteView image) {
  const auto fat = value_at<FatHeader>(image, 0);
  std::vector<Part> parts;
  for (ByteView rest = part_of(image, fat.header_bytes, fat.bytes); !rest.empty();) {
    const auto header = value_at<PartHeader>(rest, 0);
    if (header.header_bytes < sizeof header) throw Malformed("a part's header is too short");
    parts.push_back({header, part_of(rest, header.header_bytes, header.padded_bytes)});
    rest = rest.subspan(header.header_bytes + header.padded_bytes);
  }
  return parts;
}

/// Only `--compress-mode=speed` needs LZ4, so it is not worth a dependency of every program.
bool expand_lz4(ByteView from, std::span<std::byte> to) {
  using Expand = int (*)(const void*, void*, int, int);
  static void* const library = dlopen("liblz4.so.1", RTLD_NOW | RTLD_LOCAL);
  void* expand = library == nullptr ? nullptr : dlsym(library, "LZ4_decompress_safe");
  if (expand == nullptr) throw Malformed("it is compressed with LZ4, and liblz4.so.1 is missing");
  const auto size = static_cast<int>(to.size());
  return reinterpret_cast<Expand>(expand)(from.data(), to.data(), static_cast<int>(from.size()),
                                          size) == size;
}

void read_plain(const PartHeader& header, ByteView bytes, ImageFindings& findings) {
  if (header.kind == PartHeader::cubin) {
    read_cubin(bytes, findings);
  } else {
    read_ptx(as_text(bytes), findings);
  }
}

void read_part(const Part& part, ImageFindings& findings) {
  const PartHeader& header = part.header;
  if ((header.flags & (PartHeader::lz4 | PartHeader::zstd)) == 0) {
    read_plain(header, part.bytes, findings);
    return;
  }
  if (std::max<std::uint64_t>(header.plain_bytes, header.compressed_bytes) > largest_part) {
    throw Malformed("a part is larger than 1 GiB");
  }
  const ByteView from = part_of(part.bytes, 0, header.compressed_bytes);
  // It is left untouched, so a size that is wrong costs no memory.
  const auto buffer = std::make_unique_for_overwrite<std::byte[]>(header.plain_bytes);
  const std::span to(buffer.get(), header.plain_bytes);
  const bool expanded =
      (header.flags & PartHeader::lz4) != 0
          ? expand_lz4(from, to)
          : ZSTD_decompress(to.data(), to.size(), from.data(), from.size()) == to.size();
  if (!expanded) throw Malformed("a compressed part is damaged");
  read_plain(header, to, findings);
}

/// Any part may be the one that the driver loads, but a cubin tells all that its own PTX would.
bool is_needed(const PartHeader& part, const std::set<std::uint32_t>& compiled) {
  return part.kind == PartHeader::cubin ||
         (part.kind == PartHeader::ptx && !compiled.contains(part.architecture));
}

ImageFacts read_image(ByteView image, std::uint32_t capability) {
  std::vector<Part> parts = parts_of(image);
  if (parts.empty()) return {};
  std::set<std::uint32_t> compiled;
  for (const Part& part : parts) {
    if (part.header.kind == PartHeader::cubin) compiled.insert(part.header.architecture);
  }
  std::erase_if(parts, [&](const Part& part) {
    if (!compiled.contains(capability)) return !is_needed(part.header, compiled);
    return part.header.kind != PartHeader::cubin || part.header.architecture != capability;
  });
  if (parts.empty()) throw Malformed("it has neither a cubin nor PTX");
  ImageFindings findings;
  for (const Part& part : parts) read_part(part, findings);
  return findings.facts();
}

}  // namespace

ImageFacts inspect_image(ByteView image, std::uint32_t capability) {
  try {
    if (value_at<std::uint32_t>(image, 0) == fat_binary_magic) return read_image(image, capability);
    ImageFindings findings;
    as_text(image).starts_with(ELFMAG) ? read_cubin(image, findings)
                                       : read_ptx(as_text(image), findings);
    return findings.facts();
  } catch (const std::exception& error) {
    return {{}, {}, std::string("has GPU code that cannot be checked, as ") + error.what()};
  }
}

}  // namespace yoke::remote::detail
