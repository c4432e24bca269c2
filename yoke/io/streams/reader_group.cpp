#include <string>
#include <utility>

#include <yoke/core/detail/row_sharing.hpp>
#include <yoke/io/arrays/room.hpp>
#include <yoke/io/streams/reader_group.hpp>

namespace yoke::io::detail {

void ReaderGroup::attempt(const std::function<void()>& work) const {
  if (is_alone()) return work();
  std::string fault;
  try {
    work();
  } catch (const InputError& error) {
    fault = error.what();
  }
  const PrefixSum faults = link_->exclusive_scan(fault.empty() ? 0 : 1);
  if (faults.total > 0)
    throw InputError(link_->all_gather_v<std::string>(faults.before == 0 ? fault : ""));
}

RowBlock<double> ReaderGroup::compress(Coo entries, const CompressOptions& options) const {
  if (!is_alone()) return yoke::detail::compress_shared(std::move(entries), options, *link_);
  const Device device = holder_of(entries, host_);
  return {{0, entries.rows}, yoke::compress(std::move(entries), device, options)};
}

}  // namespace yoke::io::detail
