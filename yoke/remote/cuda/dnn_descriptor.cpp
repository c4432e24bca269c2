#include <algorithm>
#include <cstring>

#include <yoke/remote/cuda/dnn_descriptor.hpp>

namespace yoke::remote::detail {
namespace {

/// cuDNN is loaded once in a process, so its functions are looked up once.
struct Backend {
  const Library& library;
  int (*create)(int, void**) = library.function<int, void**>("BackendCreateDescriptor");
  int (*destroy)(void*) = library.function<void*>("BackendDestroyDescriptor");
  int (*finalize)(void*) = library.function<void*>("BackendFinalize");
  int (*execute)(void*, void*, void*) = library.function<void*, void*, void*>("BackendExecute");
  int (*set)(void*, int, int, std::int64_t, const void*) =
      library.function<void*, int, int, std::int64_t, const void*>("BackendSetAttribute");
  int (*get)(void*, int, int, std::int64_t, std::int64_t*, void*) =
      library.function<void*, int, int, std::int64_t, std::int64_t*, void*>("BackendGetAttribute");
};

const Backend& backend_of(const Library& library) {
  static const Backend backend{library};
  return backend;
}

std::size_t count_of(const dnn::Attribute& attribute, std::size_t element_bytes) {
  if (element_bytes == 0 || attribute.elements.size() % element_bytes != 0) {
    throw Malformed("an attribute for cuDNN has a wrong type or length");
  }
  return attribute.elements.size() / element_bytes;
}

}  // namespace

DnnDescriptor::DnnDescriptor(LocalGpu& gpu, int kind)
    : library_(Library::of(gpu, LibraryId::cudnn)) {
  library_->require_success(backend_of(*library_).create(kind, &handle_));
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has found the same functions.
DnnDescriptor::~DnnDescriptor() {
  parts_.clear();
  backend_of(*library_).destroy(handle_);
}

void DnnDescriptor::set(int name, int type, std::size_t count, const void* elements) {
  library_->require_success(
      backend_of(*library_).set(handle_, name, type, static_cast<std::int64_t>(count), elements));
}

void DnnDescriptor::set(LocalGpu& gpu, const std::vector<dnn::Attribute>& attributes) {
  std::int64_t tensor = 0;
  bool is_by_value = false;
  for (const dnn::Attribute& attribute : attributes) {
    const auto& [name, type, elements] = attribute;
    if (type == dnn::handle_type) {
      void* const handle = library_->handle();
      set(name, type, 1, &handle);
    } else if (type == dnn::descriptor_type) {
      std::vector<void*> handles(count_of(attribute, sizeof(Id)));
      Decoder decode(elements);
      for (void*& handle : handles) {
        Id id = 0;
        decode(id);
        const Pointer& source = sources_.emplace_back(find(gpu.objects<Pointer>(), id));
        by_value_.insert(source->by_value_.begin(), source->by_value_.end());
        handle = source->handle_;
      }
      set(name, type, handles.size(), handles.data());
    } else {
      set(name, type, count_of(attribute, dnn::element_bytes(type)), elements.data());
      if (name == dnn::tensor_id) Decoder{elements}(tensor);
      if (name == dnn::tensor_is_by_value) Decoder{elements}(is_by_value);
    }
  }
  if (is_by_value) by_value_.insert(tensor);
}

void DnnDescriptor::finalize() {
  library_->require_success(backend_of(*library_).finalize(handle_));
}

void DnnDescriptor::get(const dnn::Question& question, std::int64_t& count, void* elements) {
  library_->require_success(backend_of(*library_).get(handle_, question.name, question.type,
                                                      question.capacity, &count, elements));
}

DnnDescriptor::Parts& DnnDescriptor::parts_for(LocalGpu& gpu, const dnn::Question& question) {
  if (const auto known = parts_.find(question); known != parts_.end()) return known->second;
  if (question.type != dnn::descriptor_type || question.capacity < 0 ||
      question.capacity > dnn::max_descriptors) {
    throw Malformed("cuDNN is asked for a wrong number of descriptors");
  }
  Parts parts;
  std::vector<void*> handles(question.capacity);
  for (void*& handle : handles) {
    DnnDescriptor& part = *parts.descriptors.emplace_back(
        std::make_unique<DnnDescriptor>(gpu, question.descriptor_kind));
    part.by_value_ = by_value_;
    handle = part.handle_;
  }
  get(question, parts.count, handles.data());
  return parts_[question] = std::move(parts);
}

dnn::Answer DnnDescriptor::ask(LocalGpu& gpu, const dnn::Question& question) {
  if (question.type == dnn::descriptor_type) return {parts_for(gpu, question).count};
  const std::size_t bytes = dnn::element_bytes(question.type);
  if (bytes == 0 || question.capacity < 0 || question.capacity > dnn::max_elements) {
    throw Malformed("a question for cuDNN has a wrong type or length");
  }
  dnn::Answer answer{0, Bytes(bytes * question.capacity)};
  get(question, answer.count, answer.elements.data());
  answer.elements.resize(bytes * std::clamp<std::int64_t>(answer.count, 0, question.capacity));
  return answer;
}

DnnDescriptor::Pointer DnnDescriptor::part_of(LocalGpu& gpu, const Pointer& parent,
                                              const dnn::Question& question, std::uint32_t index) {
  const Parts& parts = parent->parts_for(gpu, question);
  if (index >= parts.descriptors.size() || index >= parts.count) {
    throw CallError(errors_of(LibraryId::cudnn) + facts_about(LibraryId::cudnn).not_supported,
                    "cuDNN offers fewer engines on this GPU than the program has seen");
  }
  return {parent, parts.descriptors[index].get()};
}

void DnnDescriptor::execute(LocalGpu& gpu, CUstream stream, std::vector<dnn::Operand> operands,
                            Address workspace, const std::vector<dnn::Attribute>& others) {
  std::vector<std::int64_t> tensors;
  std::vector<Address> pointers;
  for (dnn::Operand& operand : operands) {
    const bool is_on_host = by_value_.contains(operand.tensor);
    if (!is_on_host) library_->require_on_device(operand.address);
    tensors.push_back(operand.tensor);
    pointers.push_back(is_on_host ? reinterpret_cast<Address>(&operand.value) : operand.address);
  }
  library_->require_on_device(workspace);
  DnnDescriptor pack(gpu, dnn::pack_descriptor);
  pack.set(gpu, others);
  pack.set(dnn::pack_pointers, dnn::pointer_type, pointers.size(), pointers.data());
  pack.set(dnn::pack_ids, dnn::int64_type, tensors.size(), tensors.data());
  pack.set(dnn::pack_workspace, dnn::pointer_type, 1, &workspace);
  pack.finalize();
  library_->set_stream(stream);
  library_->require_success(
      backend_of(*library_).execute(library_->handle(), handle_, pack.handle_));
}

}  // namespace yoke::remote::detail
