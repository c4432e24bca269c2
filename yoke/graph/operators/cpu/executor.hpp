#pragma once

#include <mutex>
#include <vector>

#include <yoke/graph/operators/cpu/fold.hpp>
#include <yoke/graph/operators/cpu/threads.hpp>
#include <yoke/graph/operators/executor.hpp>
#include <yoke/graph/operators/session.hpp>

namespace yoke::graph::detail::cpu {

/// The CPU's threads as an executor; see operators/executor.hpp. The calling thread alone runs
/// `perform`.
class Executor {
 public:
  static constexpr bool lists_as_it_filters = false;
  static constexpr bool meets_ghosts = true;

  explicit Executor(RunContext& session);

  [[nodiscard]] const StepContext& context() const { return context_; }
  [[nodiscard]] Step step() const { return step_; }
  void next_round();
  /// Gives the caller a chance to cancel.
  void report();
  void aim(const RoundState& round_state) {
    step_.index = round_state.round;
    context_.tuning.direction = round_state.direction;
    context_.words = round_state.words;
    context_.may_follow = round_state.may_follow;
  }

  template <class State>
  [[nodiscard]] State& state(SetRef<State> ref) const {
    return ref.owner->state;
  }

  template <class Change>
  void once(Change change) const {
    change();
  }

  template <class T>
  void publish(T* place, const T& value) const {
    *place = value;
  }

  template <class T, class Rule, class Body>
  T reduce(Offset size, Rule rule, Body body, Offset weight = 1) const {
    const Offset tasks = Threads::tasks_for(size * weight);
    return threads_.reduce<T>(tasks, rule, [&](Offset task) {
      const Offset end = task_begin(task + 1, tasks, size);
      T total = Rule::template identity<T>();
      for (Offset i = task_begin(task, tasks, size); i < end; ++i) total = rule(total, body(i));
      return total;
    });
  }

  template <class Body>
  void for_each(Offset size, Body body) const {
    reduce<None>(size, Discard{}, [&](Offset i) {
      body(i);
      return None{};
    });
  }

  template <class Rule, class Value, class Finish, class TotalRule>
  auto fold(const Walk& work, Rule rule, Value value, Finish finish, TotalRule total_rule) const {
    using Total = ResultOf<Finish, Vertex, ResultOf<Value, Edge>>;
    return work.split ? fold_equal_shares<Total>(threads_, work, rule, value, finish, total_rule)
                      : fold_whole_lists<Total>(threads_, work, rule, value, finish, total_rule);
  }

  template <class Candidates, class Keep, class Settle>
  Counts filter_bitmap(const Adjacency& lists, Candidates candidates, Keep keep,
                       Settle settle) const {
    const auto filter_word = [&](Offset word) {
      const Word offered = candidates(word);
      Word kept = 0;
      Counts counts{};
      for_each_bit(word, offered, [&](Vertex v) {
        if (!keep(v)) return;
        kept |= bit_of(v);
        counts = counts + Counts{1, lists.degree(v)};
      });
      settle(word, offered, kept);
      return counts;
    };
    return reduce<Counts>(context_.words, combine::sum, filter_word, word_weight);
  }

  template <class Wants, class Visit>
  Counts pull(const FrontierState& frontier, const Edges& edges, Wants wants, Visit visit) const {
    const Word* const bits = frontier.current.bits;
    const Adjacency in = edges.in;
    const auto is_accepted = [&](Vertex v) {
      if (!wants(v)) return false;
      bool accepted = false;
      for (Offset e = in.offsets[v], end = in.offsets[v + 1]; e < end; ++e) {
        if (!has_bit(bits, in.neighbours[e])) continue;
        accepted |= visit(Edge{in.neighbours[e], v, e, in.weight(e)});
        if (!wants(v)) break;
      }
      return accepted;
    };
    return filter_bitmap(
        edges.out, [&, this](Offset word) { return bits_below(word, context_.owned); }, is_accepted,
        [&](Offset word, Word, Word kept) { frontier.next.bits[word] = kept; });
  }

  [[nodiscard]] Counts count_and_compact(const FrontierState& frontier,
                                         const Adjacency& lists) const;

