#include <algorithm>
#include <cstdlib>
#include <new>

#include <starpu.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/tasks/codelets.hpp>
#include <yoke/geo/tasks/runtime.hpp>

namespace yoke::geo::detail {
namespace {

struct Operation {
  const char* name;
  void (*body)(const Task&);
  int tiles;
};

/// In the order of Kind.
constexpr std::array<Operation, 5> all_operations{{{"generate", operations::generate, 4},
                                                   {"factorise", operations::factorise, 1},
                                                   {"solve", operations::solve, 2},
                                                   {"update", operations::update, 3},
                                                   {"gather", operations::gather, 3}}};

/// What goes with a task beside its buffers, which are its tiles, scratch if it has any, and notes.
struct Arguments {
  Ledger* ledger;
  Kind kind;
  std::array<Operand, most_operands> operands;  ///< Without their addresses.
  int first_noted;
  int noted;
  bool has_scratch;
  double flops;
  bool urgent;
  bool cpu_only;
};

const Operation& operation_of(Kind kind) { return all_operations[static_cast<std::size_t>(kind)]; }
const Arguments& arguments_of(const starpu_task* task) {
  return *static_cast<const Arguments*>(task->cl_arg);
}

void run(void** buffers, void* erased) {
  const auto& arguments = *static_cast<const Arguments*>(erased);
  Ledger& ledger = *arguments.ledger;
  if (ledger.abandoned) return;
  const Worker& worker = Runtime::worker(starpu_worker_get_id());
  ++(worker.is_gpu ? ledger.gpu_tasks : ledger.cpu_tasks);

  const auto next = [&buffers] {
    return reinterpret_cast<void*>(static_cast<starpu_vector_interface*>(*buffers++)->ptr);
  };
  const Operation& operation = operation_of(arguments.kind);
  Task task{*worker.processor, ledger, arguments.operands, nullptr};
  for (int i = 0; i < operation.tiles; ++i) task.operands[i].matrix.bytes = next();
  for (int i = 0; i < arguments.noted; ++i) {
    task.operands[arguments.first_noted + i].note = static_cast<Note*>(next());
  }
  if (arguments.has_scratch) task.scratch = static_cast<double*>(next());

  try {
    operation.body(task);
    worker.processor->end_task();
  } catch (...) {
    const std::scoped_lock lock(ledger.mutex);
    if (!ledger.failure) ledger.failure = std::current_exception();
    ledger.abandoned = true;
  }
}

int may_run(unsigned id, starpu_task* task, unsigned /*implementation*/) {
  const Worker& worker = Runtime::worker(id);
  const Arguments& arguments = arguments_of(task);
  if (!worker.is_gpu) return static_cast<int>(!worker.reserved || arguments.kind != Kind::generate);
  return static_cast<int>(!arguments.cpu_only &&
                          (worker.reserved == arguments.urgent || streams_per_gpu() == 1));
}

/// From operations and speeds. StarPU's own models learn from past runs, and until they have, they
/// give a CPU core tiles that the GPU would do a thousand times as fast.
double expected_microseconds(starpu_task* task, unsigned id, unsigned /*implementation*/) {
  const Worker& worker = Runtime::worker(id);
  constexpr double overhead = 10;
  return overhead + 1e6 * arguments_of(task).flops / worker.flops;
}

/// Which buffers are notes is a property of a codelet, so each kind has one for each count of them.
class Codelets {
 public:
  static constexpr int most_notes = 2;

  Codelets() {
    model_.type = STARPU_PER_WORKER;
    model_.worker_cost_function = expected_microseconds;
    for (std::size_t kind = 0; kind < all_operations.size(); ++kind) {
      for (int notes = 0; notes <= most_notes; ++notes) {
        describe(all_operations[kind], notes, codelets_[kind][notes]);
      }
    }
  }

  starpu_codelet* of(Kind kind, int notes) {
    return &codelets_[static_cast<std::size_t>(kind)][notes];
  }

 private:
  void describe(const Operation& operation, int notes, starpu_codelet& codelet) {
    starpu_codelet_init(&codelet);
    codelet.name = operation.name;
    codelet.cpu_funcs[0] = codelet.cuda_funcs[0] = run;
    codelet.cuda_flags[0] = STARPU_CUDA_ASYNC;
    codelet.can_execute = may_run;
    codelet.model = &model_;
    codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
    codelet.specific_nodes = static_cast<unsigned>(notes > 0);
    std::ranges::fill(codelet.nodes, STARPU_SPECIFIC_NODE_LOCAL);
    std::fill_n(codelet.nodes + operation.tiles, notes, STARPU_SPECIFIC_NODE_CPU);
  }

  starpu_perfmodel model_{};
  std::array<std::array<starpu_codelet, most_notes + 1>, all_operations.size()> codelets_{};
};

}  // namespace

void submit(const Order& order, Ledger& ledger, const Tile& scratch) {
  static Codelets codelets;
  Arguments arguments{&ledger,           order.kind,        {},
                      order.first_noted, order.noted,       false,
                      order.flops,       order.turn.urgent, order.cpu_only};
  std::array<starpu_data_descr, STARPU_NMAXBUFS> buffers{};
  int count = 0;
  const starpu_data_access_mode writing = order.kind == Kind::generate ? STARPU_W : STARPU_RW;
  for (int i = 0; i < operation_of(order.kind).tiles; ++i) {
    const Tile& tile = *order.tiles[i];
    buffers[count++] = {tile.numbers(), i == 0 ? writing : STARPU_R};
    arguments.operands[i] = {
        {nullptr, static_cast<int>(tile.rows()), static_cast<int>(tile.columns()), tile.format},
        nullptr,
        tile.stiffness};
    arguments.has_scratch |= tile.format != Format::doubles && order.kind != Kind::generate;
  }
  for (int i = order.first_noted; i < order.first_noted + order.noted; ++i) {
    buffers[count++] = {order.tiles[i]->note(), i == 0 ? STARPU_W : STARPU_R};
  }
  if (arguments.has_scratch) buffers[count++] = {scratch.numbers(), STARPU_SCRATCH};

  void* const copy = std::malloc(sizeof arguments);  // StarPU frees it.
  if (copy == nullptr) throw std::bad_alloc();
  new (copy) Arguments(arguments);
  const int status = starpu_task_insert(codelets.of(order.kind, order.noted),
                                        STARPU_DATA_MODE_ARRAY, buffers.data(), count,  //
                                        STARPU_CL_ARGS, copy, sizeof arguments,         //
                                        STARPU_PRIORITY, order.turn.priority, 0);
  if (status != 0) throw DeviceError("StarPU has no worker for a task");
}

}  // namespace yoke::geo::detail
