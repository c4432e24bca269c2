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

#include <yoke/remote/client/equipment.hpp>
#include <yoke/remote/client/heap.hpp>

namespace yoke::remote::detail {

/// A stream's number says whether it takes turns with the legacy stream, which is 0.
constexpr bool is_blocking(Id stream) { return stream % 2 == 0; }

/// A device that is in use: its site, and the record of all that it has there. These calls keep the
/// two alike. None waits for the GPU's work, and one thread makes them at a time.
class Resident {
 public:
  Resident(std::shared_ptr<Site> first_site, Address arena)
      : site_(std::move(first_site)), heap_(arena) {}

  [[nodiscard]] const Site& site() const { return *site_; }
  [[nodiscard]] const Equipment& equipment() const { return equipment_; }
  [[nodiscard]] const Heap& heap() const { return heap_; }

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

  Id create_stream(Equipment::Stream stream);
  void destroy_stream(Id stream);
  void require_stream(Id stream) const;
  /// One of Yoke's own, which nothing else uses.
  Id idle_stream();
  Id create_event(std::uint32_t flags);
  void destroy_event(Id event);
  void record(Id event, Id stream);
  float milliseconds_between(Id first, Id second);
  /// New events that are done when the work so far is, of a stream or the whole device.
  std::vector<Id> mark(Awaited awaited);

  // Code, which is loaded when it is first needed.

  const std::vector<Parameter>& load(Kernel& kernel);
  void unload(const Module& module);
  void set_attribute(Kernel& kernel, int which, int value);
  void launch(Kernel& kernel, const KernelLaunch& launch, ByteView parameters);
  std::uint64_t occupancy(Occupancy question, const KernelLaunch& launch, std::uint32_t number);
  /// Room to pack a launch's parameters in.
  Bytes& spare_bytes() { return spare_bytes_; }
  Range find(const Variable& variable);
  /// The same, for a program that wants the address. From then on, the device cannot move.
  Range expose(const Variable& variable);
  /// Whether an address is in an allocation, or in a variable that was exposed.
  [[nodiscard]] bool holds(Address address) const;
  /// Null if there is none.
  [[nodiscard]] const Variable* any_exposed() const;

  Id create_blas();
  void destroy_blas(Id handle);

  // For a migration.

  [[nodiscard]] const std::shared_ptr<Site>& shared_site() const { return site_; }
  /// The device must be idle, and `target` must have its equipment and its used slabs. Nothing
  /// changes if this throws.
  void move_to(std::shared_ptr<Site> target);

 private:
  Id new_id();
  void load(Module& module);
  void settle_idle_streams();
  void unmap(Range slab);
  [[nodiscard]] double time_of(Id event) const;

  std::shared_ptr<Site> site_;
  Equipment equipment_;
  Heap heap_;
  Id last_id_ = 0;
  /// Destroyed streams that may have work left. Each has an event of its own number at its end.
  std::vector<Id> orphans_;
  /// Hashes of the launches that were accepted, by kernel. Their like need no answer.
  std::unordered_map<Id, std::unordered_set<std::size_t>> sound_launches_;
  /// Libraries ask the same before each launch. By the question's bytes.
  std::map<std::string, std::uint64_t> occupancies_;
  Bytes spare_bytes_;
  Id idle_stream_ = 0;
  std::map<const Variable*, Range> variables_;
  std::vector<const Variable*> exposed_;
};

}  // namespace yoke::remote::detail
