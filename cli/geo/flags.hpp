#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <yoke/geo/execution.hpp>
#include <yoke/geo/model.hpp>
#include <yoke/geo/table.hpp>

#include "../common/command.hpp"

/// The flags that more than one of the geo commands takes.
namespace yoke::cli {

struct DataFlags {
  std::filesystem::path file;
  geo::ReadTableOptions table;

  /// The files that these flags name, with some `others`.
  [[nodiscard]] std::vector<std::filesystem::path> inputs(
      std::vector<std::filesystem::path> others = {}) const;
};

/// A fitted model to work with.
struct ModelFlags {
  std::filesystem::path file;
  std::string variable;

  /// Throws InputError if there is none.
  void require() const;
};

struct CovarianceFlags {
  geo::Covariance covariance;
  std::optional<geo::Anisotropy> anisotropy;
  geo::SomeParameters parameters;

  /// The one that was chosen, or that the parameters imply.
  [[nodiscard]] geo::Anisotropy resolved_anisotropy() const;
};

struct ExecutionFlags {
  geo::Execution execution;
  std::optional<double> accuracy;
  std::filesystem::path plan;
  std::filesystem::path trace;

  /// Throws InputError for flags that do not go together.
  void check() const;
};

/// Names with commas between them.
Value names(std::vector<std::string>& target, std::string shape);

/// Finite numbers with commas between them.
Value numbers(std::vector<double>& target, std::string shape, double least);

/// The argument DATA, and `add_table_flags`.
void add_data_flags(const Command& command, DataFlags& flags);
void add_table_flags(const Command& command, geo::ReadTableOptions& table);
void add_model_flags(const Command& command, ModelFlags& flags);
/// --trend, --distance and --transform.
void add_form_flags(const Command& command, geo::Form& form, geo::ReadTableOptions& table);
/// --covariance, --anisotropy, and a flag for each kind of parameter of any model.
void add_covariance_flags(const Command& command, CovarianceFlags& flags);
void add_report_flag(const Command& command, std::filesystem::path& page);
void add_tile_flag(const Command& command, std::size_t& tile);
void add_execution_flags(const Command& command, ExecutionFlags& flags);

}  // namespace yoke::cli
