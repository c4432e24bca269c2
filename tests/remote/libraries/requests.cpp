// Executes requests with wrong lengths, handles and addresses, as a server would, on the fake
// driver and the mock of NVIDIA's libraries. It prints each that is not refused as it should be.
#include <cstdio>

#include <yoke/remote/requests/all.hpp>

namespace {

using namespace yoke::remote::detail;            // NOLINT(google-build-using-namespace)
using namespace yoke::remote::detail::requests;  // NOLINT(google-build-using-namespace)
using yoke::detail::serialize;

constexpr int accepted = 0;
constexpr int malformed = -1;
constexpr int no_handle = CUDA_ERROR_INVALID_HANDLE;
constexpr Id known = 2;
constexpr Id unknown = 4;
constexpr Address on_host = 0x7f00'0000'0000;

int invalid_for(LibraryId library) { return errors_of(library) + facts_about(library).invalid; }

struct Checker {
  LocalGpu gpu{0, first_arena};

  template <class Request>
  void operator()(int expected, const Request& request, int line = __builtin_LINE()) {
    int outcome = accepted;
    try {
      request.execute(gpu);
    } catch (const Malformed&) {
      outcome = malformed;
    } catch (const CallError& error) {
      outcome = error.code();
    }
    if (outcome != expected) std::printf("line %d gave %d, not %d\n", line, outcome, expected);
  }
};

void check_descriptors(Checker& gives) {
  const dnn::Attribute number{1, dnn::int64_type, Bytes(8)};
  gives(accepted, DefineDnnDescriptor{known, 0, {number}});
  gives(malformed, DefineDnnDescriptor{known, 0, {number}});
  gives(malformed, DefineDnnDescriptor{unknown, 0, {{1, dnn::int64_type, Bytes(7)}}});
  gives(malformed, DefineDnnDescriptor{unknown, 0, {{1, dnn::pointer_type, Bytes(8)}}});
  gives(malformed, DefineDnnDescriptor{unknown, 0, {{1, dnn::descriptor_type, Bytes(3)}}});
  gives(no_handle,
        DefineDnnDescriptor{unknown, 0, {{1, dnn::descriptor_type, serialize(unknown)}}});

  gives(no_handle, AskDnnDescriptor{unknown, {1, dnn::int64_type, 1}});
  for (const int type : {dnn::int64_type, dnn::descriptor_type}) {
    gives(accepted, AskDnnDescriptor{known, {1, type, 1}});
    gives(malformed, AskDnnDescriptor{known, {1, type, -1}});
    gives(malformed, AskDnnDescriptor{known, {1, type, dnn::max_elements + 1}});
  }
  const dnn::Question engines{1, dnn::descriptor_type, 3};
  gives(no_handle, DeriveDnnDescriptor{unknown, unknown, engines, 0});
  gives(errors_of(LibraryId::cudnn) + facts_about(LibraryId::cudnn).not_supported,
        DeriveDnnDescriptor{unknown, known, engines, 2});

  gives(no_handle, ExecuteDnnPlan{0, unknown});
  gives(no_handle, ExecuteDnnPlan{unknown, known});
  gives(invalid_for(LibraryId::cudnn), ExecuteDnnPlan{0, known, on_host});
  gives(invalid_for(LibraryId::cudnn), ExecuteDnnPlan{0, known, 0, {{1, on_host}}});
  gives(no_handle, GetPlanWorkspace{unknown});
}

void check_transforms(Checker& gives) {
  gives(accepted, CreateFftPlan{known, {.rank = 1}});
  gives(malformed, CreateFftPlan{known, {.rank = 1}});
  for (const int rank : {0, 4}) gives(malformed, CreateFftPlan{unknown, {.rank = rank}});
  gives(no_handle, ExecuteFftPlan{0, unknown});
  gives(no_handle, ExecuteFftPlan{unknown, known});
  gives(invalid_for(LibraryId::cufft), ExecuteFftPlan{0, known, 0, first_arena, on_host});
}

Bytes solver_call(std::string_view name, Address pointers) {
  const std::span<const LibraryFunction> all = functions_of(LibraryId::cusolver);
  const auto found = std::ranges::find(all, name, &LibraryFunction::name);
  LibraryCall call{static_cast<std::uint32_t>(found - all.begin()), &*found};
  for (std::size_t i = 0; i < found->count; ++i) {
    if (found->parameters[i].role == 'd') call.words[i] = pointers;
  }
  Bytes bytes;
  encode_library_call(bytes, call);
  return bytes;
}

void check_calls(Checker& gives) {
  constexpr LibraryId solver = LibraryId::cusolver;
  const Bytes work = solver_call("cusolverDnSpotrf", first_arena);
  gives(malformed, GetLibraryVersion{static_cast<LibraryId>(5)});
  gives(malformed, AskLibrary{solver, work});
  gives(malformed, PostLibrary{0, solver, {work.begin(), work.end() - 1}});
  gives(malformed, PostLibrary{0, solver, serialize(~std::uint32_t{0})});
  gives(no_handle, PostLibrary{unknown, solver, work});
  gives(invalid_for(solver), PostLibrary{0, solver, solver_call("cusolverDnSpotrf", on_host)});
  gives(malformed, EncodeTensorMap{.rank = EncodeTensorMap::max_rank + 1});
  gives(malformed, ReadGauge{static_cast<Gauge>(5)});
}

void check_graphs(Checker& gives) {
  gives(accepted, CreateGraph{known, 1});
  gives(malformed, CreateGraph{known, 1});
  gives(malformed, CreateGraph{unknown, 1, 0, {{LaunchGraph::number, serialize(Id{0}, known)}}});
  gives(malformed, CreateGraph{unknown, 1, 0, {{LaunchKernel::number, Bytes(3)}}});
  gives(no_handle, LaunchGraph{0, unknown});
  gives(no_handle, LaunchGraph{unknown, known});
}

}  // namespace

int main() {
  Checker checker;
  check_descriptors(checker);
  check_transforms(checker);
  check_calls(checker);
  check_graphs(checker);
  std::puts("ok");
}
