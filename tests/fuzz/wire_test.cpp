// Feeds the decoders mutations of valid messages. Each must be refused as Malformed or decoded
// faithfully; the sanitizers catch all else.
#include <algorithm>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include <yoke/remote/image/extent.hpp>
#include <yoke/remote/jobs/messages.hpp>
#include <yoke/remote/requests/all.hpp>
#include <yoke/remote/wire/blas_call.hpp>
#include <yoke/remote/wire/calls.hpp>
#include <yoke/remote/wire/inbox.hpp>
#include <yoke/remote/wire/library_call.hpp>
#include <yoke/remote/wire/messages.hpp>

namespace yoke::remote::detail {
namespace {

using Random = std::mt19937_64;

void mutate(Bytes& bytes, const Bytes& other, Random& random) {
  constexpr std::array<std::uint32_t, 8> edges{0, 1, 0x7F, 0xFF, 1 << 28, 1U << 31, ~0U - 1, ~0U};
  const std::size_t at = random() % (bytes.size() + 1);
  const std::size_t rest = bytes.size() - at;
  const auto place = bytes.begin() + static_cast<std::ptrdiff_t>(at);
  const auto any = static_cast<std::byte>(random());
  switch (random() % 8) {
    case 0:
      bytes.resize(at);
      break;
    case 1:
      bytes.insert(place, 1 + random() % 16, any);
      break;
    case 2:
      bytes.insert(place, other.begin(), other.end());
      break;
    case 3:
      bytes.erase(place, place + std::min<std::size_t>(rest, 1 + random() % 8));
      break;
    case 4:
    case 5:
      if (rest >= 4) std::memcpy(&*place, &edges[random() % edges.size()], 4);
      break;
    default:
      if (rest > 0) *place = any;
  }
}

/// `decode` throws Malformed, or checks what it has decoded.
void fuzz(const std::vector<Bytes>& valid, int rounds,
          const std::function<void(ByteView)>& decode) {
  for (const Bytes& message : valid) ASSERT_NO_THROW(decode(message));
  Random random(7);
  int accepted = 0;
  int refused = 0;
  for (int round = 0; round < rounds && !testing::Test::HasFailure(); ++round) {
    const Bytes& original = valid[random() % valid.size()];
    Bytes bytes = original;
    do {
      mutate(bytes, valid[random() % valid.size()], random);
    } while (bytes == original || random() % 3 == 0);
    try {
      decode(Bytes(bytes));  // A copy has no spare room in which to hide a read past the end.
      ++accepted;
    } catch (const Malformed&) {
      ++refused;
    }
  }
  EXPECT_GT(accepted, rounds / 50);
  EXPECT_GT(refused, rounds / 50);
}

/// Does nothing but encode each request again.
struct Echo {
  Bytes heard;

  template <class Request>
  ResultOf<Request> operator()(const Request& request) {
    encode_call(heard, request);
    return ResultOf<Request>();
  }
};

const Dispatch<Echo>& dispatch_of(std::uint32_t number) {
  return find_dispatch<Echo>(requests::all, number);
}

template <class T>
void make_sample(T& value) {
  static constexpr std::array<std::byte, 21> bytes{};
  if constexpr (std::is_same_v<T, ByteView>) value = bytes;
  if constexpr (std::is_same_v<T, std::string_view>) value = "a_kernel";
  if constexpr (std::is_same_v<T, std::vector<Range>>) value = {{1, 2}, {3, 4}, {5, 6}};
  if constexpr (std::is_same_v<T, std::vector<dnn::Attribute>>) value = {{1, 2, Bytes(8)}};
  if constexpr (std::is_same_v<T, std::vector<dnn::Operand>>) value.resize(2);
  if constexpr (std::is_same_v<T, std::vector<RecordedCall>>) value = {{22, Bytes(5)}};
}

template <class Request>
Bytes sample_call() {
  Request request;
  std::apply([](auto&... fields) { (make_sample(fields), ...); }, request.fields());
  Bytes bytes;
  encode_call(bytes, request);
  return bytes;
}

template <class... Requests>
std::vector<Bytes> sample_calls(RequestList<Requests...> /*list*/) {
  return {sample_call<Requests>()...};
}

/// A released client or server depends on these.
TEST(Requests, KeepTheNumbersAndSizesOfProtocolVersion2) {
  // By number: the bytes of the sample's arguments, and of an empty result.
  constexpr std::array<std::pair<std::size_t, std::size_t>, 32> released{
      {{0, 1},  {0, 1056}, {0, 16}, {4, 8},  {12, 0}, {16, 0},  {8, 0},   {12, 0},
       {4, 0},  {8, 0},    {4, 0},  {8, 0},  {8, 0},  {8, 4},   {12, 1},  {33, 0},
       {4, 0},  {16, 16},  {20, 4}, {4, 64}, {12, 0}, {112, 8}, {129, 0}, {37, 0},
       {52, 0}, {61, 0},   {40, 4}, {4, 0},  {4, 0},  {33, 0},  {33, 4},  {60, 4}}};
  std::size_t found = 0;
  for (const Bytes& call : sample_calls(requests::all)) {
    CallHead head;
    Decoder{call}(head);
    if (head.number >= released.size()) continue;
    Echo echo;
    Bytes result;
    dispatch_of(head.number).perform(echo, ByteView(call).subspan(sizeof head), result);
    EXPECT_EQ(std::pair(std::size_t{head.bytes}, result.size()), released[head.number])
        << head.number;
    ++found;
  }
  EXPECT_EQ(found, released.size());
}

TEST(Fuzz, ACallIsRefusedOrReachesTheExecutorUnchanged) {
  fuzz(sample_calls(requests::all), 12'000, [](ByteView message) {
    CallHead head;
    Decoder{message}(head);
    Echo echo;
    Bytes result;
    dispatch_of(head.number).perform(echo, message.subspan(sizeof head), result);
    // The size in the head is left out, so that more mutations get past it.
    EXPECT_TRUE(std::ranges::equal(ByteView(echo.heard).subspan(sizeof head.bytes),
                                   message.subspan(sizeof head.bytes)));
    EXPECT_EQ(dispatch_of(head.number).has_result, !result.empty());
  });
}

/// Gives its bytes a few at a time.
class Trickle final : public Channel {
 public:
  explicit Trickle(ByteView bytes) : rest_(bytes), random_(bytes.size()) {}

