#include <yoke/remote/shim/api.hpp>

namespace yoke::remote::detail {
namespace {

EventHandle event_of(ClientJob& job, cudaEvent_t event) {
  return {from_program(job, HandleKind::event, event)};
}

ResourceTable::StreamSettings settings_of(ClientJob& job, cudaStream_t given) {
  const StreamHandle stream = stream_of(job, given);
  return stream.device->use([&](DeviceContext& context) {
    return stream.id == 0 ? ResourceTable::StreamSettings()
                          : find(context.resources().streams, stream.id);
  });
}

void require_done(ClientJob& job, const HostQueue::Dependency& dependency, Handle handle,
                  Awaited::Kind kind) {
  const bool is_queued = job.host_queue().holds(dependency);
  handle.device->pending_error().report();
  require(!is_queued && handle.device->is_done({kind, handle.id}), cudaErrorNotReady);
}

/// `call` gets the stream's error, if it has one.
template <class Call>
cudaError_t call_back(cudaStream_t given, bool has_function, Call call) {
  return api_call([&](ClientJob& job) {
    require(has_function);
    const StreamHandle stream = stream_of(job, given);
    refuse_in_capture(stream, "a host function");
    stream.device->use([&](DeviceContext& context) { context.require_stream(stream.id); });
    job.host_queue().defer({stream}, [=] {
      try {
        stream.wait();
      } catch (const CallError& error) {
        call(static_cast<cudaError_t>(error.code()));
        throw;
      }
      if (!ClientJob::is_exiting()) call(cudaSuccess);
    });
  });
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* pStream, unsigned flags, int priority) {
  return api_call([&](ClientJob& job) {
    require(pStream != nullptr && flags <= cudaStreamNonBlocking);
    VirtualDevice& device = current_device(job);
    const Id id = device.use(
        [&](DeviceContext& context) { return context.create_stream({flags, priority}); });
    *pStream = to_program<cudaStream_t>(HandleKind::stream, {&device, id});
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned flags) {
  return cudaStreamCreateWithPriority(pStream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* pStream) {
  return cudaStreamCreateWithFlags(pStream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api_call([&](ClientJob& job) {
    const StreamHandle own{from_program(job, HandleKind::stream, stream)};
    job.host_queue().submit({own}, [=] {
      own.device->use([&](DeviceContext& context) { context.destroy_stream(own.id); });
    });
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api_call([&](ClientJob& job) {
    const StreamHandle awaited = stream_of(job, stream);
    job.host_queue().wait_for({awaited});
    awaited.wait();
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api_call([&](ClientJob& job) {
    const StreamHandle asked = stream_of(job, stream);
    require_done(job, {asked}, asked, Awaited::Kind::stream);
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t hStream, unsigned* flags) {
  return api_call([&](ClientJob& job) { out(flags) = settings_of(job, hStream).flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t hStream, int* priority) {
  return api_call([&](ClientJob& job) { out(priority) = settings_of(job, hStream).priority; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t hStream, int* device) {
  return api_call([&](ClientJob& job) { out(device) = stream_of(job, hStream).device->ordinal(); });
}

cudaError_t cudaStreamGetId(cudaStream_t hStream, unsigned long long* streamId) {
  return api_call([&](ClientJob& job) {
    out(streamId) =
        address_of(to_program<cudaStream_t>(HandleKind::stream, stream_of(job, hStream)));
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return api_call([&](ClientJob& job) {
    require(flags <= cudaEventWaitExternal);
    const StreamHandle held = stream_of(job, stream);
    const EventHandle awaited = event_of(job, event);
    if (flags == cudaEventWaitExternal || held.device != awaited.device) {
      refuse_in_capture(held, "a wait for an event outside the graph");
    }
    // A stream that is about to join a capture must first be rid of the work that is not for it.
    if (job.host_queue().holds({held}) && awaited.device->use([&](DeviceContext& context) {
          return context.captures().graph_of_event(awaited.id) != 0;
        })) {
      job.host_queue().wait_for({held, awaited});
    }
    if (held.device != awaited.device)
      return job.host_queue().defer({held, awaited}, [=] { awaited.wait(); });
    job.host_queue().submit({held, awaited}, [=] {
      held.device->use([&](DeviceContext& context) {
        context.require_stream(held.id);
        find(context.resources().events, awaited.id);
        context.run(requests::StreamWaitEvent{held.id, awaited.id});
      });
    });
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void* userData) {
  return call_back(stream, fn != nullptr, [=](cudaError_t status) {
    if (status == cudaSuccess) fn(userData);
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                  void* userData, unsigned flags) {
  return call_back(stream, callback != nullptr && flags == 0,
                   [=](cudaError_t status) { callback(stream, status, userData); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api_call([&](ClientJob& job) {
    require(event != nullptr && flags < 2 * cudaEventInterprocess);
    if ((flags & cudaEventInterprocess) != 0) {
      require((flags & cudaEventDisableTiming) != 0);
      refuse("cudaEventInterprocess");
    }
    VirtualDevice& device = current_device(job);
    const Id id = device.use([&](DeviceContext& context) { return context.create_event(flags); });
    *event = to_program<cudaEvent_t>(HandleKind::event, {&device, id});
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api_call([&](ClientJob& job) {
    const EventHandle own = event_of(job, event);
    job.host_queue().submit({.event = own}, [=] {
      own.device->use([&](DeviceContext& context) { context.destroy_event(own.id); });
    });
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return api_call([&](ClientJob& job) {
    require(flags <= cudaEventRecordExternal);
    const EventHandle recorded = event_of(job, event);
    const StreamHandle after = stream_of(job, stream);
    require(recorded.device == after.device, cudaErrorInvalidResourceHandle);
    if (flags == cudaEventRecordExternal) refuse_in_capture(after, "cudaEventRecordExternal");
    if (after.device->is_capturing(after.id)) job.host_queue().wait_for({after, recorded});
    job.host_queue().submit({after, recorded}, [=] {
      after.device->use([&](DeviceContext& context) { context.record(recorded.id, after.id); });
    });
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api_call([&](ClientJob& job) {
    const EventHandle awaited = event_of(job, event);
    job.host_queue().wait_for({.event = awaited});
    awaited.wait();
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api_call([&](ClientJob& job) {
    const EventHandle asked = event_of(job, event);
    require_done(job, {.event = asked}, asked, Awaited::Kind::event);
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return api_call([&](ClientJob& job) {
    require(ms != nullptr);
    const EventHandle first = event_of(job, start);
    const EventHandle second = event_of(job, end);
    require(first.device == second.device, cudaErrorInvalidResourceHandle);
    require(!job.host_queue().holds({.event = first}) && !job.host_queue().holds({.event = second}),
            cudaErrorNotReady);
    first.device->pending_error().report();
    *ms = first.device->use(
        [&](DeviceContext& context) { return context.milliseconds_between(first.id, second.id); });
  });
}

}  // extern "C"

YOKE_PER_THREAD_VARIANT(cudaEventRecord, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaEventRecordWithFlags, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaLaunchHostFunc, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaStreamAddCallback, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaStreamGetDevice, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaStreamGetFlags, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaStreamGetId, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaStreamGetPriority, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaStreamQuery, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaStreamSynchronize, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaStreamWaitEvent, _ptsz)

}  // namespace yoke::remote::detail
