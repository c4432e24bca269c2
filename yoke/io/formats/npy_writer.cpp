#include <array>
#include <memory>

#include <fmt/format.h>
#include <zip.h>

#include <yoke/io/compression.hpp>
#include <yoke/io/formats/npy_archive.hpp>

namespace yoke::io::detail {
namespace {

std::string npy_header(const NpyArray& array) {
  constexpr std::size_t size = 128;
  const std::string start{'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, size - 10, 0};
  std::string header =
      start + fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", array.type,
                          array.shape);
  header.resize(size - 1, ' ');
  return header + '\n';
}

zip_buffer_fragment_t fragment(std::string_view bytes) {
  // libzip only reads them.
  return {reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
}

/// The header and the array must last until the archive is closed.
bool add_array(zip_t* archive, const std::string& header, const NpyArray& array) {
  const std::array parts{fragment(header), fragment(array.data)};
  zip_source_t* source =
      zip_source_buffer_fragment(archive, parts.data(), array.data.empty() ? 1 : 2, 0);
  const zip_int64_t index = zip_file_add(archive, (array.name + ".npy").c_str(), source, 0);
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  // A fixed date, 1 January 1980, makes equal matrices equal files.
  constexpr zip_uint16_t first_dos_date = 0x21;
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, first_dos_date, 0) == 0;
}

}  // namespace

void write_npy_archive(OutputFile& file, const std::vector<NpyArray>& arrays, const Device& host) {
  const auto check = [&](bool done) {
    if (!done) throw OutputError(file.path().string() + ": the zip archive could not be made");
  };
  std::vector<std::string> headers;
  std::size_t size = 0;
  for (const NpyArray& array : arrays) {
    headers.push_back(npy_header(array));
    size += array.data.size();
  }
  // libzip goes back over what it has written, which a pipe cannot; so it writes to memory.
  host.memory().require(size);
  const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> memory(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
      zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  check(archive != nullptr);
  zip_source_keep(memory.get());
  for (std::size_t i = 0; i < arrays.size(); ++i)
    check(add_array(archive.get(), headers[i], arrays[i]));
  check(zip_close(archive.get()) == 0);
  std::ignore = archive.release();  // Closing has freed it.

  check(zip_source_open(memory.get()) == 0);
  std::string piece(std::size_t{1} << 20, '\0');
  while (const zip_int64_t count = zip_source_read(memory.get(), piece.data(), piece.size())) {
    check(count > 0);
    file.write(compress_member(piece.substr(0, count), compression_of(file.path())));
  }
  file.commit();
}

}  // namespace yoke::io::detail
