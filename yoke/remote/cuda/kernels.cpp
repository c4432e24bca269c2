#include <algorithm>
#include <cstring>
#include <utility>

#include <yoke/remote/cuda/kernels.hpp>
#include <yoke/remote/image/extent.hpp>

namespace yoke::remote::detail {
namespace {

/// A launch as the driver takes it.
class Configuration {
 public:
  Configuration(const KernelLaunch& launch, CUstream stream)
      : config_{launch.grid[0],     launch.grid[1],        launch.grid[2],      launch.block[0],
                launch.block[1],    launch.block[2],       launch.shared_bytes, stream,
                attributes_.data(), launch.attribute_count} {
    if (launch.attribute_count > attributes_.size())
      throw Malformed("a launch has too many attributes");
    for (std::size_t i = 0; i < launch.attribute_count; ++i) {
      const LaunchAttribute& given = launch.attributes[i];
      if (!given.is_supported()) throw Malformed("a launch has an attribute that cannot be sent");
      attributes_[i] = {.id = static_cast<CUlaunchAttributeID>(given.id)};
      std::memcpy(&attributes_[i].value, given.value.data(), sizeof given.value);
    }
  }
  Configuration(const Configuration&) = delete;
  Configuration& operator=(const Configuration&) = delete;

  [[nodiscard]] const CUlaunchConfig* get() const { return &config_; }

 private:
  std::array<CUlaunchAttribute, KernelLaunch::max_attributes> attributes_;
  CUlaunchConfig config_;
};

}  // namespace

bool LaunchAttribute::is_supported() const {
  constexpr std::array of_plain_numbers{CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                        CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                        CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
                                        CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                        CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                        CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
                                        CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION,
                                        CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT};
  return std::ranges::any_of(of_plain_numbers, [&](std::uint32_t each) { return each == id; });
}

Kernels::~Kernels() {
  for (const auto& [id, module] : modules_) cuda_->unload_module(module.handle);
}

void Kernels::load(Id module, ByteView image) {
  require_new(modules_, module);
  if (image.empty() || size_of_image(image.data(), image.size()) != image.size()) {
    throw Malformed("a module is not a whole fat binary, cubin or PTX text");
  }
  LoadedImage loaded{nullptr, {image.begin(), image.end()}};
  check(cuda_->load_module(&loaded.handle, loaded.image.data()));
  modules_[module] = std::move(loaded);
}

void Kernels::unload(Id module) {
  check(cuda_->unload_module(find(modules_, module).handle));
  modules_.erase(module);
  std::erase_if(kernels_, [&](const auto& entry) { return entry.second.module == module; });
}

Range Kernels::find_variable(Id module, const std::string& name) {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  const CUresult result =
      cuda_->find_variable(&address, &bytes, find(modules_, module).handle, name.c_str());
  if (result == CUDA_ERROR_NOT_FOUND) return {};
  check(result);
  return {address, bytes};
}

std::vector<Parameter> Kernels::find_kernel(Id kernel, Id module, const std::string& name) {
  LoadedFunction found{.module = module};
  check(cuda_->find_function(&found.handle, find(modules_, module).handle, name.c_str()));
  for (std::size_t offset = 0, bytes = 0;;) {
    const CUresult result =
        cuda_->parameter(found.handle, found.parameters.size(), &offset, &bytes);
    if (result == CUDA_ERROR_INVALID_VALUE) break;  // There are no more.
    check(result);
    found.parameters.push_back(
        {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(bytes)});
  }
  return (kernels_[kernel] = std::move(found)).parameters;
}

KernelAttributes Kernels::attributes_of(Id kernel) {
  KernelAttributes attributes{};
  for (int i = 0; i < std::ssize(attributes); ++i) {
    check(cuda_->function_attribute(&attributes[i], static_cast<CUfunction_attribute>(i),
                                    find(kernels_, kernel).handle));
  }
  return attributes;
}

void Kernels::set_attribute(Id kernel, int which, int value) {
  if (which < 0 || which >= CU_FUNC_ATTRIBUTE_MAX) throw_call_error(CUDA_ERROR_INVALID_VALUE);
  check(cuda_->set_function_attribute(find(kernels_, kernel).handle,
                                      static_cast<CUfunction_attribute>(which), value));
}

std::uint64_t Kernels::occupancy(Occupancy question, const KernelLaunch& launch,
                                 std::uint32_t number) {
  CUfunction kernel = find(kernels_, launch.kernel).handle;
  const Configuration configuration(launch, nullptr);
  const auto threads = static_cast<int>(launch.block[0]);
  int count = 0;
  switch (question) {
    case Occupancy::active_blocks:
      check(cuda_->active_blocks(&count, kernel, threads, launch.shared_bytes, number));
      return count;
    case Occupancy::free_shared_bytes: {
      std::size_t bytes = 0;
      check(cuda_->free_shared_bytes(&bytes, kernel, static_cast<int>(number), threads));
      return bytes;
    }
    case Occupancy::active_clusters:
      check(cuda_->active_clusters(&count, kernel, configuration.get()));
      return count;
    case Occupancy::cluster_size:
      check(cuda_->cluster_size(&count, kernel, configuration.get()));
      return count;
  }
  throw Malformed("there is no such question about occupancy");
}

void Kernels::launch(const KernelLaunch& launch, CUstream stream, ByteView parameters) {
  const LoadedFunction& kernel = find(kernels_, launch.kernel);
  if (parameters.size() != bytes_of(kernel.parameters)) {
    throw Malformed("a launch does not have its kernel's parameters");
  }
  arguments_.clear();
  for (const Parameter& parameter : kernel.parameters) {
    arguments_.push_back(const_cast<std::byte*>(parameters.data()) + parameter.offset);
  }
  check(cuda_->launch(Configuration(launch, stream).get(), kernel.handle, arguments_.data(),
                      nullptr));
}

}  // namespace yoke::remote::detail
