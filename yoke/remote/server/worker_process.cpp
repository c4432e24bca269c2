#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <yoke/remote/server/worker_process.hpp>

namespace yoke::remote::detail {
namespace {

using DescriptorPair = std::array<int, 2>;

/// A message of a Handover's terms, with room for its descriptors.
class Envelope {
 public:
  explicit Envelope(Handover::Terms& terms) : piece_{&terms, sizeof terms} {
    message.msg_iov = &piece_;
    message.msg_iovlen = 1;
    message.msg_control = control_.data();
    message.msg_controllen = control_.size();
  }

  msghdr message{};

 private:
  iovec piece_;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(DescriptorPair))> control_{};
};

pid_t spawn(std::vector<std::string> command, const Descriptor& line) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, line.get(), line_descriptor);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

  // In a group of its own it is spared the terminal's Ctrl-C, so its job hears why it ends.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t none;
  ::sigemptyset(&none);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  pid_t pid = 0;
  const int error =
      ::posix_spawnp(&pid, arguments.front(), &actions, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return pid;
  throw Error(
      fmt::format("cannot start {} as a worker: {}", command.front(), describe_errno(error)));
}

}  // namespace

void send_handover(const Descriptor& line, const Handover& handover) {
  Handover::Terms terms = handover.terms;
  Envelope envelope(terms);
  const DescriptorPair descriptors{handover.socket.get(), handover.lease.get()};
  cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof descriptors);
  std::memcpy(CMSG_DATA(header), descriptors.data(), sizeof descriptors);
  if (::sendmsg(line.get(), &envelope.message, MSG_NOSIGNAL | MSG_DONTWAIT) != sizeof terms) {
    throw LinkError("cannot reach the job's worker: " + describe_errno());
  }
}

Handover receive_handover(const Descriptor& line) {
  Handover handover;
  Envelope envelope(handover.terms);
  ssize_t size = 0;
  do {
    size = ::recvmsg(line.get(), &envelope.message, MSG_CMSG_CLOEXEC | MSG_WAITALL);
  } while (size < 0 && errno == EINTR);
  if (size != sizeof handover.terms) throw Closed();

  DescriptorPair descriptors{};
  const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  if (header == nullptr || header->cmsg_len != CMSG_LEN(sizeof descriptors)) {
    throw LinkError("its worker has too many files open");
  }
  std::memcpy(descriptors.data(), CMSG_DATA(header), sizeof descriptors);
  handover.socket = Descriptor(descriptors[0]);
  handover.lease = Descriptor(descriptors[1]);
  return handover;
}

WorkerProcess::WorkerProcess(const std::vector<std::string>& command) {
  DescriptorPair ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error("cannot start a worker: " + describe_errno());
  }
  line_.emplace(Descriptor(ends[0]));
  pid_ = spawn(command, Descriptor(ends[1]));
}

std::string WorkerProcess::end() {
  if (!status_) {
    ::kill(-pid_, SIGKILL);  // One that is already dying keeps its own status.
    int status = 0;
    while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
    status_ = status;
  }
  const int status = *status_;
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("died of signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)));
}

}  // namespace yoke::remote::detail
