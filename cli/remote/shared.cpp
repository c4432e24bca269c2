#include "shared.hpp"

#include <utility>

#include <yoke/core/error.hpp>

#include "../common/report.hpp"

namespace yoke::cli {

void on_remote_run(const Command& command, std::function<void()> action) {
  command.on_run_alone([action = std::move(action)] {
    try {
      action();
    } catch (const InputError& error) {
      throw InputError(printable(error.what()));
    } catch (const OutputError& error) {
      throw OutputError(printable(error.what()));
    } catch (const Error& error) {
      throw Error(printable(error.what()));
    }
  });
}

void require_remote_build() {
#if !YOKE_HAS_REMOTE
  throw Error(
      "this build cannot lend or borrow GPUs; build Yoke where the CUDA 13 toolkit is installed, "
      "which needs no GPU");
#endif
}

Value server_address(remote::Place& target) {
  return {"HOST:PORT", [&target](const std::string& text) {
            target = remote::parse_place(text);
            if (target.is_local() || text.find('/') != std::string::npos) {
              throw InputError("'" + text + "' is not a server's address; write HOST:PORT");
            }
          }};
}

void add_token_flag(const Command& command, std::filesystem::path& target,
                    const std::string& help) {
  command.option("--token-file", text(target, "FILE"), help);
}

}  // namespace yoke::cli