  void send(ByteView /*head*/, ByteView /*body*/) override { FAIL() << "nothing is to be sent"; }
  void close() noexcept override { rest_ = {}; }

  std::size_t receive_some(std::span<std::byte> to, std::chrono::microseconds /*spin*/) override {
    if (rest_.empty()) throw Malformed("the stream ends within a message");
    const std::size_t size = std::min({to.size(), rest_.size(), 1 + random_() % 50});
    std::memcpy(to.data(), rest_.data(), size);
    rest_ = rest_.subspan(size);
    return size;
  }

 private:
  ByteView rest_;
  std::minstd_rand random_;
};

TEST(Fuzz, AStreamOfCallsIsCutWhereItsHeadsSay) {
  Bytes all;
  for (const Bytes& call : sample_calls(requests::all))
    all.insert(all.end(), call.begin(), call.end());
  fuzz({all}, 300, [](ByteView stream) {
    Trickle channel(stream);
    Inbox inbox(channel);
    Echo echo;
    for (Bytes results; echo.heard.size() < stream.size();) {
      const auto head = inbox.next<CallHead>();
      dispatch_of(head.number).perform(echo, inbox.next(head.bytes), results);
    }
    EXPECT_TRUE(std::ranges::equal(echo.heard, stream));
  });
}

TEST(Fuzz, AResultIsRefusedOrEncodesToTheSameBytes) {
  const auto encode = [](const auto&... values) {
    Bytes bytes;
    Encoder{bytes}(values...);
    return bytes;
  };
  const Digests sample{{1, 2}, {3, 4}};
  fuzz({encode(sample, std::vector<Parameter>(3), Bytes(9))}, 3000, [&](ByteView reply) {
    Digests digests;
    std::vector<Parameter> parameters;
    Bytes bytes;
    Decoder decoder(reply);
    decoder(digests, parameters, bytes);
    decoder.finish();
    EXPECT_TRUE(std::ranges::equal(encode(digests, parameters, bytes), reply));
  });
}

TEST(Fuzz, AMessageBetweenPeersIsRefusedOrSurvivesBeingPassedOn) {
  namespace m = message;
  const m::Borrow borrow{"caf\xC3\xA9 \xF0\x9F\x99\x82", 1, first_arena, 1000};
  std::vector<Bytes> valid;
  for (const Message& each : std::initializer_list<Message>{
           m::Refusal{"no room"}, m::Hello{}, m::Challenge{}, m::Proof{}, borrow, m::Granted{},
           m::Heartbeat{}, m::HeartbeatAck{}, m::Leave{1, {"::1", 7463, 2}}, m::Stay{1, "busy"},
           m::List{}, m::Drain{{"gpu.example", 7463}}, m::Lent{{"job", "client"}},
           m::Departed{{"job", "failure"}}, m::Done{}, m::Assign{.borrow = borrow}}) {
    valid.push_back(encode_message(each));
  }
  ASSERT_EQ(valid.size(), std::variant_size_v<Message>);
  fuzz(valid, 10'000, [](ByteView bytes) {
    const Message message = decode_message(bytes);
    EXPECT_EQ(message.index(), static_cast<std::size_t>(bytes[0]));
    const Bytes again = encode_message(message);
    EXPECT_EQ(again.size(), bytes.size());
    EXPECT_NO_THROW(EXPECT_EQ(encode_message(decode_message(again)), again));
  });
}

