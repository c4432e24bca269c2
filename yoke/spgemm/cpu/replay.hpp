#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include <yoke/spgemm/cpu/rows.hpp>

namespace yoke::spgemm::detail::cpu {

/// For each product, its slot: the place in its row of C where it lands.
///
/// Neighbouring rows of B often have the same columns, as a node's unknowns do in a finite-element
/// matrix. A row of A that uses several of these twins takes them as one bundle, with one list of
/// slots and one visit to each.
struct HostReplay final : Replay {
  static constexpr unsigned largest_bundle = 3;
  /// The slot of a product that the mask leaves out.
  template <class Slot>
  static constexpr Slot masked = static_cast<Slot>(~Slot{0});

  explicit HostReplay(const Device& device) : host(device) {}

  /// How many entries of A, from `entry` and before `last`, make a bundle.
  [[nodiscard]] unsigned bundle(const Pattern& a, Offset entry, Offset last) const {
    unsigned size = 1;
    if (twins.empty()) return size;
    const Index inner = a.columns[entry];
    while (size < largest_bundle && entry + size < last &&
           a.columns[entry + size] == inner + size && twins.data()[inner + size] != 0) {
      ++size;
    }
    return size;
  }

  Device host;
  bool has_mask = false;
  Buffer<std::uint8_t> twins;  ///< Whether a row of B is like the one before. Empty if none is.
  Buffer<Offset> starts;       ///< Of each row's slots.
  Buffer<std::uint16_t> short_slots;
  Buffer<std::uint32_t> long_slots;  ///< Used in their place if some row of C needs them.
};

/// As record_on_cuda.
std::unique_ptr<Replay> record(const Device& host, const Operands& operands, Pattern c);

/// Adds a bundle's products to a row. Its rows of B lie one after another.
template <class Semiring, unsigned Size, bool HasMask, class Slot, class Value>
[[gnu::always_inline]] inline void add_bundle(const Value* __restrict a, const Value* __restrict b,
                                              Offset length, const Slot* slots,
                                              Value* __restrict row) {
  Value scales[Size];
  std::copy_n(a, Size, scales);
  for (Offset i = 0; i < length; ++i) {
    if (HasMask && slots[i] == HostReplay::masked<Slot>) continue;
    Value sum = row[slots[i]];
    for (unsigned twin = 0; twin < Size; ++twin) {
      sum = Semiring::add(sum, Semiring::multiply(scales[twin], b[twin * length + i]));
    }
    row[slots[i]] = sum;
  }
}

template <class Semiring, bool HasMask, class Slot, class Value>
void replay_rows(const HostReplay& replay, const Slot* slots, RowRange rows, Pattern a, Pattern b,
                 Factors<Value> factors, Pattern c, Value* values) {
  slots += replay.starts.data()[rows.begin];
  for (Index row = rows.begin; row < rows.end; ++row) {
    if (c.length(row) == 0) continue;
    Value* const sums = values + c.offsets[row];
    std::fill_n(sums, c.length(row), Semiring::zero());
    for (Offset entry = a.offsets[row], last = a.offsets[row + 1]; entry < last;) {
      look_ahead(a, entry, b.offsets, factors.b);
      const Value* const from = factors.b + b.offsets[a.columns[entry]];
      const Offset length = b.length(a.columns[entry]);
      const unsigned size = replay.bundle(a, entry, last);
      if (size == 1) add_bundle<Semiring, 1, HasMask>(factors.a + entry, from, length, slots, sums);
      if (size == 2) add_bundle<Semiring, 2, HasMask>(factors.a + entry, from, length, slots, sums);
      if (size == 3) add_bundle<Semiring, 3, HasMask>(factors.a + entry, from, length, slots, sums);
      entry += size;
      slots += length;
    }
  }
}

}  // namespace yoke::spgemm::detail::cpu
