#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <yoke/remote/client/executor.hpp>

/// Large copies, in pieces that several threads move side by side. They wait for no stream.
namespace yoke::remote::detail {

void upload(const Executor& executor, Address to, ByteView from);
void download(const Executor& executor, Address from, std::span<std::byte> to, Reader reader);

/// Copies from one GPU to another, by way of this process. Both must outlive it.
class BulkCopier {
 public:
  struct Piece {
    Address to = 0;
    Range from;
  };

  BulkCopier(const Executor& to, const Executor& from, Reader reader)
      : to_(to), from_(from), reader_(reader) {}

  /// With `may_vanish`, what the source no longer has is passed over. `stop` ends it by throwing.
  void copy(const std::vector<Piece>& whole, bool may_vanish = false,
            const std::function<void()>& stop = {});

 private:
  const Executor& to_;
  const Executor& from_;
  Reader reader_;
  std::array<std::optional<Staging>, 2 * max_lanes> stagings_;
};

}  // namespace yoke::remote::detail
