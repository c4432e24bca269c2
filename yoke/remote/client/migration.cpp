#include <algorithm>
#include <future>
#include <random>
#include <set>
#include <thread>
#include <utility>

#include <driver_types.h>
#include <fmt/format.h>

#include <yoke/remote/client/bulk_copy.hpp>
#include <yoke/remote/client/migration.hpp>

namespace yoke::remote::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// This takes a few milliseconds to send, so another round would not shorten the pause.
constexpr std::uint64_t little = 16 << 20;
constexpr int max_rounds = 6;
/// A kernel may be waiting for a call that the pause blocks. After this long, the program is
/// allowed to run for a moment. The next wait is twice as long, in case the kernel is only slow.
constexpr auto first_timeout = 5s;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// A program may have sized its launches for the GPU that it first saw.
void require_as_good(const GpuDescription& target, const GpuDescription& source) {
  const auto capability = [](const GpuDescription& gpu) {
    return std::pair(gpu.attributes[cudaDevAttrComputeCapabilityMajor],
                     gpu.attributes[cudaDevAttrComputeCapabilityMinor]);
  };
  if (capability(target) == capability(source) &&
      target.attributes[cudaDevAttrMultiProcessorCount] >=
          source.attributes[cudaDevAttrMultiProcessorCount]) {
    return;
  }
  throw Error(
      fmt::format("the program has prepared for {}, and {} has another compute capability or fewer "
                  "multiprocessors",
                  source.name.data(), target.name.data()));
}

Error escape_of(const std::string& variable, const std::string& how) {
  return Error(
      fmt::format("the address of the __device__ variable {} {}, and would change", variable, how));
}

/// Pages are compared by what they hold on both GPUs, and not by when they were written. So it does
/// not matter what the program does while they are copied ahead.
class Migration {
 public:
  Migration(VirtualDevice& device, const Placement& target, const std::atomic<bool>& is_cancelled)
      : device_(device),
        placement_(target),
        is_cancelled_(is_cancelled),
        source_(device.use([](DeviceContext& context) { return context.shared_executor(); })) {
    require_movable(device.use([](DeviceContext& context) { return snapshot_of(context); }));
    target_ = device.open(target);
    require_as_good(target_->description(), source_->description());
    copier_.emplace(*target_, *source_, Reader::migration);
  }

  void copy_ahead(Move& move) {
    std::uint64_t previous = ~std::uint64_t{0};
    for (int round = 0; round < max_rounds && previous > little; ++round) {
      DeviceSnapshot state =
          device_.use([](DeviceContext& context) { return snapshot_of(context); });
      prepare_target(state);
      find_variables(state, [this](auto ask) { return on_source([&](auto&) { return ask(); }); });
      Escapes escapes;
      const Digests digests = on_source([&](DeviceContext& context) {
        state = snapshot_of(context);
        if (round == 0) escapes = find_escapes(state);
        return source_->run(requests::HashPages{state.ranges, key_});
      });
      refuse(escapes);
      prepare_target(state);
      const Changes changes =
          compare(state, digests, target_->run(requests::HashPages{state.ranges, key_}));
      if (changes.bytes > previous / 4 * 3) return;  // The program writes as fast as this can copy.
      send(changes, true, move);
      previous = changes.bytes;
    }
  }

  /// False if the program's running work took too long.
  bool finish(MigrationGuard& migration_guard, std::chrono::seconds timeout, Move& move) {
    check_cancelled();
    const auto start = Clock::now();
    const auto no_copies = migration_guard.end(timeout);
    // The target's errors must not be recorded as the device's own, so they are carried out of
    // `use` as values.
    std::exception_ptr failure;
    const bool is_done = no_copies && on_source([&](DeviceContext& context) {
                           while (!context.run(requests::Wait{{Awaited::Kind::device}, 1000})) {
                             if (is_cancelled_ || Clock::now() - start > timeout) return false;
                           }
                           move.kernel_wait_seconds += seconds_since(start);
                           try {
                             hand_over(context, move);
                           } catch (const std::exception&) {
                             failure = std::current_exception();
                           }
                           return true;
                         });
    move.pause_seconds += seconds_since(start);
    if (failure) std::rethrow_exception(failure);
    return is_done;
  }

 private:
  struct DeviceSnapshot {
    ResourceTable resources;
    std::vector<Range> slabs;
    std::vector<Range> ranges;
    const RegisteredVariable* exposed = nullptr;
  };

  struct Changes {
    std::vector<BulkCopier::Piece> pieces;
    std::uint64_t bytes = 0;
  };

  struct MovingVariable {
    std::string name;
    Range from;
    Address to = 0;
  };

  static DeviceSnapshot snapshot_of(const DeviceContext& context) {
    return {context.resources(), context.heap().used_slabs(), context.heap().used_ranges(),
            context.any_exposed()};
  }

  /// Runs `work` under the device's lock. An error of the program's earlier calls stays the
  /// program's, and does not fail the move.
  template <class Work>
  std::invoke_result_t<Work, DeviceContext&> on_source(Work work) {
    return device_.use([&](DeviceContext& context) {
      context.set_aside_error();
      return work(context);
    });
  }

  const ImageFacts& facts_of(RegisteredModule& module) const {
    return module.facts_for(source_->description());
  }

  void require_movable(const DeviceSnapshot& state) const {
    if (state.exposed != nullptr)
      throw escape_of(state.exposed->name, "was taken by cudaGetSymbolAddress");
    for (const auto& [id, module] : state.resources.modules) {
      const std::string& obstacle = facts_of(*module).obstacle;
      if (!obstacle.empty()) throw Error("the program " + obstacle);
    }
  }

  void check_cancelled() const {
    if (is_cancelled_) throw Error("the program has ended");
  }

