#include <yoke/io/formats/part_readers.hpp>
#include <yoke/io/formats/shared_ids.hpp>
#include <yoke/io/shares.hpp>

namespace yoke::io {
namespace {

template <class Share, class Read>
Share read_own_share(const Group& ranks, Read read) {
  if (ranks.devices().size() != 1) {
    throw InputError(
        "a share is for a process with one part; one with several reads the whole file");
  }
  Share share;
  ranks.run([&](yoke::detail::Communicator& link) { share = read(detail::ReaderGroup(link)); });
  return share;
}

}  // namespace

GraphShare read_graph_share(const std::filesystem::path& path, const Group& ranks,
                            const ReadGraphOptions& options, IdPlacement ids) {
  return read_own_share<GraphShare>(ranks, [&](const detail::ReaderGroup& readers) {
    GraphShare share = detail::read_graph_part(path, readers, options);
    if (ids == IdPlacement::replicated && !share.id_starts.empty()) {
      share.file.ids = detail::SharedIds{share.file.ids, share.id_starts, readers.link()}.gather();
      share.id_starts.clear();
    }
    return share;
  });
}

MatrixShare read_matrix_share(const std::filesystem::path& path, const Group& ranks,
                              const ReadMatrixOptions& options) {
  return read_own_share<MatrixShare>(ranks, [&](const detail::ReaderGroup& readers) {
    return detail::read_matrix_part(path, readers, options);
  });
}

}  // namespace yoke::io
