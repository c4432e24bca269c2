#include <cstring>

#include <yoke/spgemm/cpu/short_rows.hpp>

namespace yoke::spgemm::detail::cpu {

// A column's place is the number of smaller ones. Counting them has no branch to mispredict, and is
// done for eight columns at a time.
bool ShortSorter::sort(const Index* columns, Index size, std::uint8_t* order) {
  using Four [[gnu::vector_size(16)]] = std::int32_t;
  constexpr Index sign = Index{1} << 31;  // Baseline x86-64 compares only signed vectors.
  std::int32_t keys[most + 8];
  Four spread[most];
  for (Index i = 0; i < size; ++i) {
    keys[i] = static_cast<std::int32_t>(columns[i] ^ sign);
    spread[i] = Four{} + keys[i];
  }
  std::memset(keys + size, 0, 8 * sizeof keys[0]);
  std::int32_t places[most];
  for (Index first = 0; first < size; first += 8) {
    Four own[2];
    Four smaller[2]{};
    std::memcpy(own, keys + first, sizeof own);
    for (Index i = 0; i < size; ++i) {
      smaller[0] -= spread[i] < own[0];
      smaller[1] -= spread[i] < own[1];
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

}  // namespace yoke::spgemm::detail::cpu
