#include <algorithm>
#include <array>
#include <charconv>

#include <yoke/remote/image/parts.hpp>

namespace yoke::remote::detail {
namespace {

/// String literals, the initialisers of local arrays, and the tables of the math functions.
bool is_compilers_constant(std::string_view name) {
  constexpr std::array prefixes{"$str",      "__unnamed_", "__const_$",    "__constant_",
                                "__cudart_", "__func__",   "__FUNCTION__", "__PRETTY_FUNCTION__"};
  return std::ranges::any_of(prefixes, [&](const char* start) { return name.starts_with(start); });
}

/// Of a mangled name, past the namespace that nvcc puts around what is private to a file.
std::string_view outermost_namespace(std::string_view name) {
  const std::size_t start = name.starts_with("__nv_static_") ? name.find("__ZN") + 1 : 0;
  name.remove_prefix(start);
  if (!name.starts_with("_ZN")) return {};
  name.remove_prefix(3);
  for (;;) {
    std::size_t length = 0;
    name.remove_prefix(std::from_chars(name.data(), name.data() + name.size(), length).ptr -
                       name.data());
    const std::string_view part = name.substr(0, length);
    if (!part.starts_with("_INTERNAL_")) return part;
    name.remove_prefix(part.size());
  }
}

/// The toolkit's headers define dozens of objects with no members, such as `thrust::seq`, and each
/// takes a byte.
bool is_toolkits(std::string_view name) {
  const std::string_view space = outermost_namespace(name);
  // Programs have namespaces called `cuda` too, but not with libcu++'s versioned one inside.
  if (space == "cuda") return name.find("3__4") != std::string_view::npos;
  return space == "thrust" || space == "cub" || space == "cooperative_groups";
}

}  // namespace

bool ImageFindings::add_variable(std::string_view name, bool is_one_byte) {
  if (name.starts_with("_ZTV")) {
    add(Obstacle::virtual_table,
        "uses virtual functions on the GPU, whose tables would be at other addresses");
    return false;
  }
  if (is_compilers_constant(name)) {
    constants_.emplace(name);
    return false;
  }
  if (is_one_byte && is_toolkits(name)) return false;
  variables_.emplace(name);
  return true;
}

void ImageFindings::add_function(std::string_view name) {
  if (name == "malloc" || name.starts_with("__nv_aligned_device_malloc") ||
      name == "__cuda_syscall_aligned_malloc") {
    add(Obstacle::heap, "calls malloc or new on the GPU, whose heap cannot be copied");
  } else if (name.starts_with("__cudaCDP") || name.starts_with("cudaLaunchDevice") ||
             name == "cudaGraphLaunch") {
    add(Obstacle::device_runtime,
        "launches kernels or calls CUDA's runtime from the GPU, whose state cannot be copied");
  }
}

void ImageFindings::add_function_pointer() {
  add(Obstacle::function_pointer,
      "takes pointers to functions on the GPU, which would be at other addresses");
}

void ImageFindings::add_initial_address(std::string_view variable) {
  add(Obstacle::initial_address, "initialises the GPU's variable " + std::string(variable) +
                                     " with an address, which would be another");
}

void ImageFindings::add_namesakes(std::string_view variable) {
  add(Obstacle::namesakes, "has several variables on the GPU that are named " +
                               std::string(variable) + ", of which only one can be found");
}

void ImageFindings::add(Obstacle obstacle, std::string_view reason) {
  if (obstacle <= obstacle_) return;
  obstacle_ = obstacle;
  reason_ = reason;
}

ImageFacts ImageFindings::facts() const {
  return {{variables_.begin(), variables_.end()}, {constants_.begin(), constants_.end()}, reason_};
}

}  // namespace yoke::remote::detail
