#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <vector>

#include <yoke/remote/client/backlog.hpp>
#include <yoke/remote/client/device.hpp>
#include <yoke/remote/client/migration.hpp>
#include <yoke/remote/jobs/control.hpp>

namespace yoke::remote::detail {

/// This process as a job: its devices, and what they share. Safe from any thread.
class Job {
 public:
  /// It starts at the first call, and is never destroyed, as the program's static destructors may
  /// still use it. Throws CallError.
  static Job& get();
  /// Null if it has not started.
  static Job* running();
  /// Calls off migrations and waits for them, before the process's libraries are shut down.
  static void prepare_to_exit();
  static bool is_exiting();

  [[nodiscard]] int size() const { return static_cast<int>(devices_.size()); }
  /// Throws CallError if there is no such device.
  Device& device(int ordinal);
  /// That in whose arena an address is; null for none.
  Device* owner_of(Address address);
  /// That which has an allocation or an exposed variable there; null for none.
  Device* holder_of(Address address);
  /// Gives the program a variable's address.
  Address expose(Device& device, const Variable& variable);

  Backlog& backlog() { return backlog_; }
  PinnedMemory& pinned() { return pinned_; }
  Standstill& standstill() { return standstill_; }

  /// Waits for all work so far.
  void synchronize(Device& device);
  void reset(Device& device);
  /// Before its library goes.
  void unload(const Module& module);

 private:
  Job();
  std::shared_ptr<Site> open(Device& device, const Lodging& lodging);
  [[nodiscard]] JobStatus status() const;
  std::vector<Move> migrate(const MigrateOptions& options);

  JobOptions options_;
  PinnedMemory pinned_;
  std::deque<Device> devices_;
  Backlog backlog_;
  Standstill standstill_;
  std::mutex migrating_;  ///< Held throughout a migration, and by what must not happen during one.
  std::optional<ControlSocket> control_;
  std::atomic<bool> has_exposed_ = false;
  int pid_;
};

}  // namespace yoke::remote::detail
