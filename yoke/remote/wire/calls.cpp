#include <array>

#include <yoke/remote/wire/calls.hpp>

namespace yoke::remote::detail {
namespace {

struct Entry {
  void (*perform)(Executor&, ByteView, Bytes&);
  bool has_result;
};

template <auto method>
constexpr bool returns = !std::is_void_v<typename Call<method>::Result>;

template <auto method>
void decode_and_call(Executor& executor, ByteView bytes, Bytes& result) {
  typename Call<method>::Arguments arguments;
  Decoder decoder(bytes);
  std::apply(decoder, arguments);
  decoder.finish();
  const auto call = [&](const auto&... each) { return (executor.*method)(each...); };
  if constexpr (returns<method>) {
    Encoder{result}(std::apply(call, arguments));
  } else {
    std::apply(call, arguments);
  }
}

template <auto... methods>
constexpr std::array<Entry, sizeof...(methods)> entries_of(CallTable<methods...> /*table*/) {
  return {Entry{decode_and_call<methods>, returns<methods>}...};
}

const Entry& entry(std::uint32_t number) {
  static constexpr std::array entries = entries_of(Calls());
  if (number >= entries.size()) throw Malformed("there is no call of that number");
  return entries[number];
}

}  // namespace

bool has_result(std::uint32_t number) { return entry(number).has_result; }

void perform(Executor& executor, std::uint32_t number, ByteView arguments, Bytes& result) {
  entry(number).perform(executor, arguments, result);
}

}  // namespace yoke::remote::detail
