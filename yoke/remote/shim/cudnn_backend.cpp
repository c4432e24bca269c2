// cuDNN's backend interface. A descriptor collects its attributes here, and is made on the GPU's
// machine when it is finalized. A variant pack is not: it travels with the call that executes it.

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include <cudnn.h>

#include <yoke/remote/shim/libraries.hpp>

namespace yoke::remote::detail {
namespace {

static_assert(dnn::handle_type == CUDNN_TYPE_HANDLE && dnn::boolean_type == CUDNN_TYPE_BOOLEAN &&
              dnn::int64_type == CUDNN_TYPE_INT64 && dnn::pointer_type == CUDNN_TYPE_VOID_PTR &&
              dnn::descriptor_type == CUDNN_TYPE_BACKEND_DESCRIPTOR &&
              dnn::element_bytes(CUDNN_TYPE_CHAR) == sizeof(char) &&
              dnn::element_bytes(CUDNN_TYPE_DOUBLE) == sizeof(double) &&
              dnn::element_bytes(CUDNN_TYPE_FRACTION) == sizeof(cudnnFraction_t));
static_assert(dnn::plan_workspace_size == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE &&
              dnn::tensor_id == CUDNN_ATTR_TENSOR_UNIQUE_ID &&
              dnn::tensor_is_by_value == CUDNN_ATTR_TENSOR_IS_BY_VALUE &&
              dnn::pack_ids == CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS &&
              dnn::pack_pointers == CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS &&
              dnn::pack_workspace == CUDNN_ATTR_VARIANT_PACK_WORKSPACE &&
              dnn::pack_descriptor == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);

/// A finalized descriptor on a device. It lasts while the program or another descriptor has it, so
/// that a migration can make them all again. It must not be dropped under the device's lock.
struct Finalized {
  VirtualDevice* device = nullptr;
  Id id = 0;
  std::vector<std::shared_ptr<Finalized>> sources;
  /// The sizes of the tensors below it that are passed by value, by their ids.
  std::map<std::int64_t, std::size_t> by_value;
  /// A graph may need a plan again after a move, so a plan that was captured is never dropped.
  std::atomic<bool> is_captured = false;

  Finalized() = default;
  Finalized(const Finalized&) = delete;
  Finalized& operator=(const Finalized&) = delete;
  ~Finalized() {
    if (id == 0 || ClientJob::running() == nullptr || ClientJob::is_exiting()) return;
    try {
      device->use([&](DeviceContext& context) { context.destroy_object(id); });
    } catch (const CallError& error) {
      device->pending_error().keep(error);
    }
  }
};

/// What a cudnnBackendDescriptor_t points to.
struct BackendDescriptor {
  int kind = 0;
  std::vector<dnn::Attribute> attributes;
  std::vector<std::shared_ptr<Finalized>> sources;
  VirtualDevice* device = nullptr;  ///< That of its handle or its sources, if it has any.
  std::shared_ptr<Finalized> finalized;

