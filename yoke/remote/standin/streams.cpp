#include <yoke/remote/standin/api.hpp>

namespace yoke::remote::detail {
namespace {

Event event_of(Job& job, cudaEvent_t event) { return {from_program(job, Sort::event, event)}; }

Equipment::Stream settings_of(Job& job, cudaStream_t given) {
  const Stream stream = stream_of(job, given);
  return stream.device->use([&](Resident& resident) {
    return stream.id == 0 ? Equipment::Stream() : find(resident.equipment().streams, stream.id);
  });
}

void require_done(Job& job, const Backlog::Subject& subject, Handle handle, Awaited::Kind kind) {
  require(!job.backlog().holds(subject) && handle.device->is_done({kind, handle.id}),
          cudaErrorNotReady);
}

/// `call` gets the stream's error, if it has one.
template <class Call>
cudaError_t call_back(cudaStream_t given, bool has_function, Call call) {
  return answer([&](Job& job) {
    require(has_function);
    const Stream stream = stream_of(job, given);
    stream.device->use([&](Resident& resident) { resident.require_stream(stream.id); });
    job.backlog().defer({stream}, [=] {
      cudaError_t status = cudaSuccess;
      try {
        stream.wait();
      } catch (const CallError& error) {
        status = static_cast<cudaError_t>(error.code());
      }
      if (!Job::is_exiting()) call(status);
    });
  });
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* pStream, unsigned flags, int priority) {
  return answer([&](Job& job) {
    require(pStream != nullptr && flags <= cudaStreamNonBlocking);
    Device& device = current_device(job);
    const Id id =
        device.use([&](Resident& resident) { return resident.create_stream({flags, priority}); });
    *pStream = to_program<cudaStream_t>(Sort::stream, {&device, id});
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned flags) {
  return cudaStreamCreateWithPriority(pStream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* pStream) {
  return cudaStreamCreateWithFlags(pStream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return answer([&](Job& job) {
    const Stream own{from_program(job, Sort::stream, stream)};
    job.backlog().submit({own}, [=] {
      own.device->use([&](Resident& resident) { resident.destroy_stream(own.id); });
    });
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return answer([&](Job& job) {
    const Stream awaited = stream_of(job, stream);
    job.backlog().wait_for({awaited});
    awaited.wait();
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return answer([&](Job& job) {
    const Stream asked = stream_of(job, stream);
    require_done(job, {asked}, asked, Awaited::Kind::stream);
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t hStream, unsigned* flags) {
  return answer([&](Job& job) { out(flags) = settings_of(job, hStream).flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t hStream, int* priority) {
  return answer([&](Job& job) { out(priority) = settings_of(job, hStream).priority; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t hStream, int* device) {
  return answer([&](Job& job) { out(device) = stream_of(job, hStream).device->ordinal(); });
}

cudaError_t cudaStreamGetId(cudaStream_t hStream, unsigned long long* streamId) {
  return answer([&](Job& job) {
    out(streamId) = address_of(to_program<cudaStream_t>(Sort::stream, stream_of(job, hStream)));
  });
}

/// No capture can be begun.
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  return answer([&](Job& job) {
    stream_of(job, stream);
    out(pCaptureStatus) = cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return answer([&](Job& job) {
    require(flags <= cudaEventWaitExternal);
    const Stream held = stream_of(job, stream);
    const Event awaited = event_of(job, event);
    if (held.device != awaited.device)
      return job.backlog().defer({held, awaited}, [=] { awaited.wait(); });
    job.backlog().submit({held, awaited}, [=] {
      held.device->use([&](Resident& resident) {
        resident.require_stream(held.id);
        find(resident.equipment().events, awaited.id);
        resident.site()->hold_for(held.id, awaited.id);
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
  return answer([&](Job& job) {
    require(event != nullptr && flags < 2 * cudaEventInterprocess);
    if ((flags & cudaEventInterprocess) != 0) {
      require((flags & cudaEventDisableTiming) != 0);
      refuse("cudaEventInterprocess");
    }
    Device& device = current_device(job);
    const Id id = device.use([&](Resident& resident) { return resident.create_event(flags); });
    *event = to_program<cudaEvent_t>(Sort::event, {&device, id});
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return answer([&](Job& job) {
    const Event own = event_of(job, event);
    job.backlog().submit({.event = own}, [=] {
      own.device->use([&](Resident& resident) { resident.destroy_event(own.id); });
    });
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return answer([&](Job& job) {
    require(flags <= cudaEventRecordExternal);
    const Event recorded = event_of(job, event);
    const Stream after = stream_of(job, stream);
    require(recorded.device == after.device, cudaErrorInvalidResourceHandle);
    job.backlog().submit({after, recorded}, [=] {
      after.device->use([&](Resident& resident) { resident.record(recorded.id, after.id); });
    });
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return answer([&](Job& job) {
    const Event awaited = event_of(job, event);
    job.backlog().wait_for({.event = awaited});
    awaited.wait();
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return answer([&](Job& job) {
    const Event asked = event_of(job, event);
    require_done(job, {.event = asked}, asked, Awaited::Kind::event);
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return answer([&](Job& job) {
    require(ms != nullptr);
    const Event first = event_of(job, start);
    const Event second = event_of(job, end);
    require(first.device == second.device, cudaErrorInvalidResourceHandle);
    require(!job.backlog().holds({.event = first}) && !job.backlog().holds({.event = second}),
            cudaErrorNotReady);
    *ms = first.device->use(
        [&](Resident& resident) { return resident.milliseconds_between(first.id, second.id); });
  });
}

}  // extern "C"
}  // namespace yoke::remote::detail
