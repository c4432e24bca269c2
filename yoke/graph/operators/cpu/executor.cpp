#include <numeric>
#include <span>
#include <utility>

#include <yoke/graph/operators/cpu/executor.hpp>

namespace yoke::graph::detail::cpu {
namespace {

/// Redundant work is free only for threads that would otherwise be idle, on cores of their own.
/// Many threads want narrower piles than one does, because wide ones leave their work uneven.
Thresholds thresholds_for(int threads) {
  const auto count = static_cast<Offset>(yoke::detail::uncontended_threads(threads));
  return {.short_list = 256,
          .quiet_step = 256 * count,
          .busy_step = 16384 * count,
          .edges_for_marks = 0.5F,
          .least_for_marks = 256 * count,
          .edges_for_refill = 0.125F / static_cast<float>(count),
          .short_arcs_per_refill = 28 * count,
          .follow_rounds = count > 1 ? 16U : 8U,  // One thread has no barriers to save.
          .drain_rounds = 32,
          .drain_vertices = 512 * count,
          .long_list_cost = 0};
}

/// Leaves in a stage the vertices that it is the first to add to the next frontier.
void admit(const FrontierState& frontier, std::vector<Vertex>& stage) {
  Word* const bits = frontier.next.bits;
  std::erase_if(stage, [&](Vertex v) {
    return (atomic::set_bits(bits + v / word_bits, bit_of(v)) & bit_of(v)) != 0;
  });
}

}  // namespace

Executor::Executor(RunContext& session)
    : session_(&session),
      threads_(session.device.threads()),
      context_(session.context(thresholds_for(threads_.count()))),
      stages_(threads_.count()) {}

void Executor::next_round() {
  ++step_.index;
  report();
}

void Executor::report() {
  constexpr std::uint32_t reports_between_checks = 8;
  if (++reports_ % reports_between_checks == 0) {
    context_.thresholds = thresholds_for(threads_.count());
  }
  session_->report_round(step_.index);
}

Counts Executor::count_and_compact(const FrontierState& frontier, const Adjacency& lists) const {
  const Offset words = context_.words;
  const FrontierBuffers& side = frontier.current;
  // A short list that lacks only these lists' degrees needs no pass over all vertices.
  if (frontier.listed && frontier.counts.vertices * word_weight * threads_.count() <= words) {
    Counts counts{};
    for (; counts.vertices < frontier.counts.vertices; ++counts.vertices) {
      side.starts[counts.vertices] = counts.edges;
      counts.edges += lists.degree(side.list[counts.vertices]);
    }
    return counts;
  }

  const Offset tasks = Threads::tasks_for(words * word_weight);
  // Goes through a task's members with running counts, and returns where that ends.
  const auto scan = [&](Offset task, Counts counts, auto body) {
    const Offset end = task_begin(task + 1, tasks, words);
    for (Offset word = task_begin(task, tasks, words); word < end; ++word) {
      frontier.next.bits[word] = 0;
      for_each_bit(word, side.bits[word], [&](Vertex v) {
        body(v, counts);
        counts = counts + Counts{1, lists.degree(v)};
      });
    }
    return counts;
  };

  std::vector<Counts> before(tasks + 1);
  threads_.run(tasks,
               [&](Offset task) { before[task + 1] = scan(task, {}, [](Vertex, Counts) {}); });
  std::partial_sum(before.begin(), before.end(), before.begin());
  if (before.back().vertices > frontier.capacity) return before.back();
  threads_.run(tasks, [&](Offset task) {
    scan(task, before[task], [&](Vertex v, Counts place) {
      side.list[place.vertices] = v;
      side.starts[place.vertices] = place.edges;
    });
  });
  return before.back();
}

void Executor::begin_collecting() {
  collected_ = {};
  run_count_ = 0;
  runs_.resize(Threads::few_tasks);
}

void Executor::end_task(const FrontierState& frontier, const Adjacency& lists,
                        std::vector<Vertex>& stage, Offset task, Offset tasks) {
  if (task == 0) run_count_ = tasks;
  admit(frontier, stage);
  Run& run = runs_[task];
  run.vertices.assign(stage.begin(), stage.end());
  run.degrees.clear();
  for (const Vertex v : stage) {
    __builtin_prefetch(lists.begin(v));
    run.degrees.push_back(lists.degree(v));
  }
  stage.clear();

  const FrontierBuffers& side = frontier.current;
  const Offset end = task_begin(task + 1, tasks, frontier.counts.vertices);
  for (Offset i = task_begin(task, tasks, frontier.counts.vertices); i < end; ++i) {
    atomic::poke<Word>(side.bits + side.list[i] / word_bits, 0);
  }
}

bool Executor::join_runs(const FrontierState& frontier) {
  const FrontierBuffers side = frontier.next;
  Counts place = collected_;
  for (const Run& run : std::span(runs_).first(run_count_)) {
    const bool fits = place.vertices + run.vertices.size() <= frontier.capacity;
    for (std::size_t i = 0; i < run.vertices.size(); ++i) {
      if (fits) {
        side.list[place.vertices] = run.vertices[i];
        side.starts[place.vertices] = place.edges;
      }
      place = place + Counts{1, run.degrees[i]};
    }
  }
  collected_ = place;
  return run_count_ > 0;
}

void Executor::append(const FrontierState& frontier, const Adjacency& lists,
                      std::vector<Vertex>& stage) {
  const FrontierBuffers& side = frontier.next;
  admit(frontier, stage);
  Counts ours{stage.size(), 0};
  for (const Vertex v : stage) ours.edges += lists.degree(v);

  std::unique_lock lock(collecting_);
  Counts place = std::exchange(collected_, collected_ + ours);
  lock.unlock();
  if (place.vertices + ours.vertices <= frontier.capacity) {
    for (const Vertex v : stage) {
      side.list[place.vertices] = v;
      side.starts[place.vertices] = place.edges;
      place = place + Counts{1, lists.degree(v)};
    }
  }
  stage.clear();
}

void Executor::clear_current(const FrontierState& frontier) const {
  const FrontierBuffers& side = frontier.current;
  if (frontier.counts.vertices * word_weight > context_.words) {
    for_each(context_.words, [&](Offset word) { side.bits[word] = 0; });
    return;
  }
  for (Offset i = 0; i < frontier.counts.vertices; ++i) side.bits[side.list[i] / word_bits] = 0;
}

Offset Executor::stages_in_use() const {
  Offset count = stages_.size();
  while (count > 0 && stages_[count - 1].vertices.empty()) --count;
  return count;
}

}  // namespace yoke::graph::detail::cpu
