#include <algorithm>
#include <cstring>
#include <memory>

#include <driver_types.h>

#include <yoke/remote/client/bulk_copy.hpp>
#include <yoke/remote/client/copies.hpp>

namespace yoke::remote::detail {
namespace {

/// Copies up to these sizes travel with the calls, and not on a lane. The first is the most that
/// the driver takes from pageable memory without waiting.
constexpr std::uint64_t largest_write = 64 << 10;
constexpr std::uint64_t largest_read = 256 << 10;

HostRows on_host(Rows rows) {
  return {reinterpret_cast<std::byte*>(rows.address),
          rows.pitch};  // NOLINT(performance-no-int-to-ptr)
}

Rows from_row(Rows rows, std::uint64_t row) {
  return {rows.address + row * rows.pitch, rows.pitch};
}

void copy_rows(HostRows to, HostRows from, Extent extent) {
  for (std::uint64_t row = 0; row < extent.height; ++row) {
    std::memmove(to.bytes + row * to.pitch, from.bytes + row * from.pitch, extent.width);
  }
}

/// Calls `visit(first_row, extent)` for each run of rows that has at most so many bytes.
template <class Visit>
void for_each_band(Extent extent, std::uint64_t max_bytes, Visit visit) {
  for_each_part({0, extent.height}, max_bytes / extent.width,
                [&](Range rows) { visit(rows.address, Extent{extent.width, rows.bytes}); });
}

/// The result may be used without the device's lock, for as long as the device cannot migrate.
std::shared_ptr<Executor> executor_of(VirtualDevice& device) {
  return device.use([](DeviceContext& context) { return context.shared_executor(); });
}

/// Runs `work` without the device's lock. A failure is still recorded as the device's.
template <class Work>
void outside_lock(VirtualDevice& device, Work work) {
  try {
    work();
  } catch (const Error&) {
    device.use([](DeviceContext&) { throw; });
  }
}

void write_remotely(StreamHandle stream, Rows to, Rows from, Extent extent) {
  if (extent.width > largest_write) {
    stream.wait();
    const std::shared_ptr<Executor> executor = executor_of(*stream.device);
    return outside_lock(*stream.device, [&] {
      for (std::uint64_t row = 0; row < extent.height; ++row) {
        upload(*executor, from_row(to, row).address,
               {on_host(from_row(from, row)).bytes, extent.width});
      }
    });
  }
  Bytes packed;
  for_each_band(extent, largest_write, [&](std::uint64_t row, Extent band) {
    packed.resize(band.width * band.height);
    copy_rows({packed.data(), band.width}, on_host(from_row(from, row)), band);
    stream.device->use([&](DeviceContext& context) {
      context.run(requests::Write{stream.id, from_row(to, row), band, packed});
    });
  });
}

/// Empty if the stream was still busy after so many microseconds.
Bytes read_rows(DeviceContext& context, Id stream, Rows from, Extent extent,
                std::uint32_t microseconds) {
  Bytes bytes = context.run(requests::Read{stream, from, extent, microseconds});
  if (bytes.empty() || bytes.size() == extent.width * extent.height) return bytes;
  throw Malformed("the server's copy has another size than was asked for");
}

void read_remotely(StreamHandle stream, Rows to, Rows from, Extent extent) {
  VirtualDevice& device = *stream.device;
  if (extent.width > largest_read) {
    stream.wait();
    const std::shared_ptr<Executor> executor = executor_of(device);
    return outside_lock(device, [&] {
      for (std::uint64_t row = 0; row < extent.height; ++row) {
        download(*executor, from_row(from, row).address,
                 {on_host(from_row(to, row)).bytes, extent.width}, Reader::program);
      }
    });
  }
  for_each_band(extent, largest_read, [&](std::uint64_t row, Extent band) {
    const Rows rows = from_row(from, row);
    Bytes packed = device.use([&](DeviceContext& context) {
      return read_rows(context, stream.id, rows, band, device.poll_microseconds());
    });
    if (packed.empty()) {
      // Other threads may keep the stream busy for ever, so wait for its present work and then read
      // on an idle stream.
      stream.wait();
      device.use([&](DeviceContext& context) {
        while (packed.empty()) packed = read_rows(context, context.idle_stream(), rows, band, 1000);
      });
    }
    copy_rows(on_host(from_row(to, row)), {packed.data(), band.width}, band);
  });
}

void copy_between_devices(const Copy& copy) {
  copy.stream.wait();
  for (VirtualDevice* device : {copy.to.device, copy.from.device}) {
    if (!copy.is_async) device->wait({Awaited::Kind::device});
  }
  std::vector<BulkCopier::Piece> rows;
  rows.reserve(copy.extent.height);
  for (std::uint64_t row = 0; row < copy.extent.height; ++row) {
    rows.push_back({from_row(copy.to.rows, row).address,
                    {from_row(copy.from.rows, row).address, copy.extent.width}});
  }
  const std::shared_ptr<Executor> to = executor_of(*copy.to.device);
  const std::shared_ptr<Executor> from = executor_of(*copy.from.device);
  try {
    BulkCopier(*to, *from, Reader::program).copy(rows);
  } catch (const LinkError&) {
    for (VirtualDevice* device : {copy.to.device, copy.from.device}) {
      device->use([](DeviceContext& context) {
        context.run(requests::Confirm{});
      });  // Shows which one is lost.
    }
    throw;
  }
}

/// One end is on the stream's device, and the other is there too or on the host.
void copy_in_stream(const Copy& copy) {
  const auto& [to, from, extent, stream, is_async] = copy;
  VirtualDevice& device = *stream.device;
  if (to.device == from.device) {
    return device.use([&](DeviceContext& context) {
      context.run(requests::CopyOnDevice{stream.id, to.rows, from.rows, extent});
    });
  }
  if (!device.is_local() && to.device == nullptr)
    return read_remotely(stream, to.rows, from.rows, extent);
  if (!device.is_local()) {
    write_remotely(stream, to.rows, from.rows, extent);
    if (extent.width > largest_write) return;
  } else {
    // The driver may wait for the stream, and must not do so while other threads need the lock.
    if (!is_async && device.is_contended()) stream.wait();
    device.use([&](DeviceContext& context) {
      LocalGpu& gpu = *context.executor().local();
      if (to.device == nullptr) return gpu.copy_out(stream.id, on_host(to.rows), from.rows, extent);
      gpu.copy_in(stream.id, to.rows, on_host(from.rows), extent);
    });
  }
  if (!is_async) stream.wait();
}

/// Gives a variable its address, and checks the rows.
void resolve(CopyEndpoint& end, Extent extent) {
  if (end.device == nullptr) return;
  end.device->use([&](DeviceContext& context) {
    if (end.variable != nullptr) {
      const Range whole = context.find(*end.variable);
      if (!Range{0, whole.bytes}.holds({end.rows.address, extent.width}))
        throw CallError(cudaErrorInvalidValue);
      end.rows.address += whole.address;
    }
    context.require_memory(end.rows, extent);
  });
}

/// For a copy that is about to be queued, so that a wrong one fails in its own call.
void validate(const Copy& copy) {
  for (CopyEndpoint end : {copy.to, copy.from}) resolve(end, copy.extent);
  copy.stream.device->use([&](DeviceContext& context) { context.require_stream(copy.stream.id); });
}

void perform(ClientJob& job, Copy copy) {
  const auto migration_guard = job.migration_guard().keep();
  resolve(copy.to, copy.extent);
  resolve(copy.from, copy.extent);
  VirtualDevice* const device = copy.to.device != nullptr ? copy.to.device : copy.from.device;
  if (device == nullptr) {
    copy.stream.wait();
    return copy_rows(on_host(copy.to.rows), on_host(copy.from.rows), copy.extent);
  }
  if (copy.from.device != nullptr && copy.from.device != device) return copy_between_devices(copy);
  if (device == copy.stream.device) {
    device->use([&](DeviceContext& context) { context.require_stream(copy.stream.id); });
    return copy_in_stream(copy);
  }
  copy.stream.wait();
  copy.stream = {{device, 0}};
  copy_in_stream(copy);
  copy.stream.wait();
}

/// Whether this process has to wait for the stream, and then do the work itself.
bool takes_long(const ClientJob& job, const Copy& copy) {
  const VirtualDevice* const own = copy.stream.device;
  if (copy.to.device == own && copy.from.device == own) return false;
  const bool is_plain = (copy.to.device == own && copy.from.device == nullptr) ||
                        (copy.from.device == own && copy.to.device == nullptr);
  if (!is_plain || own->is_local()) return !is_plain;
  // A small result comes sooner if this thread waits for it, unless it has other devices to feed.
  return copy.extent.width * copy.extent.height > largest_write ||
         (copy.to.device == nullptr && job.size() > 1);
}

/// For memory on a device other than the stream's, whose own work must come first.
void wait_for_other_device(ClientJob& job, const CopyEndpoint& end, StreamHandle stream) {
  if (end.device != nullptr && end.device != stream.device)
    job.host_queue().wait_for({.device = end.device});
}

}  // namespace

void submit(ClientJob& job, const Copy& given) {
  Copy copy = given;
  Extent& extent = copy.extent;
  if (copy.to.rows.pitch == extent.width && copy.from.rows.pitch == extent.width) {
    if (__builtin_mul_overflow(extent.width, extent.height, &extent.width))
      throw CallError(cudaErrorInvalidValue);
    extent.height = 1;
  }
  const auto is_pageable = [&](const CopyEndpoint& end) {
    return end.device == nullptr && !job.pinned().at(on_host(end.rows).bytes);
  };
  const HostQueue::Dependency dependency{copy.stream};
  HostQueue& host_queue = job.host_queue();
  if (copy.is_async && !is_pageable(copy.to)) {
    if (!is_pageable(copy.from)) {
      if (!takes_long(job, copy) && !host_queue.holds(dependency)) return perform(job, copy);
      validate(copy);
      return host_queue.defer(dependency, [&job, copy] { perform(job, copy); });
    }
    // The program may change pageable memory as soon as this returns.
    if (extent.height == 1 && extent.width <= largest_write && host_queue.holds(dependency)) {
      validate(copy);
      const std::byte* const first = on_host(copy.from.rows).bytes;
      return host_queue.defer(dependency,
                              [&job, copy, bytes = Bytes(first, first + extent.width)]() mutable {
                                copy.from.rows.address = reinterpret_cast<Address>(bytes.data());
                                perform(job, copy);
                              });
    }
  }
  host_queue.wait_for(dependency);
  for (const CopyEndpoint& end : {copy.to, copy.from}) wait_for_other_device(job, end, copy.stream);
  perform(job, copy);
}

void submit(ClientJob& job, const Fill& fill) {
  const auto& [to, extent, value, stream] = fill;
  if (to.device == nullptr) {
    job.host_queue().wait_for({stream});
    stream.wait();
    for (std::uint64_t row = 0; row < extent.height; ++row) {
      std::memset(on_host(from_row(to.rows, row)).bytes, value, extent.width);
    }
    return;
  }
  wait_for_other_device(job, to, stream);
  if (CopyEndpoint end = to; job.host_queue().holds({stream})) resolve(end, extent);
  job.host_queue().submit({stream}, [fill] {
    const StreamHandle own =
        fill.to.device == fill.stream.device ? fill.stream : StreamHandle{{fill.to.device, 0}};
    if (own.device != fill.stream.device) fill.stream.wait();
    own.device->use([&](DeviceContext& context) {
      context.require_stream(own.id);
      context.require_memory(fill.to.rows, fill.extent);
      context.run(requests::Memset{own.id, fill.to.rows, fill.extent, fill.value});
    });
    if (own.device != fill.stream.device) own.wait();
  });
}

}  // namespace yoke::remote::detail
