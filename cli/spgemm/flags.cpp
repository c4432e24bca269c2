#include "flags.hpp"

#include <string_view>
#include <utility>
#include <vector>

#include <yoke/io/triples.hpp>

#include "../common/devices.hpp"
#include "product.hpp"
#include "table_flags.hpp"

namespace yoke::cli {
namespace {

void add_product_flags(const Command& command, SpgemmFlags& flags) {
  std::vector<std::pair<std::string_view, spgemm::SemiringInfo>> semirings;
  for (const spgemm::SemiringInfo& info : spgemm::built_in_semirings()) {
    semirings.emplace_back(info.name, info);
  }
  command.flag("--transpose-a", flags.transpose_a, "Use the transpose of A");
  command.flag("--transpose-b", flags.transpose_b, "Use the transpose of B");
  command.option("--semiring", one_of(flags.semiring, semirings),
                 "What adding and multiplying mean; by default, the first");
  command.option("--precision",
                 one_of(flags.single_precision, {{"double", false}, {"single", true}}),
                 "Of the values and the arithmetic; by default, double");
  command.flag("--real", flags.real, "Treat integers as real numbers, which may be rounded");
  command.flag("--general", flags.general,
               "Take a file's entries as they are listed, whatever symmetry it declares");
  command.flag("--deterministic", flags.deterministic,
               "The same bits on every run on a GPU, as there always are on the CPU");
  command.flag("--reuse", flags.reuse,
               "Also time a plan's product of new values on the same patterns");
}

void add_thinning_flags(const Command& command, SpgemmFlags& flags) {
  command.option("--mask", text(flags.mask, "FILE"), "Compute only where this matrix has entries");
  command.flag("--complement-mask", flags.complement_mask, "Compute only where the mask has none");
  command.flag("--drop-diagonal", flags.drop_diagonal, "Drop the entries (i, i)");
  command.flag("--drop-zeros", flags.drop_zeros, "Drop entries that equal the semiring's zero");
  command.option("--drop-below", number(flags.drop_below, 0), "Drop entries of smaller magnitude");
  command.option("--keep-top", whole_number(flags.keep_top, 1),
                 "Keep the N best entries of each row");
  command.option("--rank-by",
                 one_of(flags.rank_by, {{"magnitude", spgemm::RankBy::magnitude},
                                        {"value", spgemm::RankBy::value}}),
                 "The best have the largest magnitudes (the default; for\n"
                 "min-plus, the least values), or the greatest values");
}

}  // namespace

void add_spgemm_flags(const Command& command, SpgemmFlags& flags) {
  command.argument(
      text(flags.a, "A"),
      "Matrix Market or SciPy's .npz, or triples as .csv or .tsv; perhaps .gz or .zst");
  command.optional_argument(text(flags.b, "B"), "The same; by default, A");
  add_common_flags(command, flags.common, io::OutputFormat::matrix,
                   "The product, as Matrix Market or, if so named, .npz;\n"
                   "that of triples, as triples unless named .mtx or .npz");
  add_parts_flag(command, flags.common);
  add_product_flags(command.section("The product"), flags);
  add_thinning_flags(command.section("Fewer entries"), flags);
  const Command tables = command.section("Tables of named rows and columns");
  tables.flag("--triples", flags.triples, "The files are such tables, whatever they are called");
  add_table_flags(tables, flags.table, "ROW,COLUMN[,VALUE]");
}

bool SpgemmFlags::chooses_device() const {
  return leave_device_open(common) && common.memory == 0 && !reuse;
}

bool SpgemmFlags::reads_triples() const { return triples || io::is_named_as_triples(a); }

bool SpgemmFlags::writes_triples() const {
  return reads_triples() && !io::is_named_as_matrix(common.output);
}

void check_spgemm_flags(const SpgemmFlags& flags) {
  const auto options = options_of<double>(flags, {});
  spgemm::check_options(options, !flags.mask.empty());
  if (flags.reuse) spgemm::check_plan_options(options);
  for (const std::filesystem::path& other : {flags.b, flags.mask}) {
    const bool differs =
        flags.reads_triples() ? io::is_named_as_matrix(other) : io::is_named_as_triples(other);
    if (!differs) continue;
    throw InputError(other.string(),
                     "a table's rows have names and a matrix's have numbers, which cannot be "
                     "matched; give all the files in one form");
  }
  const io::ReadGraphOptions& table = flags.table;
  const bool describes_table = !table.columns.empty() || table.header || table.quotes ||
                               table.decimal_mark != 0 || table.literal_ids ||
                               table.comments != io::Handling::refuse;
  if (describes_table && !flags.reads_triples()) {
    throw InputError(flags.a.string(),
                     "is read as a matrix, so the flags for tables would do nothing; give "
                     "--triples if it is a table");
  }
}

}  // namespace yoke::cli
