#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "../job/kernels.hpp"
#include "memory.hpp"

/// The fake driver cannot run device code. Every module has the kernels and the variables of
/// fake_job, and the kernel of the digest, which are host functions here.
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

inline void digest(Running launch, const Span* pages, const Span* watched, unsigned count, Word key,
                   Word* digests, Word* found) {
  reach(watched, count);
  const Word first = count > 0 ? watched[0].address : 0;
  const Word end = count > 0 ? watched[count - 1].address + watched[count - 1].bytes : 0;
  for (unsigned block = 0; block < launch.shape.grid[0]; ++block) {
    const Span page = *reach(pages + block);
    const std::size_t size = page.bytes / sizeof(Word);
    const Word* words = reach(reinterpret_cast<const Word*>(page.address), size);
    Word hash = key;
    for (std::size_t i = 0; i < size; ++i) {
      const Word word = words[i];
      hash = mix(hash + word);
      const auto holds_word = [&](Span span) { return word - span.address < span.bytes; };
      if (word - first < end - first && std::any_of(watched, watched + count, holds_word)) {
        *reach(found) = word;
      }
    }
    *reach(digests + 2 * block) += hash;
    *reach(digests + 2 * block + 1) += mix(hash);
  }
}

// The grid's threads run as one, so the kernels here are those for which that makes no difference.
inline std::map<std::string_view, Kernel> all() {
  std::map<std::string_view, Kernel> named;
  const auto define = [&](std::string_view name, auto body) { named.try_emplace(name, +body); };
  define("yoke_digest", digest);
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
    require(std::memcmp(image, &fat_binary_magic, sizeof fat_binary_magic) == 0,
            CUDA_ERROR_INVALID_IMAGE);
    variables_ = {{"the_list", place(List{})}, {"the_salt", place(Salt{first_salt})}};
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
