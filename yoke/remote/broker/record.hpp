#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <yoke/remote/broker/slurm.hpp>

/// What we write into Slurm's fields: a job's record, and a placeholder's name and comment.
namespace yoke::remote::detail::broker {

/// One borrowed device. Each placeholder that is to hold it has the next turn.
struct BorrowedDevice {
  std::string node;
  std::int64_t turn = 0;
  UnixTime since = 0;     ///< When a move last began or failed.
  std::string next_node;  ///< Where the successor, of the last turn, runs or waits; or empty.
  std::int64_t last_turn = 0;

  [[nodiscard]] bool is_moving() const { return !next_node.empty(); }
};

enum class Stage : std::uint8_t { holding, lowered, running, resting, spent };

/// A borrowing job's state. It is written before the change that it describes, in a field that the
/// job's user cannot alter.
struct Record {
  Stage stage = Stage::holding;
  std::string ticket;
  UnixTime since = 0;
  std::int64_t tries = 0;
  std::int64_t restarts = 0;

  // The first request.
  std::string field;
  std::string request;
  std::string pin;
  Minutes limit = unlimited;

  Minutes grown = unlimited;
  std::string node;
  std::string model;
  std::vector<BorrowedDevice> leases;
  /// The host memory of each placeholder. It is 0 in a record that does not have this key.
  std::int64_t megabytes = 0;

  [[nodiscard]] bool is_active() const { return stage < Stage::resting; }
  [[nodiscard]] std::int64_t own_gpus() const;
  /// Whether the job now has the smaller request, and so depends on its loans.
  [[nodiscard]] bool is_lowered(const SlurmJob& job) const;
};

/// Throws Error if it is damaged or of another version.
std::optional<Record> record_of(const SlurmJob& job);
/// None if the job does not borrow or is over, and also if its record cannot be read.
std::optional<Record> active_record_of(const SlurmJob& job);
/// The job's AdminComment with this record, and its other words.
std::string admin_comment_with(const SlurmJob& job, const Record& record);

/// Identifies a placeholder. It is stored as the name of the placeholder's Slurm job.
struct PlaceholderId {
  SlurmJobId job = 0;
  std::string ticket;
  std::int64_t device = 0;  ///< Among the borrowed ones.
  std::int64_t turn = 0;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_wanted_by(const Record& record) const;
  /// Whether the try at borrowing that it belongs to is over. `borrower` is null if it is gone.
  [[nodiscard]] bool is_of_past_try(const SlurmJob* borrower) const;
};

std::optional<PlaceholderId> placeholder_id_of(const std::string& name);

/// The first job with that name that belongs to the borrower's own user, so a forged name can
/// affect only the forger's jobs. Null if there is none.
const SlurmJob* find_placeholder(const std::vector<SlurmJob>& jobs, const SlurmJob& borrower,
                                 const PlaceholderId& placeholder_id);

/// The AdminComment of a placeholder, by which the broker still knows it if its user renames it.
inline constexpr std::string_view placeholder_stamp = "yoke-placeholder";
bool is_stamped(const SlurmJob& job);

/// What in a wanted placeholder's request is not as the broker submitted it; empty if nothing.
/// Slurm lets its user change it while it waits. `threads` are those of a core, all of which Slurm
/// may give it.
std::string alteration_of(const SlurmJob& placeholder, const PlaceholderId& placeholder_id,
                          const Record& record, std::int64_t threads);

/// What a placeholder reports as its failure if it finds that borrowing has spoiled its job's run.
inline constexpr std::string_view refused_step = "Slurm refused one of the job's steps";
inline constexpr std::string_view failed_before_use = "the job failed before it used its loans";

/// A placeholder's status, which it stores in the comment of its Slurm job.
struct PlaceholderStatus {
  /// A placeholder that has been cancelled cannot change its own comment. So it tells how its move
  /// went in that of its successor, as `arrived` or `failed`.
  enum class State : std::uint8_t { none, serving, arrived, leaving, failed };
  State state = State::none;
  std::string address;
  std::string detail;  ///< The job's folder, or the cause of a failure.

  [[nodiscard]] std::string comment() const;
};

PlaceholderStatus status_of(const SlurmJob& placeholder);
/// Whether it is there, and would take a device.
bool is_serving(const SlurmJob* placeholder);

/// The placeholders of one borrowed device. Each is null if Slurm does not know it.
struct Holders {
  const SlurmJob* current = nullptr;
  const SlurmJob* successor = nullptr;

  /// Whether the successor has the device, though the record does not say so yet.
  [[nodiscard]] bool has_moved() const;
  [[nodiscard]] const SlurmJob* with_device() const { return has_moved() ? successor : current; }
};

Holders holders_of(const std::vector<SlurmJob>& jobs, const SlurmJob& borrower,
                   const Record& record, std::int64_t device);

}  // namespace yoke::remote::detail::broker
