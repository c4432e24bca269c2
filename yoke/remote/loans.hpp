#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <yoke/remote/place.hpp>

/// Asking a server what it has lent, and to move its jobs away.
namespace yoke::remote {

/// A device that a server has lent.
struct Loan {
  std::string job;
  std::string client;  ///< Its address.
  int gpu = 0;
  int pid = 0;  ///< Of the server's process for it.
  std::uint64_t memory_bytes = 0;
  std::uint64_t bytes_sent = 0;  ///< By the job.
  std::uint64_t bytes_received = 0;
};

/// An empty `token_file` stands for the default.
std::vector<Loan> list_loans(const Place& server, const std::filesystem::path& token_file = {});

struct Departure {
  std::string job;
  std::string trouble;  ///< Why it stays; empty if it has left.
};

/// Has every job on a server migrate, and waits for them. Meanwhile the server takes no new ones.
/// `to` is as each job's own machine sees it.
std::vector<Departure> drain(const Place& server, const Place& to,
                             const std::filesystem::path& token_file = {});

}  // namespace yoke::remote
