#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <random>
#include <string>
#include <system_error>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <yoke/core/error.hpp>
#include <yoke/io/output_file.hpp>
#include <yoke/io/streams/bytes.hpp>
#include <yoke/io/streams/compression.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::io {
namespace {

namespace fs = std::filesystem;

/// What a new file gets, less the umask.
constexpr mode_t open_to_all = 0666;

constexpr std::string_view temporary_prefix = ".yoke-";
constexpr std::string_view temporary_suffix = ".tmp";

/// Where a chain of symbolic links ends, even if nothing is there yet.
fs::path follow_links(fs::path path) {
  for (std::error_code error; fs::is_symlink(path, error);) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

bool is_open_as(int descriptor, const struct stat& file) {
  struct stat other{};
  return fstat(descriptor, &other) == 0 && other.st_dev == file.st_dev &&
         other.st_ino == file.st_ino;
}

/// The descriptor of this process that the path stands for, or -1. Opening such a path anew would
/// lose the place in the file, and with it what `>>` was to keep.
int descriptor_named(const fs::path& path, const struct stat& file) {
  if (path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd") {
    const auto number = detail::parse_unsigned(path.filename().string());
    if (number) return static_cast<int>(*number);
  }
  if (path == "/dev/null") return -1;
  if (is_open_as(STDOUT_FILENO, file)) return STDOUT_FILENO;
  return is_open_as(STDERR_FILENO, file) ? STDERR_FILENO : -1;
}

std::vector<std::string_view> extensions_of(OutputFormat format) {
  if (format == OutputFormat::table) return {".csv", ".tsv"};
  if (format == OutputFormat::matrix) return {".mtx", ".npz"};
  if (format == OutputFormat::json) return {".json"};
  return {".html", ".htm"};
}

void refuse_inputs(const fs::path& path, const std::vector<fs::path>& inputs) {
  struct stat file{};
  const int found = path == "-" ? fstat(STDOUT_FILENO, &file) : stat(path.c_str(), &file);
  if (found != 0 || !S_ISREG(file.st_mode)) return;
  for (const fs::path& input : inputs) {
    struct stat other{};
    const int known = input == "-" ? fstat(STDIN_FILENO, &other) : stat(input.c_str(), &other);
    if (known == 0 && other.st_dev == file.st_dev && other.st_ino == file.st_ino) {
      throw InputError(path.string(), "this is an input; give the output another name");
    }
  }
}

}  // namespace

class OutputFile::State {
 public:
  explicit State(fs::path path) : path_(std::move(path)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { discard(); }

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] bool is_standard_output() const { return inherited_ == STDOUT_FILENO; }
  [[nodiscard]] fs::path scratch_folder() const {
    return target_.empty() ? fs::temp_directory_path() : target_.parent_path();
  }

  /// Finds how the path will be written, and proves that it can be.
  void check() {
    if (path_.empty()) throw InputError("the name of the output file is empty");
    if (path_ == "-") {
      inherited_ = STDOUT_FILENO;
      return;
    }
    struct stat file{};
    if (stat(path_.c_str(), &file) == 0) {
      if (S_ISDIR(file.st_mode)) throw InputError(path_, "is a folder; name a file in it");
      inherited_ = descriptor_named(path_, file);
      if (inherited_ >= 0) return;
      if (access(path_.c_str(), W_OK) != 0) fail<InputError>();
      if (!S_ISREG(file.st_mode)) return;
    } else if (errno != ENOENT) {
      fail<InputError>();
    }
    target_ = fs::absolute(follow_links(path_));
    if (!open_temporary()) {
      throw InputError(path_,
                       fmt::format("cannot make a file in {}: {}", target_.parent_path().string(),
                                   detail::system_error_text()));
    }
    can_name_later_ = name_temporary();
    discard();
  }

  void write(std::string_view bytes) {
    open_once();
    // The disk then works while the rest is written, and `commit` has little to wait for.
    if (!target_.empty() && unflushed_ >= flush_interval) {
      sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
      unflushed_ = 0;
    }
    unflushed_ += bytes.size();
    while (!bytes.empty()) {
      const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
      if (count >= 0) {
        bytes.remove_prefix(count);
      } else if (errno != EINTR) {
        abandon();
      }
    }
  }

  void commit() {
    open_once();
    const bool replaces = !target_.empty();
    // Some file systems report that they are full only now.
    if (replaces && fdatasync(descriptor_) != 0 && errno != EINVAL) abandon();
    if (replaces && !name_temporary()) abandon();
    // While it is open, so that discard_unfinished_files() can find it for as long as it is there.
    if (replaces && rename(temporary_.c_str(), target_.c_str()) != 0) abandon();
    temporary_.clear();
    if (close(std::exchange(descriptor_, -1)) != 0) abandon();
    is_over_ = true;
  }

 private:
  static constexpr std::size_t flush_interval = std::size_t{8} << 20;

  template <class Failure>
  [[noreturn]] void fail() const {
    throw Failure(
        fmt::format("{}: cannot be written: {}", path_.string(), detail::system_error_text()));
  }

  /// After one failure the content has a hole, so no later commit may succeed.
  [[noreturn]] void abandon() {
    const int cause = errno;
    discard();
    is_over_ = true;
    errno = cause;
    fail<OutputError>();
  }

  void discard() noexcept {
    if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
    if (!temporary_.empty()) unlink(temporary_.c_str());
    temporary_.clear();
  }

