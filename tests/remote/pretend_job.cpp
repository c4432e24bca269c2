// A job with a real control socket and two made-up devices, which lives until its input ends. It
// refuses to move to a GPU other than the first, and dies if asked to move to the host `fatal`.

#include <cstdio>
#include <cstdlib>

#include <yoke/core/error.hpp>
#include <yoke/remote/jobs/control.hpp>

namespace {

using yoke::remote::JobStatus;
using yoke::remote::MigrateOptions;
using yoke::remote::Move;

JobStatus status() {
  return {.devices = {{.place = {"gpu1", 7463, 1},
                       .model = "Model \x1b[2J\xc2\x9b",
                       .memory_bytes = 3 << 20,
                       .bytes_sent = 2048,
                       .bytes_received = 10,
                       .migrations = 4},
                      {}}};
}

std::vector<Move> move(const MigrateOptions& options) {
  if (options.to.host == "fatal") std::_Exit(1);
  if (options.to.gpu != 0) throw yoke::Error("no room \x1b[2J there");
  const yoke::remote::Place from = status().devices.front().place;
  return {{options.device.value_or(0), from, options.to, 4096, 1024, 2, 1, 0.5, 0.25}};
}

}  // namespace

int main() {
  namespace detail = yoke::remote::detail;
  const std::string name = detail::options_of_this_job().name;
  const detail::ControlSocket socket(name, {status, move});
  std::puts(name.c_str());
  std::fflush(stdout);
  while (std::getchar() != EOF) continue;
}
