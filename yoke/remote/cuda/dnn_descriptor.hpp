#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include <yoke/remote/cuda/library.hpp>
#include <yoke/remote/wire/dnn_types.hpp>

namespace yoke::remote::detail {

/// A descriptor of cuDNN's backend interface. It keeps alive those that it was made from, so they
/// may be dropped in any order. Calls throw CallError, or Malformed for a wrong length.
class DnnDescriptor {
 public:
  using Pointer = std::shared_ptr<DnnDescriptor>;

  DnnDescriptor(LocalGpu& gpu, int kind);
  DnnDescriptor(const DnnDescriptor&) = delete;
  DnnDescriptor& operator=(const DnnDescriptor&) = delete;
  ~DnnDescriptor();

  void set(LocalGpu& gpu, const std::vector<dnn::Attribute>& attributes);
  void finalize();
  /// For a question about descriptors, the answer has only their count.
  dnn::Answer ask(LocalGpu& gpu, const dnn::Question& question);
  /// One of the descriptors that answer a question. It keeps `parent` alive.
  static Pointer part_of(LocalGpu& gpu, const Pointer& parent, const dnn::Question& question,
                         std::uint32_t index);
  /// Runs this plan.
  void execute(LocalGpu& gpu, CUstream stream, std::vector<dnn::Operand> operands,
               Address workspace, const std::vector<dnn::Attribute>& others);

 private:
  struct Parts {
    std::int64_t count = 0;
    std::vector<std::unique_ptr<DnnDescriptor>> descriptors;
  };

  void set(int name, int type, std::size_t count, const void* elements);
  void get(const dnn::Question& question, std::int64_t& count, void* elements);
  Parts& parts_for(LocalGpu& gpu, const dnn::Question& question);

  std::shared_ptr<Library> library_;
  std::vector<Pointer> sources_;
  void* handle_ = nullptr;
  std::map<dnn::Question, Parts> parts_;
  /// The tensors below it for which cuDNN takes a pointer to the host.
  std::set<std::int64_t> by_value_;
};

}  // namespace yoke::remote::detail