  /// Empty if the attribute has not been set.
  template <class T>
  [[nodiscard]] std::vector<T> elements_of(int name) const {
    const auto found = std::ranges::find(attributes, name, &dnn::Attribute::name);
    if (found == attributes.end()) return {};
    std::vector<T> elements(found->elements.size() / sizeof(T));
    std::copy_n(found->elements.begin(), elements.size() * sizeof(T),
                reinterpret_cast<std::byte*>(elements.data()));
    return elements;
  }
};

BackendDescriptor& backend_descriptor(void* handle) {
  return out(static_cast<BackendDescriptor*>(handle));
}

const std::shared_ptr<Finalized>& finalized_at(void* handle) {
  const std::shared_ptr<Finalized>& finalized = backend_descriptor(handle).finalized;
  if (finalized) return finalized;
  throw CallError(errors_of(LibraryId::cudnn) + CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED);
}

template <class Body>
cudnnStatus_t backend_call(Body body) {
  return static_cast<cudnnStatus_t>(library_call(LibraryId::cudnn, body));
}

std::size_t value_bytes(int data_type) {
  if (data_type == CUDNN_DATA_DOUBLE || data_type == CUDNN_DATA_INT64) return 8;
  if (data_type == CUDNN_DATA_FLOAT || data_type == CUDNN_DATA_INT32) return 4;
  return data_type == CUDNN_DATA_HALF || data_type == CUDNN_DATA_BFLOAT16 ? 2 : 1;
}

void note_values(const BackendDescriptor& descriptor, Finalized& made) {
  for (const auto& source : descriptor.sources) {
    made.by_value.insert(source->by_value.begin(), source->by_value.end());
  }
  const auto flag = descriptor.elements_of<char>(dnn::tensor_is_by_value);
  const auto id = descriptor.elements_of<std::int64_t>(dnn::tensor_id);
  const auto type = descriptor.elements_of<int>(CUDNN_ATTR_TENSOR_DATA_TYPE);
  if (flag.empty() || flag[0] == 0 || id.empty() || type.empty()) return;
  const auto sizes = descriptor.elements_of<std::int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS);
  if (std::ranges::any_of(sizes, [](std::int64_t size) { return size != 1; })) {
    refuse("a tensor for cuDNN that is passed by value and is no scalar");
  }
  made.by_value[id[0]] = value_bytes(type[0]);
}

/// Fills the program's descriptors with those that answer a question.
void derive(const std::shared_ptr<Finalized>& parent, const dnn::Question& question,
            std::span<void* const> targets) {
  for (std::uint32_t index = 0; index < targets.size(); ++index) {
    const auto made = std::make_shared<Finalized>();
    made->device = parent->device;
    made->sources = {parent};
    made->by_value = parent->by_value;
    made->id = parent->device->use([&](DeviceContext& context) {
      const Id id = context.new_id();
      context.run_unconfirmed(requests::DeriveDnnDescriptor{id, parent->id, question, index});
      return id;
    });
    BackendDescriptor& target = backend_descriptor(targets[index]);
    target = {.kind = target.kind, .finalized = made};
  }
}

std::vector<dnn::Operand> operands_of(const BackendDescriptor& pack, const Finalized& plan) {
  const auto ids = pack.elements_of<std::int64_t>(dnn::pack_ids);
  const auto pointers = pack.elements_of<Address>(dnn::pack_pointers);
  require(ids.size() == pointers.size());
  std::vector<dnn::Operand> operands(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    operands[i].tensor = ids[i];
    if (const auto scalar = plan.by_value.find(ids[i]); scalar != plan.by_value.end()) {
      std::memcpy(operands[i].value.data(), &out(pointer_to<char*>(pointers[i])), scalar->second);
    } else {
      operands[i].address = pointers[i];
    }
  }
  return operands;
}

}  // namespace

