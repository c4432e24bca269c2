#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include <yoke/remote/shim/api.hpp>

// All pools of a device share its heap, which keeps what is freed within a bound of its own. So a
// pool is no more than its settings and its counts.

namespace yoke::remote::detail {
namespace {

class Pools {
 public:
  static Pools& of_program() {
    static Pools& pools = *new Pools;
    return pools;
  }

  static cudaMemPool_t default_of(VirtualDevice& device) {
    return to_program<cudaMemPool_t>(HandleKind::pool, {&device, 0});
  }

  cudaMemPool_t create(VirtualDevice& device) {
    const std::scoped_lock lock(mutex_);
    auto* const pool = to_program<cudaMemPool_t>(HandleKind::pool, {&device, ++count_});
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
    Settings& settings = settings_[pool];
    // Nothing is reserved for one pool alone, beyond what it uses.
    switch (std::uint64_t used = settings.used; attribute) {
      case cudaMemPoolAttrReleaseThreshold:
        return use(settings.threshold);
      case cudaMemPoolAttrReservedMemCurrent:
      case cudaMemPoolAttrUsedMemCurrent:
        return use(used);
      case cudaMemPoolAttrReservedMemHigh:
      case cudaMemPoolAttrUsedMemHigh:
        settings.most_used = std::max(settings.most_used, used);
        return use(settings.most_used);
      default:
        const auto index =
            static_cast<std::size_t>(attribute - cudaMemPoolReuseFollowEventDependencies);
        require(index < settings.reuse.size());
        use(settings.reuse[index]);
    }
  }

  void count(cudaMemPool_t pool, const void* pointer, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    allocations_[pointer] = {pool, bytes};
    Settings& settings = settings_[pool];
    settings.most_used = std::max(settings.most_used, settings.used += bytes);
  }

  void uncount(const void* pointer) {
    const std::scoped_lock lock(mutex_);
    const auto allocation = allocations_.extract(pointer);
    if (!allocation) return;
    const auto pool = settings_.find(allocation.mapped().first);
    if (pool != settings_.end()) pool->second.used -= allocation.mapped().second;
  }

  cudaMemPool_t current(VirtualDevice& device, cudaMemPool_t replacement = nullptr) {
    const std::scoped_lock lock(mutex_);
    cudaMemPool_t& pool = current_[device.ordinal()];
    if (replacement != nullptr) pool = replacement;
    return pool != nullptr ? pool : default_of(device);
  }

 private:
  struct Settings {
    std::array<int, 3> reuse{1, 1, 1};
    std::uint64_t threshold = 0;
    std::uint64_t used = 0;
    std::uint64_t most_used = 0;
  };

  std::mutex mutex_;
  Id count_ = 0;
  std::map<cudaMemPool_t, Settings> settings_;
  std::map<const void*, std::pair<cudaMemPool_t, std::size_t>> allocations_;
  std::array<cudaMemPool_t, max_devices> current_{};
};

}  // namespace

void forget_pool_of(const void* pointer) { Pools::of_program().uncount(pointer); }

extern "C" {

cudaError_t cudaMallocFromPoolAsync(void** ptr, size_t size, cudaMemPool_t memPool,
                                    cudaStream_t stream) {
  return api_call([&](ClientJob& job) {
    out(ptr) = nullptr;
    VirtualDevice& device = *from_program(job, HandleKind::pool, memPool).device;
    const StreamHandle order = stream_of(job, stream);
    refuse_in_capture(order, "cudaMallocFromPoolAsync");
    *ptr = allocate(device, size, order.device == &device ? order.id : Heap::now);
    Pools::of_program().count(memPool, *ptr, size);
  });
}

cudaError_t cudaMallocAsync(void** devPtr, size_t size, cudaStream_t hStream) {
  return api_call([&](ClientJob& job) {
    out(devPtr) = nullptr;
    const StreamHandle stream = stream_of(job, hStream);
    refuse_in_capture(stream, "cudaMallocAsync");
    *devPtr = allocate(*stream.device, size, stream.id);
    Pools& pools = Pools::of_program();
    pools.count(pools.current(*stream.device), *devPtr, size);
  });
}

cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t hStream) {
  return api_call([&](ClientJob& job) {
    const StreamHandle stream = stream_of(job, hStream);
    if (devPtr == nullptr) return;
    refuse_in_capture(stream, "cudaFreeAsync");
    VirtualDevice* const owner = &owner_of_allocation(job, devPtr);
    forget_pool_of(devPtr);
    job.host_queue().submit({stream}, [=] {
      if (owner != stream.device) stream.wait();
      owner->use([&](DeviceContext& context) {
        if (owner == stream.device) context.require_stream(stream.id);
        context.free(address_of(devPtr), owner == stream.device ? stream.id : Heap::now);
      });
    });
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* poolProps) {
  return api_call([&](ClientJob& job) {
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
  return api_call([&](ClientJob& job) {
    VirtualDevice& device = *from_program(job, HandleKind::pool, memPool).device;
    Pools::of_program().destroy(memPool);
    device.use([](DeviceContext& context) { context.trim(); });
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t memPool, size_t minBytesToKeep) {
  return api_call([&](ClientJob& job) {
    from_program(job, HandleKind::pool, memPool).device->use([&](DeviceContext& context) {
      if (context.heap().used_bytes() >= minBytesToKeep) context.trim();
    });
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr attr, void* value) {
  return api_call([&](ClientJob& job) {
    from_program(job, HandleKind::pool, memPool);
    Pools::of_program().with(memPool, attr,
                             [&]<class T>(T& kept) { kept = out(static_cast<T*>(value)); });
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr attr, void* value) {
  return api_call([&](ClientJob& job) {
    from_program(job, HandleKind::pool, memPool);
    Pools::of_program().with(memPool, attr,
                             [&]<class T>(T& kept) { out(static_cast<T*>(value)) = kept; });
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* memPool, int device) {
  return api_call([&](ClientJob& job) { out(memPool) = Pools::default_of(job.device(device)); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* memPool, int device) {
  return api_call(
      [&](ClientJob& job) { out(memPool) = Pools::of_program().current(job.device(device)); });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t memPool) {
  return api_call([&](ClientJob& job) {
    require(from_program(job, HandleKind::pool, memPool).device == &job.device(device));
    Pools::of_program().current(job.device(device), memPool);
  });
}

}  // extern "C"

YOKE_PER_THREAD_VARIANT(cudaFreeAsync, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaMallocAsync, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaMallocFromPoolAsync, _ptsz)

}  // namespace yoke::remote::detail
