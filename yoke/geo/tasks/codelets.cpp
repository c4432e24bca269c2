#include <algorithm>
#include <cstdlib>
#include <new>
#include <span>

#include <starpu_mpi.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/tasks/channel.hpp>
#include <yoke/geo/tasks/codelets.hpp>
#include <yoke/geo/tasks/runtime.hpp>

namespace yoke::geo::detail {
namespace {

struct Operation {
  const char* name;
  void (*body)(const Task&);
  int tiles;
  starpu_data_access_mode on_first;  ///< The other tiles are only read.
};

/// In the order of Kind.
constexpr std::array all_operations{Operation{"generate", operations::generate, 4, STARPU_W},
                                    Operation{"factorise", operations::factorise, 1, STARPU_RW},
                                    Operation{"solve", operations::solve, 2, STARPU_RW},
                                    Operation{"invert", operations::invert, 2, STARPU_W},
                                    Operation{"multiply", operations::multiply, 2, STARPU_RW},
                                    Operation{"update", operations::update, 3, STARPU_RW},
                                    Operation{"regenerate", operations::regenerate, 5, STARPU_RW},
                                    Operation{"gather", operations::gather, 3, STARPU_RW},
                                    Operation{"clear", operations::clear, 1, STARPU_W},
                                    Operation{"add", operations::add, 2, STARPU_RW}};

/// What goes with a task beside its buffers, which are its tiles, then notes, then scratch.
struct Arguments {
  Order order;  ///< Its tiles may be gone by the time it runs.
  Ledger* ledger;
  std::array<Operand, max_operands> operands;  ///< Without their addresses.
};

const Operation& operation_of(Kind kind) { return all_operations[static_cast<std::size_t>(kind)]; }
const Arguments& arguments_of(const starpu_task* task) {
  return *static_cast<const Arguments*>(task->cl_arg);
}

/// Whether a task is of the factorisation, and so may need copies from the panel of its step.
bool uses_panel(const Order& order) {
  return order.turn.activity != Activity::generate && order.turn.activity <= Activity::gemm;
}

Task task_of(void** buffers, const Arguments& arguments, Processor& processor) {
  const auto next = [&buffers] {
    return reinterpret_cast<void*>(static_cast<starpu_vector_interface*>(*buffers++)->ptr);
  };
  const Order& order = arguments.order;
  const Operation& operation = operation_of(order.kind);
  Task task{processor, *arguments.ledger, arguments.operands, order.way, nullptr};
  for (int i = 0; i < operation.tiles; ++i) task.operands[i].matrix.bytes = next();
  for (int i = 0; i < order.noted; ++i) {
    task.operands[order.first_noted + i].note = static_cast<Note*>(next());
  }
  if (order.needs_scratch) task.scratch = static_cast<double*>(next());
  return task;
}

void perform(const Order& order, const Task& task, int worker) {
  Ledger& ledger = task.ledger;
  ++(Runtime::current().worker(worker).is_gpu ? ledger.gpu_tasks : ledger.cpu_tasks);
  try {
    const double begin = ledger.recorder.is_on() ? ledger.recorder.now() : 0;
    operation_of(order.kind).body(task);
    task.processor.end_task();
    if (!ledger.recorder.is_on()) return;
    ledger.recorder.add({begin, ledger.recorder.now(), order.turn.step,
                         static_cast<std::uint16_t>(worker), order.turn.activity});
  } catch (...) {
    ledger.fail(std::current_exception());
  }
}

void run(void** buffers, void* erased) {
  const auto& arguments = *static_cast<const Arguments*>(erased);
  const Order& order = arguments.order;
  const int worker = starpu_worker_get_id();
  const Task task = task_of(buffers, arguments, *Runtime::current().worker(worker).processor);
  if (!task.ledger.abandoned) {
    perform(order, task, worker);
  } else if (order.kind == Kind::factorise) {
    // The next solves see this, and so other ranks give up too.
    *task.operands[0].note = {.failed_pivot = 1};
  }
  if (uses_panel(order)) task.ledger.panels.end_task(order.turn.step);
}

/// StarPU weighs the time to move tiles, but not that to pin host memory for them, nor how long the
/// GPUs will wait for the result. So beside GPUs, large tiles go to the CPU only for real work.
bool suits_cpu(const Arguments& arguments, const Crew& crew) {
  if (crew.gpus.empty()) return true;
  const Order& order = arguments.order;
  if (order.turn.urgent) return false;
  double entries = 0;
  for (const Operand& tile : arguments.operands) entries += static_cast<double>(tile.matrix.size());
  constexpr double few_entries = 256 * 256;
  constexpr double real_flops_per_entry = 100;
  if (entries <= few_entries && order.kind != Kind::generate) return true;
  return crew.cpu_matters && order.flops >= real_flops_per_entry * entries;
}

bool suits(const Worker& worker, const Arguments& arguments, const Crew& crew, bool generates) {
  const Order& order = arguments.order;
  if (order.turn.side != Side::either) return worker.is_gpu == (order.turn.side == Side::gpu);
  if (generates && order.generate_on == GenerateOn::cpu) return !worker.is_gpu;
  return worker.is_gpu || suits_cpu(arguments, crew);
}

int may_run(unsigned id, starpu_task* task, unsigned /*implementation*/) {
  Runtime& runtime = Runtime::current();
  const Worker& worker = runtime.worker(id);
  const Order& order = arguments_of(task).order;
  const bool generates = order.kind == Kind::generate || order.kind == Kind::regenerate;
  if (!suits(worker, arguments_of(task), runtime.crew(), generates)) return 0;
  switch (worker.duty) {
    case Duty::urgent:
      return static_cast<int>(order.turn.urgent);
    case Duty::not_urgent:
      return static_cast<int>(!order.turn.urgent);
    case Duty::no_generation:
      return static_cast<int>(!generates);
    default:
      return 1;
  }
}

/// From operations and speeds. StarPU's own models learn from past runs, and until they have, they
/// give a CPU core tiles that the GPU would do a thousand times as fast.
double expected_microseconds(starpu_task* task, unsigned id, unsigned /*implementation*/) {
  const Worker& worker = Runtime::current().worker(id);
  constexpr double overhead = 10;
  return overhead + 1e6 * arguments_of(task).order.flops / worker.flops;
}

/// Which buffers are notes is a property of a codelet, so each kind has one for each count of them.
class Codelets {
 public:
  static constexpr int max_notes = 2;

