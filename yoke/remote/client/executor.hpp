#pragma once

#include <memory>
#include <span>

#include <yoke/remote/client/pinned.hpp>
#include <yoke/remote/client/remote_gpu.hpp>

namespace yoke::remote::detail {

/// Runs one device's requests on a GPU, which is in this machine or behind a server. Everything
/// that the device has there is freed with it.
///
/// Calls throw CallError or LinkError. Only one thread may call at a time, except for `upload` and
/// `download`.
class Executor {
 public:
  Executor(const Place& place, const LeaseRequest& lease_request, PinnedMemory& pinned)
      : pinned_(pinned) {
    if (place.is_local()) {
      local_ = LocalGpu::open("the job's own machine", place.gpu, lease_request.arena);
    } else {
      remote_ = std::make_unique<RemoteGpu>(place, lease_request);
    }
    description_ = run(requests::Describe{});
    description_.name.back() = '\0';
    if (local_) pinned_.attach(*local_);
  }
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor() {
    if (local_) pinned_.detach(*local_);
  }

  /// A request without a result may not have happened yet when this returns.
  template <class Request>
  ResultOf<Request> run(const Request& request) const {
    if (!local_) return remote_->run(request);
    const InRealLibrary marked;
    return request.execute(*local_);
  }

  /// Runs a request without a result, and waits for its status. Errors of earlier requests are
  /// collected first, so if this throws, the request has had no effect.
  template <class Request>
  void run_confirmed(const Request& request) const {
    static_assert(!has_result<Request>);
    confirm();
    run(request);
    confirm();
  }

  /// Throws the first error of the requests whose status is not known yet.
  void confirm() const {
    if (remote_ && remote_->has_unanswered()) run(requests::Confirm{});
  }

  // These move one piece of a large copy. They wait for no stream, and are done when they return.
  void upload(Address to, ByteView from) const {
    local_ ? local_->arena().upload(to, from) : remote_->upload(to, from);
  }
  void download(Address from, std::span<std::byte> to, Reader reader) const {
    local_ ? local_->arena().download(from, to, reader) : remote_->download(from, to, reader);
  }

  /// Null if the GPU is behind a server.
  [[nodiscard]] LocalGpu* local() const { return local_.get(); }
  [[nodiscard]] const GpuDescription& description() const { return description_; }

 private:
  PinnedMemory& pinned_;
  std::unique_ptr<LocalGpu> local_;
  std::unique_ptr<RemoteGpu> remote_;
  GpuDescription description_;
};

}  // namespace yoke::remote::detail
