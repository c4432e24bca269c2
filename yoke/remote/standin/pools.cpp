#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include <yoke/remote/standin/api.hpp>

// All pools of a device share its heap, which keeps what is freed within a bound of its own. So a
// pool is no more than its settings.

using namespace yoke::remote::detail;

namespace {

class Pools {
 public:
  static Pools& of_program() {
    static Pools& pools = *new Pools;
    return pools;
  }

  static cudaMemPool_t default_of(Device& device) {
    return to_program<cudaMemPool_t>(Sort::pool, {&device, 0});
  }

  cudaMemPool_t create(Device& device) {
    const std::scoped_lock lock(mutex_);
    auto* const pool = to_program<cudaMemPool_t>(Sort::pool, {&device, ++count_});
    settings_[pool];
    return pool;
  }

  void destroy(cudaMemPool_t pool) {
    const std::scoped_lock lock(mutex_);
    require(static_cast<Id>(address_of(pool)) != 0 && settings_.erase(pool) > 0);
    std::ranges::replace(current_, pool, cudaMemPool_t{});
  }

  /// Calls `use` with the attribute's value.
  template <class Use>
  void with(cudaMemPool_t pool, cudaMemPoolAttr attribute, Use use) {
    const std::scoped_lock lock(mutex_);
    require(static_cast<Id>(address_of(pool)) == 0 || settings_.contains(pool));
    if (attribute > cudaMemPoolAttrReleaseThreshold) refuse("the count of a pool's memory");
    require(attribute >= cudaMemPoolReuseFollowEventDependencies);
    Settings& settings = settings_[pool];
    if (attribute == cudaMemPoolAttrReleaseThreshold) return use(settings.threshold);
    use(settings.reuse[attribute - cudaMemPoolReuseFollowEventDependencies]);
  }

  cudaMemPool_t current(Device& device, cudaMemPool_t replacement = nullptr) {
    const std::scoped_lock lock(mutex_);
    cudaMemPool_t& pool = current_[device.ordinal()];
    if (replacement != nullptr) pool = replacement;
    return pool != nullptr ? pool : default_of(device);
  }

 private:
  struct Settings {
    std::array<int, 3> reuse{1, 1, 1};
    std::uint64_t threshold = 0;
  };

  std::mutex mutex_;
  Id count_ = 0;
  std::map<cudaMemPool_t, Settings> settings_;
  std::array<cudaMemPool_t, most_devices> current_{};
};

}  // namespace

extern "C" {

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* poolProps) {
  return answer([&](Job& job) {
    const cudaMemPoolProps& wanted = out(poolProps);
    if (wanted.allocType != cudaMemAllocationTypePinned ||
        wanted.location.type != cudaMemLocationTypeDevice ||
        wanted.handleTypes != cudaMemHandleTypeNone || wanted.maxSize != 0) {
      refuse("cudaMemPoolCreate with a size, for sharing, or for other than device memory");
    }
    out(memPool) = Pools::of_program().create(job.device(wanted.location.id));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t memPool) {
  return answer([&](Job& job) {
    Device& device = *from_program(job, Sort::pool, memPool).device;
    Pools::of_program().destroy(memPool);
    device.use([](Resident& resident) { resident.trim(); });
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t memPool, size_t minBytesToKeep) {
  return answer([&](Job& job) {
    from_program(job, Sort::pool, memPool).device->use([&](Resident& resident) {
      if (resident.heap().used_bytes() >= minBytesToKeep) resident.trim();
    });
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr attr, void* value) {
  return answer([&](Job& job) {
    from_program(job, Sort::pool, memPool);
    Pools::of_program().with(memPool, attr,
                             [&]<class T>(T& kept) { kept = out(static_cast<T*>(value)); });
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr attr, void* value) {
  return answer([&](Job& job) {
    from_program(job, Sort::pool, memPool);
    Pools::of_program().with(memPool, attr,
                             [&]<class T>(T& kept) { out(static_cast<T*>(value)) = kept; });
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* memPool, int device) {
  return answer([&](Job& job) { out(memPool) = Pools::default_of(job.device(device)); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* memPool, int device) {
  return answer([&](Job& job) { out(memPool) = Pools::of_program().current(job.device(device)); });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t memPool) {
  return answer([&](Job& job) {
    require(from_program(job, Sort::pool, memPool).device == &job.device(device));
    Pools::of_program().current(job.device(device), memPool);
  });
}
}
