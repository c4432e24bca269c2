#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <yoke/remote/cuda/local_gpu.hpp>
#include <yoke/remote/wire/library_call.hpp>

namespace yoke::remote::detail {

/// The real cuBLASLt, cuDNN, cuSOLVER or cuFFT on one device, with one handle that serves all of
/// the program's. Calls throw CallError: with `errors_of` the library plus its status.
class Library {
 public:
  /// Loads it the first time, and makes the GPU's context current.
  static const std::shared_ptr<Library>& of(LocalGpu& gpu, LibraryId id);

  Library(LocalGpu& gpu, LibraryId id);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  /// As major * 10000 + minor * 100 + patch.
  [[nodiscard]] int version() const;
  [[nodiscard]] void* handle() const { return handle_; }
  void set_stream(CUstream stream);

  /// Runs an encoded LibraryCall, and returns the results that the program wants, back to back.
  /// Throws Malformed for bytes that are none. Only a query needs no stream.
  Bytes call(ByteView request, std::optional<CUstream> stream);

  /// Throws unless the address is null or in the device's memory, so that no number from the peer
  /// is followed as an address of the host.
  void require_on_device(Address address) const;
  void require_success(int status) const;

  /// Finds a function by the part of its name after the library's prefix.
  template <class... Parameters>
  [[nodiscard]] auto function(const char* rest) const {
    return reinterpret_cast<int (*)(Parameters...)>(symbol(std::string(facts_.prefix) + rest));
  }

 private:
  class Arguments;

  struct Made {
    std::uint64_t word;
    std::uint32_t destroyer;
  };

  struct KeptDescriptor {
    Bytes recipe;
    const void* type;
    Made made;
  };

  void drop_kept();
  [[nodiscard]] void* symbol(const std::string& name) const;
  int invoke(std::uint32_t number, const LibraryWords& words);

  LibraryId id_;
  const LibraryFacts& facts_;
  const PrimaryContext& cuda_;
  Range arena_;
  void* library_;
  std::vector<void*> functions_;
  int (*set_stream_)(void*, CUstream) = nullptr;
  void* handle_ = nullptr;
  /// cuBLASLt's descriptors, which no call changes, by their recipes. Each key views its value.
  std::unordered_map<std::string_view, KeptDescriptor> kept_;
};

/// The version of a library that dlopen has loaded, in the form of Library::version.
int version_of(LibraryId id, void* library);
/// The same for this machine's copy, which it loads. Throws CallError if there is none.
int installed_version(LibraryId id);
/// As 9.19.0.
std::string version_text(int version);

}  // namespace yoke::remote::detail
