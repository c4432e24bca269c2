#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include <fmt/format.h>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/io/arrays/number_view.hpp>

namespace yoke::io::detail {
namespace {

template <class Item>
void pack_items(const NumberView& numbers, Offset first, std::span<std::byte> packed,
                const Device& host) {
  yoke::detail::for_each_index(host, packed.size() / sizeof(Item), [=](std::size_t i) {
    const auto place = static_cast<std::ptrdiff_t>(first + i) * numbers.stride;
    std::memcpy(packed.data() + i * sizeof(Item),
                static_cast<const std::byte*>(numbers.data) + place * std::ptrdiff_t{sizeof(Item)},
                sizeof(Item));
  });
}

/// A column of a wider array crosses without its neighbours, a piece at a time.
void upload_strided(const NumberView& numbers, Buffer<std::byte>& copy) {
  const Device host = copy.device().host();
  const std::array packers{pack_items<std::uint8_t>, pack_items<std::uint16_t>,
                           pack_items<std::uint32_t>, pack_items<std::uint64_t>};
  const yoke::detail::Blocks pieces{copy.size(), std::size_t{64} << 20};
  auto packed = yoke::detail::touched_buffer<std::byte>(host, pieces.end(0));
  for (std::size_t piece = 0; piece < pieces.count(); ++piece) {
    const std::size_t begin = pieces.begin(piece);
    const std::span<std::byte> part = packed.span().first(pieces.end(piece) - begin);
    packers.at(std::countr_zero(numbers.item_size))(numbers, begin / numbers.item_size, part, host);
    copy.device().backend().copy(copy.data() + begin, part.data(), part.size());
  }
}

}  // namespace

ReadableNumbers::ReadableNumbers(const Numbers& numbers, const Device& device)
    : device_(device), view_{numbers} {
  const std::size_t least_size = numbers.kind == Numbers::Kind::real ? 4 : 1;
  if (!std::has_single_bit(numbers.item_size) || numbers.item_size > 8 ||
      numbers.item_size < least_size) {
    throw InputError(fmt::format("numbers of {} bytes cannot be read", numbers.item_size));
  }
  if (numbers.size == 0 || numbers.on_gpu == device.is_cuda()) return;
  if (numbers.on_gpu) throw InputError("an array is on a GPU, but the device is the CPU");
  copy_ = Buffer<std::byte>(device, numbers.size * numbers.item_size);
  if (numbers.stride == 1) {
    device.backend().copy(copy_.data(), numbers.data, copy_.size());
  } else {
    upload_strided(view_, copy_);
  }
  view_.data = copy_.data();
  view_.stride = 1;
  view_.on_gpu = true;
}

std::string ReadableNumbers::shown(Offset i) const {
  alignas(8) std::array<std::byte, 8> bytes{};
  const auto step = view_.stride * static_cast<std::ptrdiff_t>(view_.item_size);
  device_.backend().copy(
      bytes.data(),
      static_cast<const std::byte*>(view_.data) + static_cast<std::ptrdiff_t>(i) * step,
      view_.item_size);
  NumberView one = view_;
  one.data = bytes.data();
  return std::isnan(one.real(0)) ? "nan" : fmt::format("{}", one.real(0));
}

}  // namespace yoke::io::detail
