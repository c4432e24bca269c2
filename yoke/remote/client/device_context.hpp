#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <yoke/remote/client/captures.hpp>
#include <yoke/remote/client/heap.hpp>
#include <yoke/remote/client/pending_error.hpp>
#include <yoke/remote/client/resource_table.hpp>

namespace yoke::remote::detail {

/// A stream with an even id synchronises with the legacy default stream, whose id is 0.
constexpr bool is_blocking(Id stream) { return stream % 2 == 0; }

/// The state of a device that is in use: its GPU, and a record of all the resources that it has
/// there. These calls keep the two in step. None waits for the GPU's work, and only one thread may
/// call at a time.
class DeviceContext {
 public:
  DeviceContext(std::shared_ptr<Executor> first_executor, Address arena,
                PendingError& pending_error)
      : executor_(std::move(first_executor)), heap_(arena), pending_error_(pending_error) {}

  [[nodiscard]] const Executor& executor() const { return *executor_; }
  [[nodiscard]] const ResourceTable& resources() const { return resources_; }
  [[nodiscard]] const Heap& heap() const { return heap_; }

  /// Makes the error of an earlier request, if the server has one to report, the device's pending
  /// error. Call it before requests whose failure does not reach the program.
  void set_aside_error();
  void set_limit(int which, std::uint64_t value);

  // Memory. `stream` may be Heap::now.

  /// None if the GPU has no more.
  std::optional<Address> allocate(std::uint64_t bytes, Id stream);
  void free(Address address, Id stream);
  /// Gives the GPU back all memory that nothing uses.
  void trim();
  /// Each throws CallError unless the rows, or an allocation's start, are there.
  void require_memory(Rows rows, Extent extent) const;
  void require_allocation(Address address) const;

  // Streams and events.

  Id create_stream(ResourceTable::StreamSettings stream);
  void destroy_stream(Id stream);
  void require_stream(Id stream) const;
  /// A stream of Yoke's own, which the program cannot keep busy.
  Id idle_stream();
  Id create_event(std::uint32_t flags);
  void destroy_event(Id event);
  void record(Id event, Id stream);
  float milliseconds_between(Id first, Id second);
  /// Records new events, which complete when the present work of a stream or of the whole device
  /// has.
  std::vector<Id> mark(Awaited awaited);

  // Code, which is loaded when it is first needed.

  void load(RegisteredModule& module);
  const std::vector<Parameter>& load(RegisteredKernel& kernel);
  void unload(const RegisteredModule& module);
  const KernelAttributes& attributes_of(RegisteredKernel& kernel);
  void set_attribute(RegisteredKernel& kernel, int which, int value);
  void launch(RegisteredKernel& kernel, const KernelLaunch& launch, ByteView parameters);
  /// Throws what `launch` would for this configuration, but runs nothing.
  void check_launch(RegisteredKernel& kernel, const KernelLaunch& launch, ByteView parameters);
  /// The name of the last kernel that may have been given a pointer to the host, or nothing.
  std::string_view& host_user() { return host_user_; }
  std::uint64_t occupancy(Occupancy question, const KernelLaunch& launch, std::uint32_t number);
  /// Room to pack a launch's parameters in.
  Bytes& spare_bytes() { return spare_bytes_; }
  Range find(const RegisteredVariable& variable);
  /// The same, for a program that wants the address. From then on, the device cannot move.
  Range expose(const RegisteredVariable& variable);
  /// Whether an address is in an allocation, or in a variable that was exposed.
  [[nodiscard]] bool holds(Address address) const;
  /// Null if there is none.
  [[nodiscard]] const RegisteredVariable* any_exposed() const;

  // Everything else.

  /// Runs a request, or records it if its stream is being captured. If it has a `replay()`, this
  /// waits for its status and keeps it for migrations.
  template <class Request>
  ResultOf<Request> run(const Request& request) {
    if constexpr (requires { request.replay(); }) {
      set_aside_error();
      executor().run(request);
      executor().confirm();
      resources_.log.record(request);
    } else if (!captures_.take(request)) {
      return executor().run(request);
    }
    return ResultOf<Request>();
  }

  /// The same for a request with a `replay()` that is sure to succeed here, so nothing waits.
  template <class Request>
  void run_unconfirmed(const Request& request) {
    executor().run(request);
    resources_.log.record(request);
  }

  Captures& captures() { return captures_; }

  /// Returns what `ask` gave when it was last called for this key, or calls it. The key must start
  /// with a request's number, and the answer must be as good on any GPU that the device can move
  /// to.
  template <class Ask>
  const Bytes& remember(ByteView key, Ask ask) {
    constexpr std::size_t max_answers = 1 << 16;
    std::string text(reinterpret_cast<const char*>(key.data()), key.size());
    if (const auto known = answers_.find(text); known != answers_.end()) return known->second;
    Bytes answer = ask();
    if (answers_.size() == max_answers) answers_.clear();
    return answers_[std::move(text)] = std::move(answer);
  }

  /// An id that no stream, event or other object of this device has.
  Id new_id();
  /// Destroys an object that a request with an `undo()` created. An unknown id is ignored.
  void destroy_object(Id object);

  // For a migration.

  [[nodiscard]] const std::shared_ptr<Executor>& shared_executor() const { return executor_; }
  /// The device must be idle, and `target` must have its resources and its used slabs. Nothing
  /// changes if this throws.
  void move_to(std::shared_ptr<Executor> target);

 private:
  [[nodiscard]] bool is_accepted(const KernelLaunch& launch);
  void confirm_and_accept(const KernelLaunch& launch);
  void settle_idle_streams();
  void unmap(Range slab);
  [[nodiscard]] double time_of(Id event) const;

  std::shared_ptr<Executor> executor_;
  ResourceTable resources_;
  Heap heap_;
  PendingError& pending_error_;
  std::string_view host_user_;
  Id last_id_ = 0;
  /// Destroyed streams that may have work left. Each has an event of its own number at its end.
  std::vector<Id> orphans_;
  /// Hashes of the launch configurations that CUDA has accepted, by kernel. A later launch with one
  /// of these is sent without waiting for its status.
  std::unordered_map<Id, std::unordered_set<std::size_t>> accepted_launches_;
  /// Cached answers, by the bytes of the query, as libraries repeat it before each launch.
  std::map<std::string, std::uint64_t> occupancies_;
  std::unordered_map<Id, KernelAttributes> kernel_attributes_;
  std::unordered_map<std::string, Bytes> answers_;
  Captures captures_;
  Bytes spare_bytes_;
  Id idle_stream_ = 0;
  std::map<const RegisteredVariable*, Range> variables_;
  std::vector<const RegisteredVariable*> exposed_;
};

}  // namespace yoke::remote::detail
