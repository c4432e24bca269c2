#include <yoke/io/shares.hpp>
#include <yoke/io/team.hpp>

namespace yoke::io {
namespace {

template <class Share, class Read>
Share read_own_share(const Group& ranks, Read read) {
  if (ranks.devices().size() != 1) {
    throw InputError(
        "a share is for a process with one part; one with several reads the whole file");
  }
  Share share;
  ranks.run([&](yoke::detail::Communicator& link) { share = read(detail::Team(link)); });
  return share;
}

}  // namespace

GraphShare read_graph_share(const std::filesystem::path& path, const Group& ranks,
                            const ReadGraphOptions& options) {
  return read_own_share<GraphShare>(ranks, [&](const detail::Team& team) {
    return detail::read_graph_part(path, team, options);
  });
}

RowBlock<double> read_matrix_share(const std::filesystem::path& path, const Group& ranks,
                                   const ProgressCallback& progress,
                                   std::vector<std::string>* warnings) {
  return read_own_share<RowBlock<double>>(ranks, [&](const detail::Team& team) {
    return detail::read_matrix_part(path, team, progress, warnings);
  });
}

}  // namespace yoke::io
