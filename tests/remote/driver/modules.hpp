#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include <sys/stat.h>

#include "../job/kernels.hpp"
#include "memory.hpp"

/// The fake driver cannot run device code. Every module has the kernels and the variables of
/// fake_job, and Yoke's own kernels, which are host functions here.
namespace fake {

struct Variable {
  CUdeviceptr address;
  std::size_t bytes;
};

/// What a running kernel sees.
struct Launch {
  Echo shape;
  Variable list;
  Variable salt;
  Variable literal;
  std::function<void(const std::string&)> print;

  [[nodiscard]] List& the_list() const { return *reach(reinterpret_cast<List*>(list.address)); }
  [[nodiscard]] Salt& the_salt() const { return *reach(reinterpret_cast<Salt*>(salt.address)); }
};

struct Kernel {
  struct Parameter {
    std::size_t offset;
    std::size_t bytes;
  };

  template <class... P>
  explicit Kernel(void (*body)(const Launch&, P...))
      : bind([body](const Launch& launch, void** arguments) -> std::function<void()> {
          std::tuple<P...> values;
          std::apply([&](P&... each) { (std::memcpy(&each, *arguments++, sizeof(P)), ...); },
                     values);
          return [=] { std::apply([&](P... each) { body(launch, each...); }, values); };
        }) {
    std::size_t end = 0;
    for (const auto& [alignment, bytes] : {std::pair(alignof(P), sizeof(P))...}) {
      parameters.push_back({(end + alignment - 1) / alignment * alignment, bytes});
      end = parameters.back().offset + bytes;
    }
  }

