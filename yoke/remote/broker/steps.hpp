#pragma once

#include <functional>
#include <string>
#include <vector>

#include <yoke/remote/broker/record.hpp>
#include <yoke/remote/broker/snapshot.hpp>

namespace yoke::remote::detail::broker {

/// Takes one borrowing job as far as it can go in one round. Each step is one command of Slurm's,
/// after which the next round can go on from the record alone. A step that fails throws Error.
class Steps {
 public:
  /// The GPUs that it asks for are taken off the snapshot's nodes.
  Steps(SlurmSnapshot& snapshot, const BrokerOptions& options, const SlurmJob& job, Record record)
      : snapshot_(snapshot), options_(options), job_(job), record_(std::move(record)) {}

  /// For a record that is new.
  void borrow();
  /// For an active one.
  void advance();
  /// Undoes the borrowing, unless the job has started.
  void withdraw();

 private:
  void await_placeholders();
  void await_start();
  void watch_run();
  /// False if the job had to be requeued.
  bool watch_device(std::int64_t device);
  bool replace_lender(std::int64_t device);
  void look_into_end();

  void hold(std::int64_t device, std::int64_t turn, const std::string& node);
  void lower();
  void begin_move(std::int64_t device, const std::string& node, const std::string& details);
  void end_move(std::int64_t device, const std::string& step, const std::string& details);
  void extend(const SlurmJob& placeholder);
  void stamp(SlurmJobId placeholder, Minutes limit);
  void requeue(const std::string& cause);
  void give_up(const std::string& cause);
  void rest(Stage stage, const std::string& cause);

  /// Writes the record, with other settings of the job.
  void note(const std::string& step, const std::string& details,
            std::vector<std::string> settings = {});
  void take(const std::string& step, const std::string& details,
            const std::function<void()>& command) const;

  [[nodiscard]] Holders holders(std::int64_t device) const;
  [[nodiscard]] bool has_first_request() const;
  [[nodiscard]] bool has_lowered_request() const;
  /// The time limit that the job gets when its request is lowered.
  [[nodiscard]] Minutes waiting_limit() const;
  /// The least time limit for a placeholder that is yet to start.
  [[nodiscard]] Minutes placeholder_limit() const;
  /// Whether Slurm has requeued the job since this try began.
  [[nodiscard]] bool has_restarted() const;
  [[nodiscard]] bool is_overdue(UnixTime since) const;
  /// Why a job that has not started should not go on with this try; empty if it should.
  [[nodiscard]] std::string setback() const;
  [[nodiscard]] Minutes spare_minutes() const;

  SlurmSnapshot& snapshot_;
  const BrokerOptions& options_;
  const SlurmJob& job_;
  Record record_;
};

}  // namespace yoke::remote::detail::broker
