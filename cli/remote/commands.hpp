#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include <yoke/remote/place.hpp>

#include "../common/command.hpp"

namespace yoke::cli {

void add_broker_command(const Command& parent);
void add_serve_command(const Command& parent);
void add_run_command(const Command& parent);
/// `simulate`; geo has a command of that name too.
void add_replay_command(const Command& parent);

// What the commands of `yoke remote` share.

/// As Command::on_run_alone. What `action` throws may quote a peer, so it is made printable.
void on_remote_run(const Command& command, std::function<void()> action);

/// Throws Error if this build cannot lend or borrow GPUs.
void require_remote_build();

/// The life of a process that a server has started for one job.
void work_for_server();

/// A server's address, without a GPU.
Value server_address(remote::Place& target);
void add_token_flag(const Command& command, std::filesystem::path& target, const std::string& help);

}  // namespace yoke::cli
