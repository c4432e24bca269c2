#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <yoke/remote/wire/bytes.hpp>

namespace yoke::remote::detail {

/// What a migration must know of the device code in a fat binary, a cubin or PTX.
struct ImageFacts {
  /// The `__device__` and `__constant__` variables that can change, by the names that the driver
  /// knows them by. Among them are those that nvcc does not register, such as a function's statics.
  std::vector<std::string> variables;
  /// The compiler's constants, such as string literals. They need no copying, but have addresses.
  std::vector<std::string> constants;
  /// Why its state cannot be moved, as the end of a sentence: "uses virtual functions on the GPU,
  /// whose tables would be at other addresses". Empty if it can.
  std::string obstacle;
};

/// Never throws for a strange image; what it cannot read is an obstacle. If the image has machine
/// code for the compute capability `capability`, such as 90, only that code is read.
ImageFacts inspect_image(ByteView image, std::uint32_t capability = 0);

}  // namespace yoke::remote::detail
