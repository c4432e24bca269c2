#include <algorithm>
#include <cstring>
#include <limits>
#include <memory>
#include <type_traits>

#include <fmt/format.h>
#include <zip.h>
#include <zlib.h>

#include <yoke/core/detail/integers.hpp>
#include <yoke/io/formats/npy_archive.hpp>
#include <yoke/io/streams/compression.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::io::detail {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

/// libzip's handles are for one thread, so each reader opens the archive for itself.
Archive open_archive(const Bytes& bytes) {
  zip_source_t* source =
      zip_source_buffer_create(bytes.view().data(), bytes.view().size(), 0, nullptr);
  if (source == nullptr) throw std::bad_alloc();
  Archive archive(zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (archive) return archive;
  zip_source_free(source);
  throw InputError(bytes.name(),
                   "is not a whole .npz file: its zip directory is cut off or missing");
}

/// A cursor in one .npy file, which sums a CRC of what it reads.
class Member {
 public:
  Member(const Bytes& bytes, const std::string& name)
      : bytes_(bytes), name_(name + ".npy"), archive_(open_archive(bytes)) {
    if (zip_stat(archive_.get(), name_.c_str(), 0, &status_) != 0) fail("is missing");
    const std::size_t ratio = is_stored() ? 1 : largest_deflate_ratio;
    if (status_.comp_size > bytes.view().size() || status_.size / ratio > status_.comp_size) {
      fail("claims more bytes than the file can hold");
    }
    // Read raw, a stored member can be entered at any place.
    file_.reset(zip_fopen(archive_.get(), name_.c_str(), is_stored() ? ZIP_FL_COMPRESSED : 0));
    if (!file_) fail(fmt::format("cannot be opened: {}", zip_strerror(archive_.get())));
  }

  [[nodiscard]] bool is_stored() const { return status_.comp_method == ZIP_CM_STORE; }
  [[nodiscard]] Offset size() const { return status_.size; }
  [[nodiscard]] uLong crc() const { return crc_; }

  void seek(Offset place) {
    if (zip_fseek(file_.get(), static_cast<zip_int64_t>(place), SEEK_SET) != 0) fail("is damaged");
  }

  /// The bytes last until the next call.
  std::string_view read(std::size_t count) {
    piece_.resize(count);
    if (zip_fread(file_.get(), piece_.data(), count) != static_cast<zip_int64_t>(count)) {
      fail("is cut off or damaged");
    }
    crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(piece_.data()), count);
    return piece_;
  }

  void check_crc(uLong crc) const {
    if (crc != status_.crc) fail("is damaged: its checksum is wrong");
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(bytes_.name(), fmt::format("{} {}", name_, cause));
  }

 private:
  const Bytes& bytes_;
  std::string name_;
  Archive archive_;
  zip_stat_t status_{};
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_{nullptr, zip_fclose};
  std::string piece_;
  uLong crc_ = 0;
};

struct NpyHeader {
  std::string type;  ///< Without the byte order, such as "f8".
  bool is_big_endian = false;
  std::size_t item_size = 0;
  Offset count = 1;
  Offset data_start = 0;
};

/// What stands between `open` and `close` after a key of the header's Python dictionary.
std::string_view value_of(std::string_view dictionary, std::string_view key, char open,
                          char close) {
  const std::size_t begin = dictionary.find(open, dictionary.find(':', dictionary.find(key)));
  if (begin == std::string_view::npos) return {};
  return dictionary.substr(begin + 1, dictionary.find(close, begin + 1) - begin - 1);
}

NpyHeader read_npy_header(Member& member) {
  const std::string_view start = member.read(npy_magic.size() + 2);
  if (!start.starts_with(npy_magic)) member.fail("is not a NumPy array");
  const std::size_t length_size = start[npy_magic.size()] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, member.read(length_size).data(), length_size);
  if (length > std::min<Offset>(member.size(), 1 << 16)) member.fail("has a damaged header");
  const std::string_view dictionary = member.read(length);

  const std::string_view type = value_of(dictionary, "descr", '\'', '\'');
  if (type.size() < 3) member.fail("does not hold plain numbers");
  NpyHeader header{
      .type = std::string(type.substr(1)),
      .is_big_endian = type[0] == '>',
      .item_size = parse_unsigned(type.substr(2)).value_or(0) * (type[1] == 'U' ? 4 : 1),
      .data_start = npy_magic.size() + 2 + length_size + length};
  std::string shape(value_of(dictionary, "shape", '(', ')'));
  std::replace(shape.begin(), shape.end(), ',', ' ');
  const auto extents = split_words(shape);
  if (extents.size() > 1 && dictionary.find("True") != std::string_view::npos) {
    member.fail("is in Fortran order, which is not supported");
  }
  bool wraps = false;
  for (const std::string_view extent : extents) {
    wraps |= __builtin_mul_overflow(header.count, parse_unsigned(extent).value_or(~Offset{0}),
                                    &header.count);
  }
  Offset bytes = 0;
  wraps |= __builtin_mul_overflow(header.count, header.item_size, &bytes);
  if (wraps || header.item_size == 0 || bytes != member.size() - header.data_start) {
    member.fail(fmt::format("declares the shape {} of type {}, but holds {} bytes",
                            shown(trim(shape)), shown(type), member.size() - header.data_start));
  }
  return header;
}

/// Converts the items in `bytes`, and says whether each kept its value.
template <class T>
using Convert = bool (*)(std::string_view bytes, bool is_big_endian, T* out);

