#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include <yoke/remote/policy/request.hpp>

namespace yoke::remote::detail {

/// The waiting jobs of a trace, each known by its place in the order of submission.
///
/// It finds a job to backfill without asking about each. Jobs of one shape differ only in their
/// limits, and one that is refused would be refused with a longer limit. So each shape has a tree
/// of shortest limits, and one refusal rules out a whole branch.
class Queue {
 public:
  using Test = std::function<bool(const JobRequest&)>;

  /// For all the jobs that will come. Their requests have no filters.
  Queue(std::size_t jobs, const std::function<JobRequest(std::size_t)>& request_at);

  /// The next job joins the queue.
  void submit();
  void remove(std::size_t place);

  [[nodiscard]] std::size_t submitted() const { return submitted_; }

  // As yoke/remote/policy/walk.hpp describes.
  [[nodiscard]] std::size_t head() const { return next(end()); }
  [[nodiscard]] std::size_t next(std::size_t place) const { return entries_[place].next; }
  [[nodiscard]] std::size_t end() const { return entries_.size() - 1; }
  [[nodiscard]] JobRequest request(std::size_t place) const;
  [[nodiscard]] std::size_t first_from(std::size_t place, const Test& admits) const;

 private:
  /// The jobs that ask for the same, but for their limits.
  struct Line {
    JobRequest shape;
    std::vector<std::size_t> places;
    /// A binary tree with its root at 1 and a leaf for each place: the shortest limit of those
    /// that wait, or `never`.
    std::vector<double> shortest;

    [[nodiscard]] std::size_t leaves() const { return shortest.size() / 2; }
    [[nodiscard]] bool empty() const { return shortest[1] == never; }
    void set(std::size_t leaf, double limit);
  };

  struct Entry {
    Line* line = nullptr;
    std::size_t leaf = 0;
    double limit = 0;
    std::size_t previous = 0;
    std::size_t next = 0;
  };

  class Search;

  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, bool>, Line> lines_;
  std::vector<const Line*> occupied_;
  std::vector<Entry> entries_;  ///< Those that wait form a ring with an extra one, at end().
  std::size_t submitted_ = 0;
};

}  // namespace yoke::remote::detail
