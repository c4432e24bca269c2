#include <yoke/remote/client/copies.hpp>
#include <yoke/remote/shim/api.hpp>

namespace yoke::remote::detail {
namespace {

/// On which stream, and whether the call may return before the copy is done.
struct CopyOrdering {
  cudaStream_t stream = nullptr;
  bool is_async = false;
};

constexpr CopyOrdering at_once;
CopyOrdering later(cudaStream_t stream) { return {stream, true}; }

enum class CopySide : std::uint8_t { to, from };

CopyEndpoint end_at(ClientJob& job, const void* pointer, std::size_t pitch, cudaMemcpyKind kind,
                    CopySide side) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const Address address = address_of(pointer);
  const bool is_said_on_device =
      kind == cudaMemcpyDeviceToDevice ||
      kind == (side == CopySide::to ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
  VirtualDevice* device = job.owner_of(address);
  // A variable's address on a server may be one of this process's too.
  if (device == nullptr && (is_said_on_device || kind == cudaMemcpyDefault))
    device = job.holder_of(address);
  require(pointer != nullptr &&
          (device != nullptr || !is_said_on_device || job.pinned().at(pointer)));
  return {device, {address, pitch}};
}

void submit_copy(ClientJob& job, const Copy& copy) {
  const auto is_elsewhere = [&](const CopyEndpoint& end) {
    return end.device != copy.stream.device || end.variable != nullptr ||
           job.owner_of(end.rows.address) == nullptr;
  };
  if (is_elsewhere(copy.to) || is_elsewhere(copy.from)) {
    refuse_in_capture(copy.stream, "a copy to or from the host, a variable or another device");
  }
  submit(job, copy);
}

void copy_rows(ClientJob& job, void* to, std::size_t to_pitch, const void* from,
               std::size_t from_pitch, Extent extent, cudaMemcpyKind kind, CopyOrdering when) {
  const StreamHandle stream = stream_of(job, when.stream);
  if (extent.width == 0 || extent.height == 0) return;
  require(extent.width <= to_pitch && extent.width <= from_pitch, cudaErrorInvalidPitchValue);
  submit_copy(job,
              {end_at(job, to, to_pitch, kind, CopySide::to),
               end_at(job, from, from_pitch, kind, CopySide::from), extent, stream, when.is_async});
}

cudaError_t copy_2d(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                    Extent extent, cudaMemcpyKind kind, CopyOrdering when) {
  return api_call(
      [&](ClientJob& job) { copy_rows(job, to, to_pitch, from, from_pitch, extent, kind, when); });
}

cudaError_t copy_1d(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                    CopyOrdering when) {
  return copy_2d(to, bytes, from, bytes, {bytes}, kind, when);
}

cudaError_t copy_peer(void* to, int to_device, const void* from, int from_device, std::size_t bytes,
                      CopyOrdering when) {
  return api_call([&](ClientJob& job) {
    job.device(to_device);
    job.device(from_device);
    copy_rows(job, to, bytes, from, bytes, {bytes}, cudaMemcpyDeviceToDevice, when);
  });
}

void* in_layer(const cudaPitchedPtr& block, cudaPos at, std::size_t layer) {
  return pointer_to(address_of(block.ptr) + ((at.z + layer) * block.ysize + at.y) * block.pitch +
                    at.x);
}

/// Both kinds of parameters have the same names.
template <class Parameters>
cudaError_t copy_3d(const Parameters* given, cudaMemcpyKind kind, CopyOrdering when) {
  return api_call([&](ClientJob& job) {
    const Parameters& p = out(given);
    if (p.srcArray != nullptr || p.dstArray != nullptr) refuse("cudaMemcpy3D with an array");
    require(p.srcPtr.ptr != nullptr && p.dstPtr.ptr != nullptr);
    // Layers with no rows between them are one block of rows.
    const bool is_one_block =
        p.srcPtr.ysize == p.extent.height && p.dstPtr.ysize == p.extent.height;
    const std::size_t layers_at_once = is_one_block ? p.extent.depth : 1;
    for (std::size_t layer = 0; layer < p.extent.depth; layer += layers_at_once) {
      copy_rows(job, in_layer(p.dstPtr, p.dstPos, layer), p.dstPtr.pitch,
                in_layer(p.srcPtr, p.srcPos, layer), p.srcPtr.pitch,
                {p.extent.width, p.extent.height * layers_at_once}, kind, when);
    }
  });
}

/// `side` is the symbol's.
cudaError_t copy_symbol(CopySide side, const void* symbol, std::size_t offset, const void* other,
                        std::size_t bytes, cudaMemcpyKind kind, CopyOrdering when) {
  return api_call([&](ClientJob& job) {
    const RegisteredVariable& variable = variable_of(symbol);
    require(Range{0, variable.bytes}.holds({offset, bytes}));
    const bool is_to = side == CopySide::to;
    require(kind != cudaMemcpyHostToHost &&
                kind != (is_to ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
            cudaErrorInvalidMemcpyDirection);
    if (bytes == 0) return;
    const CopyEndpoint own{&current_device(job), {offset, bytes}, &variable};
    const CopyEndpoint far = end_at(job, other, bytes, kind, is_to ? CopySide::from : CopySide::to);
    submit_copy(job, {is_to ? own : far,
                      is_to ? far : own,
                      {bytes},
                      stream_of(job, when.stream),
                      when.is_async});
  });
}

void fill_rows(ClientJob& job, void* to, std::size_t pitch, int value, Extent extent,
               CopyOrdering when) {
  const StreamHandle stream = stream_of(job, when.stream);
  if (extent.width == 0 || extent.height == 0) return;
  require(extent.width <= pitch || extent.height == 1);
  submit(job, Fill{end_at(job, to, pitch, cudaMemcpyDeviceToDevice, CopySide::to), extent,
                   static_cast<std::uint8_t>(value), stream});
}

cudaError_t fill_2d(void* to, std::size_t pitch, int value, Extent extent, CopyOrdering when) {
  return api_call([&](ClientJob& job) { fill_rows(job, to, pitch, value, extent, when); });
}

cudaError_t fill_3d(cudaPitchedPtr to, int value, cudaExtent extent, CopyOrdering when) {
  return api_call([&](ClientJob& job) {
    for (std::size_t layer = 0; layer < extent.depth; ++layer) {
      fill_rows(job, in_layer(to, {}, layer), to.pitch, value, {extent.width, extent.height}, when);
    }
  });
}

}  // namespace

extern "C" {

cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  return copy_1d(dst, src, count, kind, at_once);
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy_1d(dst, src, count, kind, later(stream));
}

cudaError_t cudaMemcpy2D(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return copy_2d(dst, dpitch, src, spitch, {width, height}, kind, at_once);
}

cudaError_t cudaMemcpy2DAsync(void* dst, size_t dpitch, const void* src, size_t spitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return copy_2d(dst, dpitch, src, spitch, {width, height}, kind, later(stream));
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* p) {
  return copy_3d(p, p != nullptr ? p->kind : cudaMemcpyDefault, at_once);
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* p, cudaStream_t stream) {
  return copy_3d(p, p != nullptr ? p->kind : cudaMemcpyDefault, later(stream));
}

cudaError_t cudaMemcpyPeer(void* dst, int dstDevice, const void* src, int srcDevice, size_t count) {
  return copy_peer(dst, dstDevice, src, srcDevice, count, at_once);
}

cudaError_t cudaMemcpyPeerAsync(void* dst, int dstDevice, const void* src, int srcDevice,
                                size_t count, cudaStream_t stream) {
  return copy_peer(dst, dstDevice, src, srcDevice, count, later(stream));
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* p) {
  return copy_3d(p, cudaMemcpyDeviceToDevice, at_once);
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* p, cudaStream_t stream) {
  return copy_3d(p, cudaMemcpyDeviceToDevice, later(stream));
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* src, size_t count, size_t offset,
                               cudaMemcpyKind kind) {
  return copy_symbol(CopySide::to, symbol, offset, src, count, kind, at_once);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* src, size_t count,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(CopySide::to, symbol, offset, src, count, kind, later(stream));
}

cudaError_t cudaMemcpyFromSymbol(void* dst, const void* symbol, size_t count, size_t offset,
                                 cudaMemcpyKind kind) {
  return copy_symbol(CopySide::from, symbol, offset, dst, count, kind, at_once);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* dst, const void* symbol, size_t count, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(CopySide::from, symbol, offset, dst, count, kind, later(stream));
}

cudaError_t cudaMemset(void* devPtr, int value, size_t count) {
  return fill_2d(devPtr, count, value, {count}, at_once);
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  return fill_2d(devPtr, count, value, {count}, later(stream));
}

cudaError_t cudaMemset2D(void* devPtr, size_t pitch, int value, size_t width, size_t height) {
  return fill_2d(devPtr, pitch, value, {width, height}, at_once);
}

cudaError_t cudaMemset2DAsync(void* devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return fill_2d(devPtr, pitch, value, {width, height}, later(stream));
}

cudaError_t cudaMemset3D(cudaPitchedPtr pitchedDevPtr, int value, cudaExtent extent) {
  return fill_3d(pitchedDevPtr, value, extent, at_once);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr pitchedDevPtr, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return fill_3d(pitchedDevPtr, value, extent, later(stream));
}

}  // extern "C"

YOKE_PER_THREAD_VARIANT(cudaMemcpy, _ptds)
YOKE_PER_THREAD_VARIANT(cudaMemcpy2D, _ptds)
YOKE_PER_THREAD_VARIANT(cudaMemcpy3D, _ptds)
YOKE_PER_THREAD_VARIANT(cudaMemcpy3DPeer, _ptds)
YOKE_PER_THREAD_VARIANT(cudaMemcpyFromSymbol, _ptds)
YOKE_PER_THREAD_VARIANT(cudaMemcpyToSymbol, _ptds)
YOKE_PER_THREAD_VARIANT(cudaMemset, _ptds)
YOKE_PER_THREAD_VARIANT(cudaMemset2D, _ptds)
YOKE_PER_THREAD_VARIANT(cudaMemset3D, _ptds)
YOKE_PER_THREAD_VARIANT(cudaMemcpy2DAsync, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaMemcpy3DAsync, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaMemcpy3DPeerAsync, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaMemcpyAsync, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaMemcpyFromSymbolAsync, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaMemcpyToSymbolAsync, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaMemset2DAsync, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaMemset3DAsync, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaMemsetAsync, _ptsz)

}  // namespace yoke::remote::detail