  void prepare_target(const DeviceSnapshot& state) {
    check_cancelled();
    require_movable(state);
    const Executor& target = *target_;
    const auto lacks = [](const std::vector<Range>& slabs, Range slab) {
      const auto found = std::ranges::lower_bound(slabs, slab.address, {}, &Range::address);
      return found == slabs.end() || *found != slab;
    };
    for (const Range slab : prepared_.slabs) {
      if (lacks(state.slabs, slab)) target.run(requests::Unmap{slab.address});
    }
    for (const Range slab : state.slabs) {
      if (lacks(prepared_.slabs, slab)) target.run(requests::Map{slab});
    }
    replay_resources(target, prepared_.resources, state.resources);
    prepared_ = state;
  }

  /// Finds the variables of the modules not yet searched. `under_lock` makes a call to the source.
  template <class UnderLock>
  void find_variables(const DeviceSnapshot& state, UnderLock under_lock) {
    for (const auto& [id, module] : state.resources.modules) {
      if (!searched_.insert(id).second) continue;
      for (const std::string& name : facts_of(*module).variables) {
        const Range from =
            under_lock([&] { return source_->run(requests::FindVariable{id, name}); });
        const Range to = target_->run(requests::FindVariable{id, name});
        if (to.bytes != from.bytes) throw Error("the two GPUs disagree on the variable " + name);
        if (from.bytes > 0) variables_.push_back({name, from, to.address});
      }
    }
  }

  Escapes find_escapes(const DeviceSnapshot& state) {
    std::vector<Range> memory = state.ranges;
    for (const MovingVariable& variable : variables_) memory.push_back(variable.from);
    return source_->run(requests::FindEscapes{memory});
  }

  void refuse(Escapes escapes) const {
    const Address address = escapes.stored != 0 ? escapes.stored : escapes.copied;
    if (address == 0) return;
    const std::string how =
        escapes.stored != 0 ? "is stored in device memory" : "was copied from the device";
    for (const MovingVariable& variable : variables_) {
      if (variable.from.holds({address, 1})) throw escape_of(variable.name, how);
    }
    throw Error(fmt::format(
        "the address of a string literal or another constant on the GPU {}, and would change",
        how));
  }

  [[nodiscard]] static Changes compare(const DeviceSnapshot& state, const Digests& source,
                                       const Digests& target) {
    Changes changes;
    std::size_t index = 0;
    for (const Range range : state.ranges) {
      bool follows_change = false;
      for_each_part(range, page_bytes, [&](Range page) {
        const bool has_changed = source.at(index) != target.at(index);
        ++index;
        if (has_changed) {
          if (!follows_change) changes.pieces.push_back({page.address, {page.address, 0}});
          changes.pieces.back().from.bytes += page.bytes;
          changes.bytes += page.bytes;
        }
        follows_change = has_changed;
      });
    }
    return changes;
  }

  void send(const Changes& changes, bool is_ahead, Move& move) {
    const auto start = Clock::now();
    copier_->copy(changes.pieces, is_ahead, [this] { check_cancelled(); });
    move.copy_seconds += seconds_since(start);
    move.bytes += changes.bytes;
    if (!is_ahead) move.paused_bytes += changes.bytes;
  }

  void send_variables() {
    Bytes contents;
    for (const MovingVariable& variable : variables_) {
      contents.resize(variable.from.bytes);
      download(*source_, variable.from.address, contents, Reader::migration);
      upload(*target_, variable.to, contents);
    }
  }

  /// The device is idle, and this thread holds its lock.
  void hand_over(DeviceContext& context, Move& move) {
    const DeviceSnapshot state = snapshot_of(context);
    prepare_target(state);
    find_variables(state, [](auto ask) { return ask(); });
    auto of_target = std::async(
        std::launch::async, [&] { return target_->run(requests::HashPages{state.ranges, key_}); });
    const Digests of_source = source_->run(requests::HashPages{state.ranges, key_});
    refuse(find_escapes(state));
    send(compare(state, of_source, of_target.get()), false, move);
    send_variables();
    context.move_to(target_);
    device_.note_move(placement_);
  }

  VirtualDevice& device_;
  Placement placement_;
  const std::atomic<bool>& is_cancelled_;
  std::shared_ptr<Executor> source_;
  std::shared_ptr<Executor> target_;
  std::optional<BulkCopier> copier_;
  /// The hash key is random, so that a program cannot construct a collision.
  std::uint64_t key_ = std::uint64_t{std::random_device()()} << 32 | std::random_device()();
  DeviceSnapshot prepared_;
  std::set<Id> searched_;
  std::vector<MovingVariable> variables_;
};

}  // namespace

Move move_device(VirtualDevice& device, const Placement& target, MigrationGuard& migration_guard,
                 const std::atomic<bool>& is_cancelled) {
  const auto start = Clock::now();
  Move move{.device = device.ordinal(), .from = device.placement().place, .to = target.place};
  if (is_cancelled) throw Error("the program has ended");
  if (!device.is_in_use()) {
    std::ignore = device.open(target);  // Only to know that it can be.
    if (device.redirect(target)) return move;
  }
  if (move.from.is_local() && move.to.is_local()) {
    throw Error("one process cannot have its addresses on two GPUs; go by way of a server");
  }
  device.announce_move(target.place);
  try {
    Migration migration(device, target, is_cancelled);
    migration.copy_ahead(move);
    for (auto timeout = first_timeout; !migration.finish(migration_guard, timeout, move);
         timeout *= 2) {
      std::this_thread::sleep_for(100ms);
    }
    move.seconds = seconds_since(start);
  } catch (...) {
    device.announce_move(std::nullopt);
    throw;
  }
  device.announce_move(std::nullopt);
  return move;
}

}  // namespace yoke::remote::detail