template <class Item, class T>
bool convert(std::string_view bytes, bool is_big_endian, T* out) {
  std::string swapped;
  if (is_big_endian) {
    bytes = swapped = bytes;
    for (auto at = swapped.begin(); at != swapped.end(); at += sizeof(Item)) {
      std::reverse(at, at + sizeof(Item));
    }
  }
  bool all_fit = true;
  for (std::size_t i = 0; i < bytes.size() / sizeof(Item); ++i) {
    Item item;
    std::memcpy(&item, bytes.data() + i * sizeof(Item), sizeof(Item));
    if constexpr (std::is_integral_v<T>) all_fit &= std::in_range<T>(item);
    if constexpr (std::is_floating_point_v<T> && std::is_integral_v<Item> && sizeof(Item) == 8) {
      all_fit &= yoke::detail::is_exact<T>(item);
    }
    out[i] = static_cast<T>(item);  // NOLINT(bugprone-signed-char-misuse): an int8 is a number.
  }
  return all_fit;
}

template <class T>
Convert<T> converter_for(const std::string& type, const Member& member) {
  if (type == "i1") return convert<std::int8_t, T>;
  if (type == "i2") return convert<std::int16_t, T>;
  if (type == "i4") return convert<std::int32_t, T>;
  if (type == "i8") return convert<std::int64_t, T>;
  if (type == "u1" || type == "b1") return convert<std::uint8_t, T>;
  if (type == "u2") return convert<std::uint16_t, T>;
  if (type == "u4") return convert<std::uint32_t, T>;
  if (type == "u8") return convert<std::uint64_t, T>;
  if constexpr (std::is_floating_point_v<T>) {
    if (type == "f4") return convert<float, T>;
    if (type == "f8") return convert<double, T>;
  }
  if (type.starts_with('c')) member.fail("holds complex values, which are not supported");
  member.fail(fmt::format("has the type {}, which is not supported here", shown(type)));
}

/// Calls `take(first item, bytes)` for all that follows a member's header, and checks its sum.
/// Threads share a member that is not compressed.
void read_pieces(const Bytes& bytes, const std::string& name, Member& member,
                 const NpyHeader& header,
                 const std::function<void(Offset, std::string_view)>& take) {
  const auto read_items = [&](Member& from, Offset begin, Offset end) {
    constexpr Offset piece = 1 << 14;
    for (Offset at = begin; at < end; at += piece) {
      take(at, from.read(std::min(piece, end - at) * header.item_size));
    }
  };
  if (!member.is_stored()) {
    read_items(member, 0, header.count);
    return member.check_crc(member.crc());
  }

  const Blocks blocks{header.count, 1 << 20};
  std::vector<uLong> crcs(blocks.count());
  for_each_task(bytes.host(), blocks.count(), [&](std::size_t block) {
    Member own(bytes, name);
    own.seek(header.data_start + blocks.begin(block) * header.item_size);
    read_items(own, blocks.begin(block), blocks.end(block));
    crcs[block] = own.crc();
  });
  uLong crc = member.crc();
  for (std::size_t block = 0; block < blocks.count(); ++block) {
    const std::size_t length = (blocks.end(block) - blocks.begin(block)) * header.item_size;
    crc = crc32_combine(crc, crcs[block], static_cast<z_off_t>(length));
  }
  member.check_crc(crc);
}

}  // namespace

bool NpyArchive::has(const std::string& name) const {
  return zip_name_locate(open_archive(bytes_).get(), (name + ".npy").c_str(), 0) >= 0;
}

std::string NpyArchive::text(const std::string& name) const {
  Member member(bytes_, name);
  const NpyHeader header = read_npy_header(member);
  if (header.count != 1 || header.item_size > 256) member.fail("is not one short string");
  std::string text(member.read(header.item_size));
  std::erase(text, '\0');
  return text;
}

bool NpyArchive::holds_integers(const std::string& name) const {
  Member member(bytes_, name);
  return contains("iub", read_npy_header(member).type.front());
}

template <class T>
Buffer<T> NpyArchive::numbers(const std::string& name, bool exact) const {
  Member member(bytes_, name);
  const NpyHeader header = read_npy_header(member);
  const Convert<T> convert_piece = converter_for<T>(header.type, member);
  auto values = touched_buffer<T>(bytes_.host(), header.count);
  read_pieces(bytes_, name, member, header, [&](Offset first, std::string_view bytes) {
    if (convert_piece(bytes, header.is_big_endian, values.data() + first)) return;
    if (std::is_integral_v<T>) member.fail("holds a number that is negative or too large");
    if (exact) member.fail(yoke::detail::why_inexact<double>("holds an integer that"));
  });
  return values;
}

bool NpyArchive::scan(const std::string& name, Offset size, const TakePiece& take) const {
  Member member(bytes_, name);
  const NpyHeader header = read_npy_header(member);
  if (header.count != size) return false;
  const Convert<double> convert_piece = converter_for<double>(header.type, member);
  std::vector<std::vector<double>> pieces(bytes_.host().threads());
  read_pieces(bytes_, name, member, header, [&](Offset first, std::string_view bytes) {
    std::vector<double>& piece = pieces[member.is_stored() ? worker() : 0];
    piece.resize(bytes.size() / header.item_size);
    convert_piece(bytes, header.is_big_endian, piece.data());
    take(first, piece);
  });
  return true;
}

template Buffer<Index> NpyArchive::numbers(const std::string&, bool) const;
template Buffer<Offset> NpyArchive::numbers(const std::string&, bool) const;
template Buffer<double> NpyArchive::numbers(const std::string&, bool) const;

}  // namespace yoke::io::detail
