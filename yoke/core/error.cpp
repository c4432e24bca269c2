#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/core/memory.hpp>

namespace yoke {

InputError::InputError(const std::string& file, const std::string& cause)
    : Error(fmt::format("{}: {}", file, cause)) {}

InputError::InputError(const std::string& file, std::uint64_t line, const std::string& cause)
    : Error(fmt::format("{}:{}: {}", file, line, cause)) {}

OutOfMemory::OutOfMemory(const std::string& device, std::size_t needed, std::size_t available)
    : Error(fmt::format("out of memory on {}: at least {} is needed, and {} is available", device,
                        format_bytes(needed), format_bytes(available))),
      needed_(needed) {}

}  // namespace yoke
