#include <algorithm>
#include <array>
#include <string>

#include <fmt/format.h>

#include <yoke/spgemm/arithmetic.hpp>
#include <yoke/spgemm/semiring.hpp>

namespace yoke::spgemm {

/// Four complex values fill a line of the cache, so even a short row needs more than its first.
template <>
[[gnu::always_inline]] inline void detail::cpu::prefetch_rows(const CsrPattern& a, Offset entry,
                                                              const Offset* offsets,
                                                              const Complex* array) {
  constexpr Offset distance = 8;
  if (entry + 2 * distance >= a.entries) return;
  __builtin_prefetch(offsets + a.columns[entry + 2 * distance]);
  const Offset* const bounds = offsets + a.columns[entry + distance];
  __builtin_prefetch(array + bounds[0]);
  __builtin_prefetch(array + (bounds[0] + bounds[1]) / 2);
  __builtin_prefetch(array + bounds[1]);
}

namespace {

template <class Arithmetic>
SemiringInfo info_of() {
  SemiringInfo info{Arithmetic::name, true, Arithmetic::multiply(1, 1) == 1};
  if constexpr (requires { Arithmetic::needs_exact_values; }) {
    info.needs_exact_values = Arithmetic::needs_exact_values;
  }
  return info;
}

template <template <class> class... Arithmetics>
auto infos_of(SemiringList<Arithmetics...> /*list*/) {
  return std::array{info_of<Arithmetics<double>>()...};
}

template <class Value, template <class> class... Arithmetics>
Semiring<Value> cpu_semiring(SemiringList<Arithmetics...> /*list*/, std::size_t position) {
  return std::array{Semiring<Value>::template of<Arithmetics<Value>, false>()...}.at(position);
}

}  // namespace

std::span<const SemiringInfo> built_in_semirings() {
  static const auto all = infos_of(BuiltInSemirings{});
  return all;
}

const SemiringInfo& find_semiring(std::string_view name) {
  std::string wanted(name);
  std::ranges::replace(wanted, '_', '-');
  std::string known;
  for (const SemiringInfo& info : built_in_semirings()) {
    if (info.name == wanted) return info;
    known.append(known.empty() ? "'" : ", '").append(info.name).append("'");
  }
  throw InputError(fmt::format("semiring must be one of {}, not '{}'", known, name));
}

template <class Value>
Semiring<Value> Semiring<Value>::named(std::string_view name) {
  const std::size_t position = &find_semiring(name) - built_in_semirings().data();
  Semiring semiring = [&] {
    if constexpr (detail::is_real<Value>) {
      return cpu_semiring<Value>(BuiltInSemirings{}, position);
    } else {
      if (position > 0) throw InputError("complex matrices can only be multiplied by plus-times");
      return of<PlusTimes<Value>, false>();
    }
  }();
#if YOKE_HAS_CUDA
  semiring.cuda_ = detail::built_in_cuda_kernels<Value>(position);
#endif
  return semiring;
}

template class Semiring<double>;
template class Semiring<float>;
template class Semiring<Complex>;

}  // namespace yoke::spgemm
