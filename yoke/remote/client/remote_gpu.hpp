#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>

#include <yoke/remote/client/call_sender.hpp>
#include <yoke/remote/client/session.hpp>

namespace yoke::remote::detail {

/// A GPU behind a server. Once that is lost, every call throws LinkError with the cause.
class RemoteGpu {
 public:
  RemoteGpu(const Place& server, const LeaseRequest& lease_request);

  template <class Request>
  ResultOf<Request> run(const Request& request) {
    return over_the_link([&] { return sender_.call(request); });
  }

  [[nodiscard]] bool has_unanswered() { return sender_.has_unanswered(); }

  void upload(Address to, ByteView from);
  void download(Address from, std::span<std::byte> to, Reader reader);

 private:
  /// A connection for large copies, which is opened when it is first needed.
  struct Lane {
    std::mutex mutex;
    std::shared_ptr<Channel> channel;
  };

  /// The session may know better why a channel has failed.
  template <class Work>
  auto over_the_link(Work work) {
    try {
      return work();
    } catch (const LinkError& error) {
      const std::string trouble = session_.trouble();
      throw LinkError(trouble.empty() ? error.what() : trouble);
    }
  }

  /// The result is locked.
  Lane& take_lane();
  void move_piece(PieceHead head, ByteView sent, std::span<std::byte> received);

  ClientSession session_;
  CallSender sender_;
  std::array<Lane, max_lanes> lanes_;
  std::atomic<std::size_t> next_lane_ = 0;
};

}  // namespace yoke::remote::detail