  /// Takes a copy of the arguments.
  std::function<std::function<void()>(const Launch&, void**)> bind;
  std::vector<Parameter> parameters;
};

namespace kernels {

using Word = std::uint64_t;
using Running = const Launch&;

struct Span {
  Word address;
  Word bytes;
};

inline void digest(Running launch, const Span* pages, Word key, Word* digests) {
  for (unsigned block = 0; block < launch.shape.grid[0]; ++block) {
    const Span page = *reach(pages + block);
    const std::size_t size = page.bytes / sizeof(Word);
    const Word* words = reach(reinterpret_cast<const Word*>(page.address), size);
    Word hash = key;
    for (std::size_t i = 0; i < size; ++i) hash = mix(hash + words[i]);
    *reach(digests + 2 * block) += hash;
    *reach(digests + 2 * block + 1) += mix(hash);
  }
}

inline void find_address(Running launch, const Span* pieces, Span whole, Word /*piece_bytes*/,
                         const Span* watched, unsigned count, Span bounds, Word* found) {
  const unsigned blocks = pieces != nullptr ? launch.shape.grid[0] : 1;
  for (const Span piece : std::span(pieces != nullptr ? reach(pieces, blocks) : &whole, blocks)) {
    const std::byte* const bytes = reach(pointer(piece.address), piece.bytes);
    for (std::size_t at = 0; at + sizeof(Word) <= piece.bytes; ++at) {
      Word word = 0;
      std::memcpy(&word, bytes + at, sizeof word);
      if (word - bounds.address >= bounds.bytes) continue;
      for (const Span span : std::span(reach(watched, count), count)) {
        if (word - span.address < span.bytes) *reach(found) = word;
      }
    }
  }
}

/// Ends once so many of these kernels have begun, in any processes. If they do not, it faults.
inline void meet(Running /*launch*/, int own, int count) {
  const char* const folder = std::getenv("FAKE_MEETING");
  require(folder != nullptr, CUDA_ERROR_LAUNCH_FAILED);
  const auto file = [&](int number) { return std::string(folder) + "/" + std::to_string(number); };
  require(mkdir(file(own).c_str(), S_IRWXU) == 0, CUDA_ERROR_LAUNCH_FAILED);
  for (int other = 0, naps = 0; other < count;) {
    if (access(file(other).c_str(), F_OK) == 0) {
      ++other;
    } else {
      require(++naps < 30'000, CUDA_ERROR_LAUNCH_TIMEOUT);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
}

// The grid's threads run as one, so the kernels here are those for which that makes no difference.
inline std::map<std::string_view, Kernel> all() {
  std::map<std::string_view, Kernel> named;
  const auto define = [&](std::string_view name, auto body) { named.try_emplace(name, +body); };
  define("yoke_digest", digest);
  define("yoke_find_address", find_address);
  define("meet", meet);
  define("leak_unaligned", [](Running c, char* to) { store_unaligned(to, c.list.address); });
  define("leak_literal", [](Running c, Word* to) { store(to, c.literal.address); });
  define("store_through", [](Running, Holder<1> holder) { store(holder.to, holder.values[0]); });
  define("store_through_large",
         [](Running, Holder<40> holder) { store(holder.to, holder.values[0]); });
  define("scramble", [](Running, Word* words, std::size_t count, Word key) {
    scramble({0, 1}, words, count, key);
  });
  define("store", [](Running, Word* to, Word value) { store(to, value); });
  define("add", [](Running, Word* to, const Word* from) { add(to, from); });
  define("push", [](Running c, Node* node, Word value) { push(c.the_list(), node, value); });
  define("drop", [](Running c, unsigned position) { drop(c.the_list(), position); });
  define("fold", [](Running c, Word* result) { fold(c.the_list(), c.the_salt(), result); });
  define("leak_list", [](Running c, Word* to) { store(to, c.list.address); });
  define("greet", [](Running c, int number) {
    c.print("greeting " + std::to_string(number) + " from the GPU\n");
  });
  define("echo", [](Running c, char small, Wide wide, short medium, Echo* result) {
    echo(c.shape, small, wide, medium, result);
  });
  define("stall", [](Running, unsigned milliseconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  });
  return named;
}

}  // namespace kernels

class Module;

struct Function {
  const Module* module;
  Kernel kernel;
  std::array<int, CU_FUNC_ATTRIBUTE_MAX> attributes{};
};

class Module {
 public:
  static constexpr int max_threads = 1024;
  static constexpr int default_shared_bytes = 48 << 10;

  explicit Module(const void* image) {
    constexpr std::uint32_t fat_binary_magic = 0xBA55ED50;
    const auto starts_with = [&](const void* magic) { return std::memcmp(image, magic, 4) == 0; };
    require(starts_with(&fat_binary_magic) || starts_with("\177ELF") || starts_with(".version"),
            CUDA_ERROR_INVALID_IMAGE);
    variables_ = {{"the_list", place(List{})},
                  {"the_salt", place(Salt{first_salt})},
                  {"$str", place("text")}};
    for (const auto& [name, kernel] : kernels::all()) {
      Function& function = *(functions_[name] = std::make_shared<Function>(this, kernel));
      function.attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = max_threads;
      function.attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = default_shared_bytes;
      function.attributes[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = -1;
      function.attributes[CU_FUNC_ATTRIBUTE_NUM_REGS] = 16;
      function.attributes[CU_FUNC_ATTRIBUTE_PTX_VERSION] = 80;
      function.attributes[CU_FUNC_ATTRIBUTE_BINARY_VERSION] = 80;
    }
  }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  void free_variables() const {
    for (const auto& [name, each] : variables_) memory().free(Memory::Kind::variable, each.address);
  }

  [[nodiscard]] Variable variable(std::string_view name) const {
    require(variables_.contains(name), CUDA_ERROR_NOT_FOUND);
    return variables_.at(name);
  }

  [[nodiscard]] std::shared_ptr<Function> function(std::string_view name) const {
    require(functions_.contains(name), CUDA_ERROR_NOT_FOUND);
    return functions_.at(name);
  }

 private:
  template <class T>
  static Variable place(const T& value) {
    const CUdeviceptr address = memory().allocate(Memory::Kind::variable, 0, sizeof value);
    std::memcpy(pointer(address), &value, sizeof value);
    return {address, sizeof value};
  }

  std::map<std::string_view, Variable> variables_;
  std::map<std::string_view, std::shared_ptr<Function>> functions_;
};

}  // namespace fake
