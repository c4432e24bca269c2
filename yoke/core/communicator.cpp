#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include <yoke/core/communicator.hpp>
#include <yoke/core/error.hpp>

namespace yoke::detail {
namespace {

constexpr int yields_before_sleep = 200;

/// Where the threads leave messages for each other.
class PostOffice {
 public:
  explicit PostOffice(int ranks) : boxes_(ranks) {}

  [[nodiscard]] int ranks() const { return static_cast<int>(boxes_.size()); }

  std::vector<Message> exchange(int rank, std::vector<Message> outgoing) {
    boxes_[rank] = std::move(outgoing);
    wait_for_all();
    std::vector<Message> incoming;
    incoming.reserve(boxes_.size());
    for (auto& box : boxes_) incoming.push_back(std::move(box[rank]));
    wait_for_all();
    return incoming;
  }

  void fail(std::exception_ptr failure) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::move(failure);
    changed_.notify_all();
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void wait_for_all() {
    std::unique_lock lock(mutex_);
    const std::uint64_t all_here = (arrivals_ / boxes_.size() + 1) * boxes_.size();
    if (++arrivals_ == all_here) changed_.notify_all();
    // The others are usually close behind, and waking from sleep takes longer than a small step.
    lock.unlock();
    for (int i = 0; i < yields_before_sleep && arrivals_ < all_here; ++i) std::this_thread::yield();
    lock.lock();
    changed_.wait(lock, [&] { return arrivals_ >= all_here || failure_; });
    if (arrivals_ < all_here) throw Cancelled();
  }

  std::vector<std::vector<Message>> boxes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<std::uint64_t> arrivals_ = 0;
  std::exception_ptr failure_;
};

class ThreadCommunicator final : public Communicator {
 public:
  ThreadCommunicator(PostOffice& office, int rank) : office_(&office), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return office_->ranks(); }
  std::vector<Message> exchange(std::vector<Message> outgoing) override {
    return office_->exchange(rank_, std::move(outgoing));
  }

 private:
  PostOffice* office_;
  int rank_;
};

}  // namespace

void run_ranks(int ranks, const std::function<void(Communicator&)>& body) {
  PostOffice office(ranks);
  const auto run_rank = [&](int rank) {
    ThreadCommunicator communicator(office, rank);
    body(communicator);
  };
  const auto guarded = [&](const auto& work) {
    try {
      work();
    } catch (...) {
      office.fail(std::current_exception());
    }
  };
  {
    std::vector<std::jthread> others;
    guarded([&] {
      for (int rank = 1; rank < ranks; ++rank) {
        others.emplace_back([&, rank] { guarded([&] { run_rank(rank); }); });
      }
      run_rank(0);
    });
  }
  office.rethrow_failure();
}

}  // namespace yoke::detail
