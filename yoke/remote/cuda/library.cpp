#include <algorithm>
#include <cstring>

#include <dlfcn.h>
#include <fmt/format.h>

#include <yoke/remote/cuda/library.hpp>
#include <yoke/remote/cuda/real_library.hpp>
#include <yoke/remote/wire/system.hpp>

namespace yoke::remote::detail {
namespace {

/// No descriptor holds one that holds another.
constexpr int deepest_recipe = 2;
constexpr std::size_t max_kept = 4096;

std::string_view key_of(ByteView recipe) {
  return {reinterpret_cast<const char*>(recipe.data()), recipe.size()};
}

void* open_installed(LibraryId id) {
  const LibraryFacts& facts = facts_about(id);
  return open_real_library(facts.soname, errors_of(id) + facts.not_supported);
}

std::uint64_t word_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

}  // namespace

/// The words of one call, and the descriptors and host memory that they point to.
class Library::Arguments {
 public:
  Arguments(Library& library, CUstream stream) : library_(library), stream_(stream) {}
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): a library that creates a descriptor can destroy it.
  ~Arguments() {
    for (auto each = descriptors_.rbegin(); each != descriptors_.rend(); ++each) {
      library_.invoke(each->destroyer, {each->word});
    }
  }

  /// Within a recipe, `own` is the descriptor that is created or set.
  LibraryWords bind(const LibraryCall& call, int depth = 0, std::uint64_t own = 0) {
    LibraryWords words = call.words;
    for (std::size_t i = 0; i < call.function->count; ++i) {
      const LibraryParameter& parameter = call.function->parameters[i];
      const ByteView bytes = call.bytes[i];
      if (parameter.is_in("NS") && own != 0) {
        words[i] = own;
      } else if (parameter.is_in("DS")) {
        words[i] = bytes.empty() ? 0 : build(parameter.type, bytes, depth + 1);
      } else if (parameter.is_in("NX")) {
        throw Malformed("a descriptor is created or destroyed outside a recipe");
      } else if (parameter.is_in("sia")) {
        if (call.function->has_any("k")) require_no_host_address(bytes);
        words[i] = bytes.empty() ? 0 : copy_of(bytes);
      } else if (parameter.is_in("or") && words[i] != 0) {
        words[i] = word_of(zeros(host_bytes(parameter, call.words)));
      } else if (parameter.role == 'O' && words[i] != 0) {
        words[i] = create(parameter.type);
      } else if (parameter.role == 'w') {
        words[i] = call.words[i + 1] == 0 ? 0 : word_of(room(call.words[i + 1]));
      } else if (parameter.role == 'd') {
        library_.require_on_device(words[i]);
      } else if (parameter.is_in("HT")) {
        words[i] = word_of(parameter.role == 'H' ? library_.handle_ : stream_);
      }
    }
    return words;
  }

 private:
  std::byte* room(std::size_t bytes) {
    return memory_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(bytes)).get();
  }

  /// With room for any scalar, whatever type the descriptors give it.
  std::byte* zeros(std::size_t bytes) {
    const std::size_t size = std::max(bytes, largest_scalar);
    return static_cast<std::byte*>(std::memset(room(size), 0, size));
  }

  std::uint64_t copy_of(ByteView bytes) {
    return word_of(std::memcpy(zeros(bytes.size()), bytes.data(), bytes.size()));
  }

  /// An attribute of eight bytes is a size, a stride or an address on the device.
  void require_no_host_address(ByteView attribute) const {
    constexpr auto largest_size = static_cast<std::int64_t>(arena_bytes);
    std::int64_t value = 0;
    if (attribute.size() != sizeof value) return;
    std::memcpy(&value, attribute.data(), sizeof value);
    if (value > largest_size) library_.require_on_device(value);
  }

  [[nodiscard]] std::uint32_t number_for(char role, const void* type) const {
    const std::span<const LibraryFunction> all = functions_of(library_.id_);
    const auto is_it = [&](const LibraryFunction& each) {
      return each.parameters[0].role == role && each.parameters[0].type == type;
    };
    return static_cast<std::uint32_t>(std::ranges::find_if(all, is_it) - all.begin());
  }

  std::uint64_t create(const LibraryCall& call, int depth) {
    Made made{0, number_for('X', call.function->parameters[0].type)};
    library_.require_success(library_.invoke(call.number, bind(call, depth, word_of(&made.word))));
    return descriptors_.emplace_back(made).word;
  }

  std::uint64_t create(const void* type) {
    const std::uint32_t number = number_for('N', type);
    return create({number, &functions_of(library_.id_)[number]}, 0);
  }

  std::uint64_t build(const void* type, ByteView recipe, int depth) {
    if (depth > deepest_recipe) throw Malformed("descriptors are nested too deeply");
    const auto known = library_.kept_.find(key_of(recipe));
    if (known != library_.kept_.end() && known->second.type == type) return known->second.made.word;
    const std::vector<LibraryCall> calls = decode_recipe(library_.id_, type, recipe);
    const std::uint64_t descriptor = create(calls.front(), depth);
    for (const LibraryCall& call : std::span(calls).subspan(1)) {
      library_.require_success(library_.invoke(call.number, bind(call, depth, descriptor)));
    }
    if (library_.id_ == LibraryId::cublas_lt) keep_last(type, recipe);
    return descriptor;
  }

  /// None of cuBLASLt's descriptors holds another, so the last one made is the recipe's own.
  void keep_last(const void* type, ByteView recipe) {
    KeptDescriptor kept{{recipe.begin(), recipe.end()}, type, descriptors_.back()};
    const std::string_view key = key_of(kept.recipe);
    library_.kept_.emplace(key, std::move(kept));
    descriptors_.pop_back();
  }

  Library& library_;
  CUstream stream_;
  std::vector<Made> descriptors_;
  std::vector<std::unique_ptr<std::byte[]>> memory_;
};

