#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include <yoke/remote/simulator/queue.hpp>

namespace yoke::remote::detail {

/// Looks in one line for the first job in a range of places that is admitted.
class Queue::Search {
 public:
  Search(const Line& line, const Test& test, std::size_t from, std::size_t before)
      : line_(&line), test_(&test), request_(line.shape), from_(from), before_(before) {}

  std::optional<std::size_t> first() { return first_under(1, 0, line_->leaves()); }

 private:
  std::optional<std::size_t> first_under(std::size_t branch, std::size_t leaf, std::size_t leaves) {
    const double limit = line_->shortest[branch];
    if (limit >= refused_) return std::nullopt;
    const std::vector<std::size_t>& places = line_->places;
    const std::size_t last = std::min(leaf + leaves, places.size()) - 1;
    if (places[leaf] >= before_ || places[last] < from_ || !admits(limit)) return std::nullopt;
    if (leaves == 1) return places[leaf];
    const std::size_t half = leaves / 2;
    if (const auto place = first_under(2 * branch, leaf, half)) return place;
    return first_under((2 * branch) + 1, leaf + half, half);
  }

  bool admits(double limit) {
    if (limit <= admitted_) return true;
    request_.limit = limit;
    const bool is_admitted = (*test_)(request_);
    (is_admitted ? admitted_ : refused_) = limit;
    return is_admitted;
  }

  const Line* line_;
  const Test* test_;
  JobRequest request_;
  std::size_t from_;
  std::size_t before_;
  double admitted_ = already;  ///< The longest limit known to be.
  double refused_ = never;     ///< The shortest known to be.
};

void Queue::Line::set(std::size_t leaf, double limit) {
  std::size_t branch = leaves() + leaf;
  shortest[branch] = limit;
  for (branch /= 2; branch > 0; branch /= 2) {
    shortest[branch] = std::min(shortest[2 * branch], shortest[(2 * branch) + 1]);
  }
}

Queue::Queue(std::size_t jobs, const std::function<JobRequest(std::size_t)>& request_at) {
  entries_.reserve(jobs + 1);
  for (std::size_t place = 0; place < jobs; ++place) {
    const JobRequest request = request_at(place);
    Line& line = lines_[{request.nodes, request.gpus, request.fewer_on_last, request.may_borrow}];
    if (line.places.empty()) line.shape = request;
    entries_.push_back({.line = &line, .leaf = line.places.size(), .limit = request.limit});
    line.places.push_back(place);
  }
  entries_.push_back({.previous = jobs, .next = jobs});
  for (auto& [key, line] : lines_) {
    line.shortest.assign(2 * std::bit_ceil(line.places.size()), never);
  }
}

void Queue::submit() {
  const std::size_t place = submitted_++;
  Entry& entry = entries_[place];
  entry.previous = std::exchange(entries_[end()].previous, place);
  entry.next = std::exchange(entries_[entry.previous].next, place);
  if (entry.line->empty()) occupied_.push_back(entry.line);
  entry.line->set(entry.leaf, entry.limit);
}

void Queue::remove(std::size_t place) {
  const Entry& entry = entries_[place];
  entries_[entry.previous].next = entry.next;
  entries_[entry.next].previous = entry.previous;
  entry.line->set(entry.leaf, never);
  if (entry.line->empty()) std::erase(occupied_, entry.line);
}

JobRequest Queue::request(std::size_t place) const {
  JobRequest request = entries_[place].line->shape;
  request.limit = entries_[place].limit;
  return request;
}

std::size_t Queue::first_from(std::size_t place, const Test& admits) const {
  std::size_t best = end();
  for (const Line* line : occupied_)
    best = Search(*line, admits, place, best).first().value_or(best);
  return best;
}

}  // namespace yoke::remote::detail
