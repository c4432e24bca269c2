#include <algorithm>
#include <array>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <yoke/core/error.hpp>
#include <yoke/io/output_file.hpp>
#include <yoke/remote/broker/command.hpp>
#include <yoke/remote/broker/job_folder.hpp>
#include <yoke/remote/broker/text.hpp>
#include <yoke/remote/jobs/environment.hpp>
#include <yoke/remote/jobs/posted_place.hpp>
#include <yoke/remote/wire/address.hpp>
#include <yoke/remote/wire/token.hpp>

namespace yoke::remote::detail::broker {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds longest_dial{10};
constexpr std::chrono::seconds longest_silence{120};
constexpr std::chrono::seconds longest_pause{15};

fs::path home_of(std::int64_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  ::getpwuid_r(static_cast<uid_t>(user), &entry, strings.data(), strings.size(), &found);
  if (found == nullptr)
    throw Error(fmt::format("user {} has no home; give the broker --share", user));
  return found->pw_dir;
}

/// Throws Error unless the token can be read and each lender can be reached from here.
void add_loans(JobOptions& options, const std::vector<SlurmJob>& jobs, const SlurmJob& job,
               const Record& record) {
  if (job.nodes != record.node)
    throw Error(fmt::format("it does not run on {} alone", record.node));
  const SlurmJob* const placeholder = holders_of(jobs, job, record, 0).with_device();
  const PlaceholderStatus reported =
      placeholder == nullptr ? PlaceholderStatus() : status_of(*placeholder);
  if (reported.address.empty()) throw Error("its placeholder is gone");
  options.places_folder = reported.detail;
  options.token_file = token_in(options.places_folder);
  Token::read(options.token_file);

  const auto own = static_cast<int>(record.own_gpus());
  for (int gpu = 0; gpu < own; ++gpu) options.places.push_back({.gpu = gpu});
  for (int ordinal = own; ordinal < own + std::ssize(record.leases); ++ordinal) {
    const auto place = posted_place(options.places_folder, ordinal);
    if (!place) throw Error(fmt::format("{} has no place for GPU {}", reported.detail, ordinal));
    dial(*place, longest_dial);
    options.places.push_back(*place);
  }
  take_unused_mark(options.places_folder);
}

/// A controller that is restarting must not cost the job its run.
std::vector<SlurmJob> await_own_jobs() {
  const auto deadline = std::chrono::steady_clock::now() + longest_silence;
  for (std::chrono::seconds pause{1};; pause = std::min(2 * pause, longest_pause)) {
    try {
      return read_own_jobs();
    } catch (const MissingCommand&) {
      throw;
    } catch (const Error&) {
      if (std::chrono::steady_clock::now() >= deadline) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

void use_borrowed_gpus_of(SlurmJobId id, JobOptions& options) {
  std::vector<SlurmJob> jobs;
  try {
    jobs = await_own_jobs();
  } catch (const Error& error) {
    throw Error(
        fmt::format("cannot ask Slurm if job {} has borrowed GPUs: {}. If it has not, name "
                    "its own with --server local",
                    id, error.what()));
  }
  const SlurmJob* const job = find_job(jobs, id);
  const auto record = job == nullptr ? std::nullopt : record_of(*job);
  if (!record || !record->is_lowered(*job)) return;
  try {
    add_loans(options, jobs, *job, *record);
  } catch (const Error& error) {
    requeue_job(id);
    throw Error(fmt::format("job {} is requeued, as it cannot use its borrowed GPUs: {}", id,
                            error.what()));
  }
}

}  // namespace

fs::path folder_of(const fs::path& share, std::int64_t user, const PlaceholderId& placeholder_id) {
  return (share.empty() ? home_of(user) : share) /
         fmt::format(".yoke-{}-{}", placeholder_id.job, placeholder_id.ticket);
}

fs::path make_folder(const fs::path& share, const PlaceholderId& placeholder_id) {
  fs::path folder = folder_of(share, ::getuid(), placeholder_id);
  struct stat status{};
  if ((::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
      ::lstat(folder.c_str(), &status) != 0) {
    throw Error(fmt::format("cannot make {}: {}; give the broker a --share that users can write to",
                            folder.string(), describe_errno()));
  }
  if (!S_ISDIR(status.st_mode) || status.st_uid != ::getuid() ||
      (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    throw Error(fmt::format("{} is not a folder of this user's alone", folder.string()));
  }
  return folder;
}

void remove_folder(const fs::path& folder, std::int64_t user) {
  const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!opened || ::fstat(opened.get(), &status) != 0 || status.st_uid != user) return;
  // By its descriptor, so that what is removed is in the folder that was checked.
  const fs::path checked = fmt::format("/proc/self/fd/{}", opened.get());
  std::error_code error;
  for (fs::directory_iterator file(checked, error); file != fs::directory_iterator();
       file.increment(error)) {
    ::unlink(file->path().c_str());
  }
  ::rmdir(folder.c_str());
}

fs::path token_in(const fs::path& folder) { return folder / "token"; }

void mark_as_unused(const fs::path& folder) { io::OutputFile(folder / "unused").commit(); }

bool take_unused_mark(const fs::path& folder) { return ::unlink((folder / "unused").c_str()) == 0; }

void post_place(const fs::path& folder, int ordinal, const Place& place) {
  io::OutputFile file(place_file(folder, ordinal));
  file.write(to_string(place) + '\n');
  file.commit();
}

void use_borrowed_gpus(JobOptions& options) {
  const auto id = to_number(variable("SLURM_JOB_ID"));
  if (id && options.places.empty()) use_borrowed_gpus_of(*id, options);
}

}  // namespace yoke::remote::detail::broker