  Codelets() {
    model_.type = STARPU_PER_WORKER;
    model_.worker_cost_function = expected_microseconds;
    for (std::size_t kind = 0; kind < all_operations.size(); ++kind) {
      for (int notes = 0; notes <= max_notes; ++notes) {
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
  std::array<std::array<starpu_codelet, max_notes + 1>, all_operations.size()> codelets_{};
};

/// StarPU frees them.
void* new_arguments(const Order& order, std::span<const Tile* const> tiles, Ledger& ledger) {
  void* const memory = std::malloc(sizeof(Arguments));
  if (memory == nullptr) throw std::bad_alloc();
  auto* const arguments = new (memory) Arguments{order, &ledger, {}};
  std::ranges::transform(tiles, arguments->operands.begin(), [](const Tile* tile) {
    return Operand{
        {nullptr, static_cast<int>(tile->rows()), static_cast<int>(tile->columns()), tile->format},
        nullptr,
        tile->stiffness};
  });
  return arguments;
}

}  // namespace

void submit(const Order& order, int own_rank, Ledger& ledger, const Tile& scratch) {
  static Codelets codelets;
  const Operation& operation = operation_of(order.kind);
  const std::span tiles = std::span(order.tiles).first(operation.tiles);
  const Tile& written = *tiles.front();
  written.drop_copies();
  for (const Tile* tile : tiles.subspan(1)) {
    if (tile->owner() != order.rank && tile->owner() != Tile::everywhere) tile->lend();
  }
  const bool runs_here = order.rank == own_rank;
  if (!runs_here && std::ranges::count(tiles, own_rank, &Tile::owner) == 0) return;

  std::array<starpu_data_descr, STARPU_NMAXBUFS> buffers{};
  int count = 0;
  for (int i = 0; i < operation.tiles; ++i) {
    buffers[count++] = {tiles[i]->numbers(), i == 0 ? operation.on_first : STARPU_R};
  }
  for (int i = order.first_noted; i < order.first_noted + order.noted; ++i) {
    buffers[count++] = {tiles[i]->note(), i == 0 ? STARPU_W : STARPU_R};
  }
  if (order.needs_scratch) buffers[count++] = {scratch.numbers(), STARPU_SCRATCH};

  const auto insert = [&](auto function, auto... first) {
    return function(first..., STARPU_DATA_MODE_ARRAY, buffers.data(), count,  //
                    STARPU_CL_ARGS, runs_here ? new_arguments(order, tiles, ledger) : nullptr,
                    sizeof(Arguments), STARPU_PRIORITY, order.turn.priority, 0);
  };
  if (runs_here && uses_panel(order)) ledger.panels.begin_task(order.turn.step);
  starpu_codelet* const codelet = codelets.of(order.kind, order.noted);
  const int status = written.has_ranks() ? insert(starpu_mpi_task_insert, task_channel(), codelet,
                                                  STARPU_EXECUTE_ON_NODE, order.rank)
                                         : insert(starpu_task_insert, codelet);
  if (status != 0) throw DeviceError("StarPU has no worker for a task");
  if (runs_here && !written.is_here()) starpu_data_invalidate_submit(written.numbers());
}

}  // namespace yoke::geo::detail
