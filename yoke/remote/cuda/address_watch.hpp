#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include <yoke/remote/cuda/context.hpp>
#include <yoke/remote/wire/types.hpp>

namespace yoke::remote::detail {

/// The fat binary of Yoke's own kernels, which are in digest.cu.
const void* own_image();

/// The driver places a module's variables and string literals, so their addresses change in a move.
/// This finds out whether the program has kept one, at any alignment: in device memory, or by a
/// copy to the host. It costs nothing while no module has any. Safe from any thread.
class AddressWatch {
 public:
  explicit AddressWatch(const PrimaryContext& context);
  AddressWatch(const AddressWatch&) = delete;
  AddressWatch& operator=(const AddressWatch&) = delete;
  ~AddressWatch();

  /// Watches for addresses in these ranges too.
  void add(std::vector<Range> ranges);
  /// The program copies this memory from the device, at this point of the stream.
  void note_copy(Range memory, CUstream stream);
  /// The program has been given these bytes.
  void note_copy(ByteView bytes);
  /// Searches the memory now, alongside whatever else is running.
  Escapes find(const std::vector<Range>& memory);

 private:
  void release();
  /// Searches `whole`, or if `listed` is not 0 the pieces at that address, with a block for each.
  void launch(Address listed, Range whole, std::size_t blocks, Address result, CUstream stream);

  const PrimaryContext& cuda_;
  CUmodule module_ = nullptr;
  CUfunction kernel_ = nullptr;
  CUstream stream_ = nullptr;
  CUdeviceptr scratch_ = 0;

  std::mutex mutex_;
  std::vector<Range> watched_;  ///< It only grows, so running kernels can keep reading their copy.
  Range bounds_;                ///< Of all that is watched.
  Address copied_ = 0;          ///< As found on the host.
};

}  // namespace yoke::remote::detail
