// Defines each routine of the table, with the parameters of its real prototype.

#include <bit>
#include <tuple>

#include <yoke/remote/shim/cublas_handle.hpp>
#include <yoke/remote/wire/blas_table.hpp>

namespace yoke::remote::detail {
namespace {

#define YOKE_NUMBER(name, ...) name,
enum class Number : std::uint16_t { YOKE_BLAS_ROUTINES(YOKE_NUMBER) };

template <class... T>
std::tuple<T...> parameters_of(cublasStatus_t (*)(T...));

template <class Prototype, std::size_t I>
using ParameterOf =
    std::tuple_element_t<I, decltype(parameters_of(std::add_pointer_t<Prototype>{}))>;

/// By reference, since a program may pass a number that its enumeration does not have.
template <class T>
std::uint64_t to_word(const T& argument) {
  using Bits = std::conditional_t<sizeof(T) == sizeof(int), int, std::int64_t>;  // NOLINT(*sizeof*)
  return static_cast<std::uint64_t>(std::bit_cast<Bits>(argument));
}

}  // namespace

#define YOKE_EACH_4(F, name) F(name, 1), F(name, 2), F(name, 3), F(name, 4)
#define YOKE_EACH_5(F, name) YOKE_EACH_4(F, name), F(name, 5)
#define YOKE_EACH_6(F, name) YOKE_EACH_5(F, name), F(name, 6)
#define YOKE_EACH_7(F, name) YOKE_EACH_6(F, name), F(name, 7)
#define YOKE_EACH_8(F, name) YOKE_EACH_7(F, name), F(name, 8)
#define YOKE_EACH_9(F, name) YOKE_EACH_8(F, name), F(name, 9)
#define YOKE_EACH_10(F, name) YOKE_EACH_9(F, name), F(name, 10)
#define YOKE_EACH_11(F, name) YOKE_EACH_10(F, name), F(name, 11)
#define YOKE_EACH_12(F, name) YOKE_EACH_11(F, name), F(name, 12)
#define YOKE_EACH_13(F, name) YOKE_EACH_12(F, name), F(name, 13)
#define YOKE_EACH_14(F, name) YOKE_EACH_13(F, name), F(name, 14)
#define YOKE_EACH_15(F, name) YOKE_EACH_14(F, name), F(name, 15)
#define YOKE_EACH_16(F, name) YOKE_EACH_15(F, name), F(name, 16)
#define YOKE_EACH_17(F, name) YOKE_EACH_16(F, name), F(name, 17)
#define YOKE_EACH_18(F, name) YOKE_EACH_17(F, name), F(name, 18)
#define YOKE_EACH_19(F, name) YOKE_EACH_18(F, name), F(name, 19)
#define YOKE_EACH_20(F, name) YOKE_EACH_19(F, name), F(name, 20)
#define YOKE_EACH_21(F, name) YOKE_EACH_20(F, name), F(name, 21)
#define YOKE_EACH_22(F, name) YOKE_EACH_21(F, name), F(name, 22)

#define YOKE_PARAMETER(name, i) ParameterOf<decltype(name), i> argument_##i
#define YOKE_WORD(name, i) to_word(argument_##i)
#define YOKE_ARGUMENT(name, i) argument_##i
#define YOKE_DEFINE(name, count, letters)                                                          \
  extern "C" cublasStatus_t name(cublasHandle_t handle, YOKE_EACH_##count(YOKE_PARAMETER, name)) { \
    YOKE_PASS_TO_REAL(name, handle, YOKE_EACH_##count(YOKE_ARGUMENT, name))                        \
    return forward_blas(static_cast<std::uint64_t>(Number::name), handle,                          \
                        {YOKE_EACH_##count(YOKE_WORD, name)});                                     \
  }

YOKE_BLAS_ROUTINES(YOKE_DEFINE)

}  // namespace yoke::remote::detail
