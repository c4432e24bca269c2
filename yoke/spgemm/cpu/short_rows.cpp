#include <algorithm>
#include <cstring>

#include <yoke/spgemm/cpu/short_rows.hpp>

namespace yoke::spgemm::detail::cpu {

namespace {

/// A column's place is the number of smaller ones. Counting them has no branch to mispredict, and
/// is done for whole vectors of columns. Each must exceed `least` by no more than a Key's span.
template <class Key>
[[gnu::always_inline]] inline bool sort_as(const Index* columns, Index size, Index least,
                                           std::uint8_t* order) {
  constexpr Index at_once = 64 / sizeof(Key);
  // x86-64 compares only signed vectors.
  const Index middle = least + (Index{1} << (8 * sizeof(Key) - 1));
  Key keys[ShortSorter::most + at_once];
  for (Index i = 0; i < size; ++i) keys[i] = static_cast<Key>(columns[i] - middle);
  std::memset(keys + size, 0, at_once * sizeof(Key));
  Key places[ShortSorter::most];
  for (std::size_t first = 0; first < size; first += at_once) {
    Key smaller[at_once]{};
    for (Index i = 0; i < size; ++i) {
#pragma omp simd
      for (std::size_t k = 0; k < at_once; ++k) {
        smaller[k] = static_cast<Key>(smaller[k] + (keys[i] < keys[first + k] ? 1 : 0));
      }
    }
    std::memcpy(places + first, smaller, sizeof smaller);
  }
  Index sum = 0;
  for (Index i = 0; i < size; ++i) {
    order[places[i]] = static_cast<std::uint8_t>(i);
    sum += places[i];
  }
  return sum == size * (size - 1) / 2;
}

/// Keys of 16 bits fit twice as many in a vector. They serve if all columns lie near the first.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
bool sort_by_counting(const Index* columns, Index size, std::uint8_t* order) {
  constexpr Index reach = 1 << 15;
  const Index least = columns[0] - std::min(columns[0], reach);
  Index bits = 0;
  for (Index i = 0; i < size; ++i) bits |= columns[i] < least ? ~Index{0} : columns[i] - least;
  return bits < 2 * reach ? sort_as<std::int16_t>(columns, size, least, order)
                          : sort_as<std::int32_t>(columns, size, 0, order);
}

}  // namespace

bool ShortSorter::sort(const Index* columns, Index size, std::uint8_t* order) {
  return sort_by_counting(columns, size, order);
}

}  // namespace yoke::spgemm::detail::cpu