const std::shared_ptr<Library>& Library::of(LocalGpu& gpu, LibraryId id) {
  gpu.context().enter();
  std::shared_ptr<Library>& library = gpu.objects<std::shared_ptr<Library>>()[static_cast<Id>(id)];
  if (!library) library = std::make_shared<Library>(gpu, id);
  return library;
}

Library::Library(LocalGpu& gpu, LibraryId id)
    : id_(id),
      facts_(facts_about(id)),
      cuda_(gpu.context()),
      arena_(gpu.arena().range()),
      library_(open_installed(id)),
      functions_(functions_of(id).size()) {
  if (id == LibraryId::cufft) return;
  if (id != LibraryId::cublas_lt) set_stream_ = function<void*, CUstream>("SetStream");
  require_success(function<void**>("Create")(&handle_));
}

void Library::drop_kept() {
  for (const auto& [recipe, kept] : kept_) invoke(kept.made.destroyer, {kept.made.word});
  kept_.clear();
}

// NOLINTNEXTLINE(bugprone-exception-escape): a library that creates a descriptor can destroy it.
Library::~Library() {
  drop_kept();
  const std::string name = std::string(facts_.prefix) + "Destroy";
  void* const destroy = dlsym(library_, name.c_str());
  if (handle_ != nullptr && destroy != nullptr) reinterpret_cast<int (*)(void*)>(destroy)(handle_);
}

int Library::version() const { return version_of(id_, library_); }

void* Library::symbol(const std::string& name) const {
  if (void* const found = dlsym(library_, name.c_str())) return found;
  throw CallError(
      errors_of(id_) + facts_.not_supported,
      fmt::format("the {} on the GPU's machine, {}, has no {}", facts_.name, machine_name(), name));
}

int Library::invoke(std::uint32_t number, const LibraryWords& words) {
  const LibraryFunction& row = functions_of(id_)[number];
  void*& found = functions_[number];
  if (found == nullptr) found = symbol(row.name);
  return row.invoke(found, words);
}

void Library::require_success(int status) const {
  if (status == 0) return;
  std::array<char, 1024> cause{};
  if (id_ == LibraryId::cudnn) {
    using Explain = void (*)(char*, std::size_t);
    reinterpret_cast<Explain>(symbol("cudnnGetLastErrorString"))(cause.data(), cause.size() - 1);
  }
  throw CallError(errors_of(id_) + status, cause.data());
}

void Library::require_on_device(Address address) const {
  if (address == 0 || arena_.holds({address, 1})) return;
  throw CallError(errors_of(id_) + facts_.invalid, "a pointer is not to the device's own memory");
}

void Library::set_stream(CUstream stream) {
  if (set_stream_ != nullptr) require_success(set_stream_(handle_, stream));
}

Bytes Library::call(ByteView request, std::optional<CUstream> stream) {
  const LibraryCall call = decode_library_call(id_, request);
  if (call.function->is_query() == stream.has_value()) {
    throw Malformed("a library's function is called in the wrong way");
  }
  if (stream) set_stream(*stream);
  if (kept_.size() >= max_kept) drop_kept();
  Arguments arguments(*this, stream.value_or(nullptr));
  const LibraryWords words = arguments.bind(call);
  const int status = invoke(call.number, words);
  Bytes results;
  for (std::size_t i = 0; i < call.function->count; ++i) {
    const LibraryParameter& parameter = call.function->parameters[i];
    auto* const target = reinterpret_cast<std::byte*>(words[i]);
    if (target == nullptr) continue;
    // The stream's work may still use the workspace.
    if (parameter.role == 'w') check(cuda_->synchronize_stream(*stream));
    if (parameter.is_in("or")) {
      results.insert(results.end(), target, target + host_bytes(parameter, call.words));
    } else if (TensorShape shape; parameter.role == 'O') {
      // It fails for a descriptor that was left empty, which has the rank 0.
      function<void*, int, int*, int*, int*, int*>("GetTensorNdDescriptor")(
          target, TensorShape::max_rank, &shape.type, &shape.rank, shape.sizes.data(),
          shape.strides.data());
      Encoder{results}(shape);
    }
  }
  require_success(status);
  return results;
}

int version_of(LibraryId id, void* library) {
  const std::string prefix = id == LibraryId::cusolver ? "cusolver" : facts_about(id).prefix;
  void* const get = dlsym(library, (prefix + "GetProperty").c_str());
  int version = 0;
  for (int part = 0; part < 3 && get != nullptr; ++part) {
    int value = 0;
    reinterpret_cast<int (*)(int, int*)>(get)(part, &value);
    version = 100 * version + value;
  }
  return version;
}

int installed_version(LibraryId id) { return version_of(id, open_installed(id)); }

std::string version_text(int version) {
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

}  // namespace yoke::remote::detail