extern "C" {

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t descriptorType,
                                           cudnnBackendDescriptor_t* descriptor) {
  return backend_call([&](ClientJob&) {
    require(descriptor != nullptr);
    *descriptor = new BackendDescriptor{descriptorType};
  });
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  delete static_cast<BackendDescriptor*>(descriptor);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t elementCount, const void* arrayOfElements) {
  return backend_call([&](ClientJob&) {
    BackendDescriptor& own = backend_descriptor(descriptor);
    require(!own.finalized && elementCount >= 0 && elementCount <= dnn::max_elements &&
            (arrayOfElements != nullptr || elementCount == 0));
    const std::span handles(static_cast<void* const*>(arrayOfElements), elementCount);
    dnn::Attribute attribute{attributeName, attributeType};
    if (attributeType == CUDNN_TYPE_HANDLE) {
      require(elementCount == 1);
      own.device = handle_at(handles[0]).device;
    } else if (attributeType == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
      for (void* const handle : handles) {
        const Finalized& source = *own.sources.emplace_back(finalized_at(handle));
        own.device = source.device;
        Encoder{attribute.elements}(source.id);
      }
    } else {
      const bool is_operand =
          own.kind == dnn::pack_descriptor &&
          (attribute.name == dnn::pack_pointers || attribute.name == dnn::pack_workspace);
      const std::size_t bytes = is_operand ? sizeof(Address) : dnn::element_bytes(attributeType);
      if (bytes == 0) refuse("an attribute of this type in cudnnBackendSetAttribute");
      const auto* const first = static_cast<const std::byte*>(arrayOfElements);
      attribute.elements.assign(first, first + bytes * elementCount);
    }
    std::erase_if(own.attributes, [&](const auto& each) { return each.name == attribute.name; });
    own.attributes.push_back(std::move(attribute));
  });
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  return backend_call([&](ClientJob& job) {
    BackendDescriptor& own = backend_descriptor(descriptor);
    if (own.finalized || own.kind == dnn::pack_descriptor) return;
    const auto made = std::make_shared<Finalized>();
    made->device = own.device != nullptr ? own.device : &current_device(job);
    made->sources = own.sources;
    for (const auto& source : own.sources) require(source->device == made->device);
    note_values(own, *made);
    made->device->use([&](DeviceContext& context) {
      open_library(context, LibraryId::cudnn);
      const Id id = context.new_id();
      context.run(requests::DefineDnnDescriptor{id, own.kind, own.attributes});
      made->id = id;
      if (own.kind != CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) return;
      context.run_unconfirmed(
          requests::RequirePlanWorkspace{id, context.run(requests::GetPlanWorkspace{id})});
    });
    own.finalized = made;
  });
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t requestedElementCount, int64_t* elementCount,
                                       void* arrayOfElements) {
  return backend_call([&](ClientJob&) {
    const std::shared_ptr<Finalized> own = finalized_at(descriptor);
    const bool wants_descriptors = attributeType == CUDNN_TYPE_BACKEND_DESCRIPTOR;
    if (!wants_descriptors && dnn::element_bytes(attributeType) == 0) {
      refuse("an attribute of this type in cudnnBackendGetAttribute");
    }
    const std::int64_t capacity = arrayOfElements != nullptr ? requestedElementCount : 0;
    require(capacity >= 0 &&
            capacity <= (wants_descriptors ? dnn::max_descriptors : dnn::max_elements));
    const auto* const targets = static_cast<void* const*>(arrayOfElements);
    const dnn::Question question{
        attributeName, attributeType, static_cast<int>(capacity),
        wants_descriptors && capacity > 0 ? backend_descriptor(targets[0]).kind : 0};
    const dnn::Answer answer = own->device->use([&](DeviceContext& context) {
      context.set_aside_error();
      return context.run(requests::AskDnnDescriptor{own->id, question});
    });
    if (elementCount != nullptr) *elementCount = answer.count;
    if (wants_descriptors) {
      return derive(own, question,
                    std::span(targets, std::clamp<std::int64_t>(answer.count, 0, capacity)));
    }
    require(answer.elements.size() <= capacity * dnn::element_bytes(attributeType),
            cudaErrorUnknown);
    std::ranges::copy(answer.elements, static_cast<std::byte*>(arrayOfElements));
  });
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t executionPlan,
                                  cudnnBackendDescriptor_t variantPack) {
  return backend_call([&](ClientJob& job) {
    const std::shared_ptr<Finalized>& plan = finalized_at(executionPlan);
    const BackendDescriptor& pack = backend_descriptor(variantPack);
    const StreamHandle stream = stream_of(job, handle_at(handle));
    require(stream.device == plan->device && pack.kind == dnn::pack_descriptor);
    const auto workspace = pack.elements_of<Address>(dnn::pack_workspace);
    requests::ExecuteDnnPlan request{stream.id, plan->id, workspace.empty() ? 0 : workspace[0],
                                     operands_of(pack, *plan)};
    for (const dnn::Attribute& each : pack.attributes) {
      const bool is_sent = each.name == dnn::pack_ids || each.name == dnn::pack_pointers ||
                           each.name == dnn::pack_workspace;
      if (!is_sent) request.others.push_back(each);
    }
    if (stream.device->is_capturing(stream.id) && !plan->is_captured.exchange(true)) {
      plan->sources.push_back(plan);
    }
    submit_work(job, stream, std::move(request),
                yoke::detail::serialize(requests::ExecuteDnnPlan::number, plan->id), plan);
  });
}

}  // extern "C"
}  // namespace yoke::remote::detail