  template <class Near, class Follow, class Produce>
  Collected collect(const FrontierState& frontier, const Adjacency& lists, Near is_near,
                    Follow follow, Produce produce) {
    const auto hand_in = [&, this](std::vector<Vertex>& stage) {
      std::erase_if(stage, [&](Vertex v) { return !is_near(v); });
      append(frontier, lists, stage);
    };
    // The few tasks of a small step finish their own finds, so that it wakes the threads only once.
    begin_collecting();
    if constexpr (given<Follow>) threads_.follows_up = follow.rounds > 0;
    threads_.after_each_of_few = [&, this](Offset task, Offset tasks) {
      Stage& stage = stages_[yoke::detail::worker()];
      if constexpr (given<Follow>) follow_up(stage, lists, is_near, follow);
      std::erase_if(stage.vertices, [&](Vertex v) { return !is_near(v); });
      end_task(frontier, lists, stage.vertices, task, tasks);
    };
    produce(*this, [&, this](Vertex v) {
      std::vector<Vertex>& stage = stages_[yoke::detail::worker()].vertices;
      __builtin_prefetch(lists.offsets + v);
      stage.push_back(v);
      if (stage.size() == stage_size) hand_in(stage);
    });
    threads_.after_each_of_few = nullptr;
    threads_.follows_up = false;
    if (!join_runs(frontier)) {
      threads_.run(stages_in_use(),
                   [&, this](Offset thread) { hand_in(stages_[thread].vertices); });
      clear_current(frontier);
    }
    return {collected_, true};
  }

  template <class Rule, class Value, class Finish>
  void intersect(const Members& members, const Adjacency& lists, Rule rule, Value value,
                 Finish finish) const {
    intersect_lists(threads_, members, lists, context_.words, rule, value, finish);
  }

  template <class Produce>
  Offset count(Produce produce) const {
    Offset drawn = 0;
    produce(*this, [&] { return atomic::add<Offset>(&drawn, 1); });
    return drawn;
  }

 private:
  /// A word of a bitmap is as much work as about this many edges.
  static constexpr Offset word_weight = 4;
  /// The vertices that a thread gathers before it takes the lock on the list.
  static constexpr std::size_t stage_size = 1024;
  /// A thread follows up its own finds while they are this few, with this few edges.
  static constexpr std::size_t follow_size = 1024;
  static constexpr Offset follow_edges = 16384;

  struct alignas(64) Stage {
    std::vector<Vertex> vertices;
    std::vector<Vertex> round;  ///< Those that are being followed up.
  };

  /// What one of a few tasks adds to the next frontier.
  struct alignas(64) Run {
    std::vector<Vertex> vertices;
    std::vector<Vertex> degrees;
  };

  template <class Near, class Visit>
  static void follow_up(Stage& stage, const Adjacency& lists, const Near& is_near,
                        const FollowUp<Visit>& follow) {
    const auto visit = [&](const Edge& edge) {
      if (!follow.visit(edge)) return None{};
      __builtin_prefetch(lists.offsets + edge.target);
      stage.vertices.push_back(edge.target);
      return None{};
    };
    for (unsigned i = 0; i < follow.rounds; ++i) {
      if (stage.vertices.empty() || stage.vertices.size() > follow_size) return;
      Offset edges = 0;
      for (const Vertex v : stage.vertices) {
        __builtin_prefetch(lists.begin(v));
        if (lists.weights != nullptr) __builtin_prefetch(lists.weights + lists.offsets[v]);
        edges += lists.degree(v);
      }
      if (edges > follow_edges) return;
      stage.round.clear();
      stage.round.swap(stage.vertices);
      for (const Vertex v : stage.round) {
        if (is_near(v))
          fold_list(lists, v, lists.offsets[v], lists.offsets[v + 1], Discard{}, visit);
      }
    }
  }

  void begin_collecting();
  /// Makes a stage the task's run, and clears the task's share of the current frontier.
  void end_task(const FrontierState& frontier, const Adjacency& lists, std::vector<Vertex>& stage,
                Offset task, Offset tasks);
  /// Lists the runs in the order of their tasks, so that vertices that were close in one list are
  /// close in the next. False if the step had too many tasks to make runs.
  bool join_runs(const FrontierState& frontier);
  /// Empties a stage into the next frontier.
  void append(const FrontierState& frontier, const Adjacency& lists, std::vector<Vertex>& stage);
  void clear_current(const FrontierState& frontier) const;
  /// One more than the last stage that holds anything.
  [[nodiscard]] Offset stages_in_use() const;

  const RunContext* session_;
  Threads threads_;
  StepContext context_;
  Step step_{};
  std::vector<Stage> stages_;
  std::vector<Run> runs_;
  Offset run_count_ = 0;
  std::uint32_t reports_ = 0;
  std::mutex collecting_;
  Counts collected_{};
};

}  // namespace yoke::graph::detail::cpu
