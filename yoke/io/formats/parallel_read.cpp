#include <algorithm>
#include <fstream>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/formats/parallel_read.hpp>
#include <yoke/io/formats/unite_ids.hpp>
#include <yoke/io/streams/compression.hpp>
#include <yoke/io/text/encoding.hpp>

namespace yoke::io::detail {
namespace {

/// A file is known by its size and by this many samples, evenly spaced from its head to its tail.
/// They cover all of a file of up to 8 MiB.
constexpr Offset samples = 64;
constexpr Offset sample_size = Offset{1} << 17;

/// What one part sees at a path.
struct FileFingerprint {
  bool is_file = false;  ///< A regular one that can be read.
  bool is_plain_text = false;
  Offset size = 0;
  std::uint64_t hash = 0;
};

/// The samples are read and not mapped, so that they do not stay resident.
FileFingerprint fingerprint_file(const std::filesystem::path& path) {
  std::error_code error;
  const Offset size = std::filesystem::file_size(path, error);
  if (path == "-" || error) return {};
  std::ifstream file(path, std::ios::binary);
  FileFingerprint seen{.size = size};
  std::string sample(std::min(size, sample_size), '\0');
  const Offset gaps = std::min(samples - 1, size / sample_size);
  for (Offset i = 0; i <= gaps; ++i) {
    file.seekg(static_cast<std::streamoff>((size - sample.size()) * i / std::max<Offset>(gaps, 1)));
    file.read(sample.data(), std::ssize(sample));
    if (i == 0) seen.is_plain_text = !is_compressed(sample) && is_plain_text(sample);
    for (const char byte : sample) {
      seen.hash = (seen.hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;  // FNV-1a
    }
  }
  seen.is_file = file.good();
  return seen;
}

void refuse_differences(const std::filesystem::path& path,
                        const std::vector<FileFingerprint>& seen) {
  for (std::size_t rank = 1; rank < seen.size(); ++rank) {
    std::string cause;
    if (!seen[rank].is_file) {
      cause = fmt::format("rank 0 can read this file, but rank {} cannot", rank);
    } else if (seen[rank].size != seen[0].size) {
      cause = fmt::format("ranks 0 and {} see different files, of {} and {} bytes", rank,
                          seen[0].size, seen[rank].size);
    } else if (seen[rank].hash != seen[0].hash) {
      cause = fmt::format("ranks 0 and {} see different files of the same size", rank);
    } else {
      continue;
    }
    throw InputError(path.string(), cause + "; give every rank the same file");
  }
}

/// Tells the other parts all about the first one's result, except its entries.
void broadcast_summary(ParsedEntries& parsed, const ReaderGroup& readers) {
  struct ParsedSummary {
    Index rows;
    Index cols;
    Mirroring mirroring;
    bool integers;
    Offset listed;
    std::size_t warnings;
    std::optional<std::uint64_t> first_id;
  };
  Coo& entries = parsed.entries;
  const ParsedSummary first =
      readers
          ->all_gather(ParsedSummary{entries.rows, entries.cols, parsed.mirroring, parsed.integers,
                                     parsed.listed, parsed.warnings.size(),
                                     parsed.shared_ids(readers).start_of_range()})
          .front();
  entries.rows = first.rows;
  entries.cols = first.cols;
  parsed.mirroring = first.mirroring;
  parsed.integers = first.integers;
  parsed.listed = first.listed;
  parsed.warnings.resize(first.warnings);
  for (std::string& warning : parsed.warnings)
    warning = readers->all_gather_v<std::string>(warning);
  if (!first.first_id) return unite_ids(parsed, readers);
  parsed.ids = VertexIds::range(first.rows, *first.first_id);
}

}  // namespace

ParsedEntries read_in_parallel(const std::filesystem::path& path, const ReaderGroup& readers,
                               const std::function<ParsedEntries(const ReaderGroup&)>& read) {
  if (readers.is_alone()) return read(readers);
  const std::vector<FileFingerprint> seen = readers->all_gather(fingerprint_file(path));
  if (seen.front().is_file) {
    refuse_differences(path, seen);
    if (seen.front().is_plain_text) return read(readers);
  }
  ParsedEntries parsed;
  readers.attempt([&] {
    if (readers->rank() == 0) parsed = read(readers.host());
  });
  broadcast_summary(parsed, readers);
  return parsed;
}

}  // namespace yoke::io::detail
