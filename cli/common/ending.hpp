#pragma once

namespace yoke::cli {

/// From now on Ctrl-C, SIGTERM, SIGHUP and an exception that nothing can catch each end the process
/// with a line that says so, and without its unfinished files. A closed pipe and a limit on the
/// size of files make a write fail, instead of killing the process.
void prepare_for_sudden_ends();

/// Says what the exception being handled is, and returns the exit status for it. If the reader of
/// standard output has left, as `head` does, it ends the process quietly by SIGPIPE instead.
int report_failure() noexcept;

}  // namespace yoke::cli
