#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <yoke/remote/jobs.hpp>
#include <yoke/remote/loans.hpp>

/// What the commands of `yoke remote` print, for people and for programs.
namespace yoke::cli {

struct Lender {
  remote::Place place;
  std::vector<remote::Loan> loans;
};

std::string status_as_text(const std::vector<remote::JobStatus>& jobs,
                           const std::vector<Lender>& servers);
std::string status_as_json(const std::vector<remote::JobStatus>& jobs,
                           const std::vector<Lender>& servers);

std::string moves_as_text(const std::string& job, const std::vector<remote::Move>& moves);
std::string moves_as_json(const std::string& job, const std::vector<remote::Move>& moves);

struct Drain {
  remote::Place server;
  remote::Place to;
  std::vector<remote::Departure> departures;
};

std::string drain_as_text(const Drain& drain);
std::string drain_as_json(const Drain& drain);

}  // namespace yoke::cli
