#include "checkpoint.hpp"

#include <fstream>
#include <string>
#include <system_error>

#include <yoke/core/error.hpp>

#include "../common/terminal.hpp"

namespace yoke::cli {
namespace {

namespace fs = std::filesystem;

/// Not a pipe or a device, nor a name for a descriptor, which may stand for a file elsewhere.
bool is_ordinary_file(const fs::path& path) {
  const fs::path folder = path.parent_path();
  if (folder == "/dev" || folder == "/dev/fd" || folder == "/proc/self/fd") return false;
  return !fs::exists(path) || fs::is_regular_file(path);
}

bool holds_something_else(const fs::path& path) {
  std::string head(256, '\0');
  const auto length = std::ifstream(path).read(head.data(), std::ssize(head)).gcount();
  return length > 0 && head.find("yoke-geo-checkpoint") == std::string::npos;
}

}  // namespace

fs::path checkpoint_path(const CheckpointFlags& flags, Job& job) {
  fs::path path = flags.file;
  const io::OutputFile* model = job.output();
  if (path.empty() && model != nullptr && !model->is_standard_output() &&
      is_ordinary_file(model->path())) {
    path = model->path().string() + ".checkpoint";
  }
  if (path.empty() && flags.resume) {
    throw InputError("--resume",
                     "a checkpoint lies beside the model; give the same -o FILE as before, or "
                     "--checkpoint FILE");
  }
  if (job.further_output("--checkpoint", path) && !is_ordinary_file(path)) {
    throw InputError(path.string(), "a checkpoint must be an ordinary file");
  }
  if (!path.empty() && holds_something_else(path)) {
    throw InputError(path.string(),
                     "this is not a checkpoint; remove it, or give --checkpoint another name");
  }
  return path;
}

void announce_checkpoint(const fs::path& path, bool resume) {
  if (path.empty() || resume == fs::exists(path)) return;
  note(path.string() + (resume ? ": there is no such checkpoint, so the fit starts afresh"
                               : ": replacing the checkpoint of an earlier fit, which --resume "
                                 "would have carried on from"));
}

void remove_checkpoint(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::remove(path, error);
  if (error) warn(path.string() + ": cannot be removed: " + error.message());
}

}  // namespace yoke::cli