template <class T>
void fuzz_control(const T& sample) {
  constexpr auto kind = control::Kind::status;
  fuzz({control::pack(kind, sample).body}, 1500, [](ByteView bytes) {
    const T value = control::unpack<T>({kind, {bytes.begin(), bytes.end()}});
    EXPECT_EQ(control::pack(kind, value).body.size(), bytes.size());
  });
}

TEST(Fuzz, AMessageToOrFromAJobIsRefusedOrUsedUp) {
  const Place place{"gpu.example", 7463, 1};
  fuzz_control(MigrateOptions{place, 1, "a/token"});
  fuzz_control(std::vector<DeviceStatus>(2, {place, "model", "trouble", place}));
  fuzz_control(std::vector<Move>(2, {.from = place}));
}

TEST(Fuzz, NoNumberInACallOfBlasIsFollowedOnTheHost) {
  std::vector<Bytes> valid(blas_routines().size());
  for (std::size_t i = 0; i < valid.size(); ++i) Encoder{valid[i]}(BlasCall{.routine = i});
  fuzz(valid, 6000, [](ByteView request) {
    BlasCall call = decode_blas_call(request);
    BlasCall::Scalar result{};
    EXPECT_LE(bind_host_arguments(call, result), result.size());
    if (call.routine == BlasCall::no_routine) return;
    const BlasRoutine& routine = blas_routines()[call.routine];
    for (std::size_t i = 0; i < routine.count; ++i) {
      if (!routine.parameters[i].is_on_host(call.settings)) continue;
      const auto* target = reinterpret_cast<BlasCall::Scalar*>(call.arguments[i]);
      EXPECT_TRUE(target == &result || target == call.scalars.data() || target == &call.scalars[1]);
    }
  });
}

/// A call with two elements in each array, and with each descriptor as it is created.
Bytes sample_library_call(LibraryId library, const LibraryFunction& function,
                          bool is_step = false) {
  const std::span<const LibraryFunction> all = functions_of(library);
  LibraryCall call{static_cast<std::uint32_t>(&function - all.data()), &function};
  std::vector<Bytes> kept(function.count);
  for (std::size_t i = 0; i < function.count; ++i) {
    call.words[i] = function.parameters[i].is_in("orO") ? 1 : 2;
  }
  for (std::size_t i = is_step ? 1 : 0; i < function.count; ++i) {
    const LibraryParameter& parameter = function.parameters[i];
    if (parameter.is_in("sai")) kept[i].resize(host_bytes(parameter, call.words));
    for (const LibraryFunction& other : all) {
      const LibraryParameter& made = other.parameters[0];
      if (!parameter.is_in("DS") || made.role != 'N' || made.type != parameter.type) continue;
      Encoder{kept[i]}(1U, sample_library_call(library, other, true));
    }
    call.bytes[i] = kept[i];
  }
  Bytes bytes;
  encode_library_call(bytes, call);
  return bytes;
}

TEST(Fuzz, EachArrayInACallOfALibraryHasTheLengthThatTheLibraryReads) {
  for (const LibraryId library : {LibraryId::cublas_lt, LibraryId::cudnn, LibraryId::cusolver}) {
    std::vector<Bytes> valid;
    for (const LibraryFunction& function : functions_of(library)) {
      valid.push_back(sample_library_call(library, function));
    }
    if (valid.empty()) continue;
    fuzz(valid, 3000, [&](ByteView request) {
      const LibraryCall call = decode_library_call(library, request);
      for (std::size_t i = 0; i < call.function->count; ++i) {
        const LibraryParameter& parameter = call.function->parameters[i];
        if (call.bytes[i].empty()) continue;
        if (parameter.role == 'a') {
          EXPECT_EQ(call.bytes[i].size(),
                    call.words[parameter.length_index] * parameter.item_bytes);
        } else if (parameter.is_in("DS")) {
          const auto steps = decode_recipe(library, parameter.type, call.bytes[i]);
          EXPECT_EQ(steps.front().function->parameters[0].type, parameter.type);
        }
      }
    });
  }
}

TEST(Fuzz, TheSizeOfAModuleIsFoundWithinItsBytes) {
  const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3},
                          .e_shoff = sizeof header,
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = 2};
  const Elf64_Shdr code{.sh_offset = sizeof header + 2 * sizeof code, .sh_size = 8};
  using yoke::detail::serialize;
  const std::vector images{serialize(header, Elf64_Shdr{}, code, Address{}),
                           serialize(FatBinaryHeader{FatBinaryHeader::mark, 1, 16, 8}, Address{}),
                           serialize(std::to_array(".version 8.0"))};
  for (const Bytes& image : images)
    EXPECT_EQ(size_of_image(image.data(), image.size()), image.size());
  fuzz(images, 3000, [](ByteView image) {
    const std::size_t size = image.empty() ? 0 : size_of_image(image.data(), image.size());
    if (size == 0) throw Malformed("it is cut short");
    EXPECT_LE(size, image.size());
  });
}

}  // namespace
}  // namespace yoke::remote::detail
