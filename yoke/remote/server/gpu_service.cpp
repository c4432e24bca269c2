#include <cstdio>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <sys/mman.h>
#include <unistd.h>

#include <yoke/remote/server.hpp>
#include <yoke/remote/server/service.hpp>
#include <yoke/remote/wire/inbox.hpp>
#include <yoke/remote/wire/shared_memory.hpp>

#if YOKE_HAS_REMOTE
#include <yoke/remote/requests/all.hpp>

namespace yoke::remote::detail {
namespace {

template <PlainBytes T>
ByteView bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

/// The driver writes what kernels print to this process's standard output, which this takes over.
class OutputCapture {
 public:
  OutputCapture() {
    const int file = memfd_create("printed", MFD_CLOEXEC);
    if (file < 0 || dup2(file, STDOUT_FILENO) < 0) throw Error("cannot catch what kernels print");
    close(file);
  }

  /// Appends what was printed since the last call, and returns its size.
  std::uint32_t take(Bytes& to) {
    std::fflush(stdout);
    const off_t size = std::min<off_t>(lseek(descriptor_, 0, SEEK_CUR), largest_message / 2);
    if (size <= 0) return 0;
    to.resize(to.size() + size);
    if (pread(descriptor_, &to[to.size() - size], size, 0) != size ||
        ftruncate(descriptor_, 0) != 0 || lseek(descriptor_, 0, SEEK_SET) != 0) {
      throw Error("cannot read what kernels printed");
    }
    return static_cast<std::uint32_t>(size);
  }

 private:
  int descriptor_ = STDOUT_FILENO;
};

/// One job's device, on a GPU of this machine.
class GpuService final : public Service {
 public:
  explicit GpuService(const Assignment& assignment)
      : owned_(LocalGpu::open("the server's machine", assignment.gpu, assignment.arena,
                              assignment.memory_limit)) {}

  void serve(Channel& channel, ChannelRole role) override {
    if (role == ChannelRole::lane) serve_lane(channel);
    const std::unique_ptr<Channel> shared_memory = offer_shared_memory(channel);
    Channel& calls = shared_memory ? *shared_memory : channel;
    Inbox inbox(calls);
    for (;;) {
      const auto head = inbox.next<CallHead>();
      const Dispatch<Execute>& dispatch = find_dispatch<Execute>(requests::all, head.number);
      attempt(dispatch, inbox.next(head.bytes));
      if (dispatch.has_result) reply(calls);
    }
  }

  [[nodiscard]] std::uint64_t memory_bytes() const override { return gpu_.mapped_bytes(); }

 private:
  /// The first error among asynchronous calls is reported in place of the next result.
  void attempt(const Dispatch<Execute>& dispatch, ByteView arguments) {
    Execute execute{gpu_};
    try {
      if (!failure_ || !dispatch.has_result) dispatch.perform(execute, arguments, reply_);
    } catch (const CallError& error) {
      if (!failure_) failure_ = error;
    }
  }

  void reply(Channel& channel) {
    ReplyHead head;
    if (const std::optional<CallError> failure = std::exchange(failure_, std::nullopt)) {
      head.error = failure->code();
      Encoder{reply_}(std::string_view(failure->what()));
    }
    head.bytes = static_cast<std::uint32_t>(reply_.size());
    head.printed_bytes = output_.take(reply_);
    channel.send(bytes_of(head), reply_);
    reply_.clear();
  }

  [[noreturn]] void serve_lane(Channel& channel) {
    using enum PieceHead::Direction;
    Staging staging(&gpu_);
    for (;;) {
      PieceHead head;
      channel.receive(std::as_writable_bytes(std::span(&head, 1)));
      if (head.bytes > largest_piece || head.way > download_for_migration) {
        throw Malformed("a lane was asked for something other than a piece of a copy");
      }
      const std::span piece = staging.first(head.bytes);
      int error = 0;
      try {
        if (head.way == upload) {
          channel.receive(piece);
          gpu_.arena().upload(head.address, piece);
        } else {
          gpu_.arena().download(head.address, piece,
                                head.way == download ? Reader::program : Reader::migration);
        }
      } catch (const CallError& failure) {
        error = failure.code();
      }
      channel.send(bytes_of(error), head.way != upload && error == 0 ? piece : ByteView());
    }
  }

  OutputCapture output_;
  std::unique_ptr<LocalGpu> owned_;
  LocalGpu& gpu_ = *owned_;
  std::optional<CallError> failure_;
  Bytes reply_;
};

}  // namespace
}  // namespace yoke::remote::detail
#endif

namespace yoke::remote {

#if YOKE_HAS_REMOTE
void run_worker() {
  detail::run_worker_with([](const detail::Assignment& assignment) {
    return std::make_unique<detail::GpuService>(assignment);
  });
}

void require_gpu_support() {}

std::string detail::why_no_gpu() {
  try {
    return detail::LocalGpu::count_gpus() > 0 ? "" : "its driver finds none";
  } catch (const detail::CallError& error) {
    return error.what();
  }
}
#else
void run_worker() { require_gpu_support(); }

std::string detail::why_no_gpu() { return "Yoke was built without the CUDA 13 toolkit"; }

void require_gpu_support() {
  throw Error(
      "this build cannot lend or borrow GPUs; build Yoke where the CUDA 13 toolkit is installed, "
      "which needs no GPU");
}
#endif

}  // namespace yoke::remote
