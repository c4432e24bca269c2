#pragma once

#include <filesystem>

#include <yoke/core/types.hpp>
#include <yoke/io/graph_file.hpp>
#include <yoke/spgemm/options.hpp>

#include "../common/command.hpp"
#include "../common/flags.hpp"

namespace yoke::cli {

struct SpgemmFlags {
  std::filesystem::path a;
  std::filesystem::path b;  ///< Empty means A.
  bool transpose_a = false;
  bool transpose_b = false;
  spgemm::SemiringInfo semiring = spgemm::built_in_semirings().front();
  bool single_precision = false;
  bool real = false;
  bool general = false;
  bool triples = false;
  io::ReadGraphOptions table;

  std::filesystem::path mask;
  bool complement_mask = false;
  bool drop_diagonal = false;
  bool drop_zeros = false;
  double drop_below = 0;
  Index keep_top = 0;
  spgemm::RankBy rank_by = spgemm::RankBy::magnitude;

  bool deterministic = false;
  bool reuse = false;
  CommonFlags common;

  /// Whether the size of the product decides where it is made. Under a cap, a GPU can do more.
  [[nodiscard]] bool chooses_device() const;
  /// Whether the operands are tables of names.
  [[nodiscard]] bool reads_triples() const;
  /// Whether -o is such a table.
  [[nodiscard]] bool writes_triples() const;
};

void add_spgemm_flags(const Command& command, SpgemmFlags& flags);

/// Throws InputError for flags that do not go together.
void check_spgemm_flags(const SpgemmFlags& flags);

}  // namespace yoke::cli