  /// Not before it is needed, since opening a pipe waits for its reader.
  void open_once() {
    if (is_over_) throw OutputError(path_.string() + ": is closed, and cannot be written again");
    if (descriptor_ >= 0) return;
    if (inherited_ >= 0) {
      descriptor_ = fcntl(inherited_, F_DUPFD_CLOEXEC, 0);
    } else if (target_.empty()) {
      descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    } else {
      open_temporary();
    }
    if (descriptor_ < 0) abandon();
  }

  [[nodiscard]] fs::path unused_name() const {
    std::random_device random;
    return target_.parent_path() /
           fmt::format("{}{:08x}{:08x}{}", temporary_prefix, random(), random(), temporary_suffix);
  }

  /// Where the system can, the file has no name, so that even a killed process leaves nothing.
  bool open_temporary() {
    constexpr int flags = O_WRONLY | O_CLOEXEC;
    if (can_name_later_) {
      descriptor_ = open(target_.parent_path().c_str(), flags | O_TMPFILE, open_to_all);
    }
    if (descriptor_ < 0) {
      const fs::path name = unused_name();
      descriptor_ = open(name.c_str(), flags | O_CREAT | O_EXCL, open_to_all);
      if (descriptor_ < 0) return false;
      temporary_ = name;
    }
    keep_owner_and_permissions();
    return true;
  }

  /// As far as this user and this file system allow.
  void keep_owner_and_permissions() const {
    struct stat earlier{};
    if (stat(target_.c_str(), &earlier) != 0) return;
    if (fchown(descriptor_, earlier.st_uid, earlier.st_gid) != 0) {
      std::ignore = fchown(descriptor_, static_cast<uid_t>(-1), earlier.st_gid);
    }
    fchmod(descriptor_, earlier.st_mode & ACCESSPERMS);
  }

  bool name_temporary() {
    if (!temporary_.empty()) return true;
    const fs::path name = unused_name();
    const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0)
      return false;
    temporary_ = name;
    return true;
  }

  fs::path path_;
  fs::path target_;     ///< The regular file to replace; empty if the path is written directly.
  fs::path temporary_;  ///< Empty unless there is a name to remove.
  int inherited_ = -1;
  int descriptor_ = -1;
  std::size_t unflushed_ = 0;
  bool can_name_later_ = true;
  bool is_over_ = false;
};

OutputFile::OutputFile(const fs::path& path, const std::vector<fs::path>& inputs)
    : state_(std::make_unique<State>(path)) {
  refuse_inputs(path, inputs);
  state_->check();
}

OutputFile::OutputFile(OutputFile&&) noexcept = default;
OutputFile& OutputFile::operator=(OutputFile&&) noexcept = default;
OutputFile::~OutputFile() = default;

const fs::path& OutputFile::path() const { return state_->path(); }
bool OutputFile::is_standard_output() const { return state_->is_standard_output(); }
fs::path OutputFile::scratch_folder() const { return state_->scratch_folder(); }
void OutputFile::write(std::string_view bytes) { state_->write(bytes); }
void OutputFile::commit() { state_->commit(); }

void require_written_format(const fs::path& path, OutputFormat format) {
  const std::vector<std::string_view> written = extensions_of(format);
  const std::string extension = detail::extension_of(path);
  const bool is_known = detail::is_one_of(
      extension,
      {".7z",   ".arrow",   ".asc",     ".bz2",     ".csv",     ".db",   ".dbf",    ".dot",
       ".dta",  ".feather", ".geojson", ".geotiff", ".gexf",    ".gml",  ".gpkg",   ".graphml",
       ".grd",  ".grib",    ".h5",      ".hdf5",    ".htm",     ".html", ".img",    ".jpeg",
       ".jpg",  ".json",    ".jsonl",   ".kml",     ".kmz",     ".mat",  ".mtx",    ".nc",
       ".nc4",  ".npy",     ".npz",     ".ods",     ".parquet", ".pdf",  ".pickle", ".pkl",
       ".png",  ".rdata",   ".rds",     ".shp",     ".sqlite",  ".svg",  ".tar",    ".tif",
       ".tiff", ".xls",     ".xlsx",    ".xml",     ".xz",      ".yaml", ".yml",    ".zarr",
       ".zip"});
  const bool can_compress = format == OutputFormat::table || format == OutputFormat::matrix;
  const bool is_misnamed = is_known && std::ranges::count(written, extension) == 0;
  if (!is_misnamed && (can_compress || detail::compression_of(path) == detail::Compression::none))
    return;
  throw InputError(path.string(), fmt::format("Yoke does not write this result as {}; name it {}",
                                              is_misnamed ? extension : path.extension().string(),
                                              fmt::join(written, " or ")));
}

void discard_unfinished_files() noexcept {
  constexpr int max_descriptors = 1024;
  for (int descriptor = 0; descriptor < max_descriptors; ++descriptor) {
    std::array<char, 32> link{"/proc/self/fd/"};
    std::to_chars(link.data() + std::string_view(link.data()).size(), &link.back(), descriptor);
    std::array<char, PATH_MAX> target{};
    if (readlink(link.data(), target.data(), target.size() - 1) < 0) continue;
    const std::string_view path = target.data();
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (name.starts_with(temporary_prefix) && name.ends_with(temporary_suffix))
      unlink(target.data());
  }
}

}  // namespace yoke::io
