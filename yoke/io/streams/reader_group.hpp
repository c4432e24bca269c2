#pragma once

#include <functional>
#include <memory>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/core/row_block.hpp>

namespace yoke::io::detail {

using yoke::detail::PrefixSum;

/// The parts that read one file together, each its own chunks, in the order of the file. Most
/// often it is one part alone. `->` gives their collectives.
class ReaderGroup {
 public:
  /// One part alone.
  // NOLINTNEXTLINE(google-explicit-constructor)
  ReaderGroup(const Device& device)
      : host_(device.host()),
        self_(std::make_shared<yoke::detail::SelfCommunicator>(host_)),
        link_(self_.get()) {}
  explicit ReaderGroup(yoke::detail::Communicator& link)
      : host_(link.device().host()), link_(&link) {}

  yoke::detail::Communicator* operator->() const { return link_; }
  [[nodiscard]] yoke::detail::Communicator& link() const { return *link_; }
  [[nodiscard]] const Device& host() const { return host_; }
  [[nodiscard]] bool is_alone() const { return link_->size() == 1; }

  /// Runs `work`, which must not ask about the others. If it throws InputError in any part, all
  /// throw that of the earliest, which is the one that a reader alone would have met.
  void attempt(const std::function<void()>& work) const;

  /// Sorts all parts' entries into rows, and returns this part's. One part alone sorts them on the
  /// device that holds them.
  [[nodiscard]] RowBlock<double> compress(Coo entries, const CompressOptions& options) const;

 private:
  Device host_;
  std::shared_ptr<yoke::detail::Communicator> self_;
  yoke::detail::Communicator* link_;
};

}  // namespace yoke::io::detail
