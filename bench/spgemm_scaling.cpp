// A projection of the speed-up of A·A on several GPUs, from parts that take turns on one. The
// operands start on the parts and the product stays there, as it does on one device.
//
// usage: spgemm_scaling [MATRIX[/K]…]
//
// A matrix is a name that `yoke generate` knows. With /K, each row keeps its K largest entries.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/spgemm/generate.hpp>
#include <yoke/spgemm/shared.hpp>

#include "measure.hpp"
#include "projection.hpp"

namespace yoke::bench {
namespace {

constexpr std::array part_counts{2, 4, 8};

/// Whether a piece has the rows of `whole` from `first` on. Both are on the host.
bool has_rows_of(const Csr<double>& piece, const Csr<double>& whole, Index first,
                 const Device& host) {
  if (piece.rows > whole.rows - first) return false;
  const Offset* const starts = whole.offsets.data() + first;
  const auto same_offset = [&](Offset own, Offset right) { return own == right - starts[0]; };
  if (!std::equal(piece.offsets.data(), piece.offsets.data() + piece.rows + 1, starts,
                  same_offset)) {
    return false;
  }
  const auto is_wrong = [&](std::size_t i) {
    const double right = whole.values.data()[starts[0] + i];
    const bool is_right = piece.columns.data()[i] == whole.columns.data()[starts[0] + i] &&
                          std::abs(piece.values.data()[i] - right) <= 1e-12 * right;
    return is_right ? 0 : 1;
  };
  return detail::sum_over(host, piece.entries(), is_wrong) == 0;
}

bool equals(spgemm::SharedProduct<double> product, const Csr<double>& right, const Device& host) {
  Index row = 0;
  for (std::vector<Csr<double>>& pieces : product.pieces) {
    for (Csr<double>& held : pieces) {
      const Csr<double> piece = std::move(held).move_to(host);
      if (!has_rows_of(piece, right, row, host)) return false;
      row += piece.rows;
    }
  }
  return row == right.rows;
}

/// From four runs, of which the last must give every entry that one device does.
Projection measure(const spgemm::SharedMatrix<double>& a, const spgemm::Options<double>& options,
                   const Csr<double>& right, const std::string& name) {
  const Group& group = a.group();
  std::vector<PartUsage> best;
  std::optional<spgemm::SharedProduct<double>> product;
  for (int run = 0; run < 4; ++run) {
    product.reset();
    group.begin_work(0, true);
    product = spgemm::multiply(a, a, options);
    if (const std::vector<PartUsage> next = group.usage(); !keep_least(best, next)) best = next;
  }
  if (!product || !equals(std::move(*product), right, right.offsets.device())) {
    throw Error(fmt::format("{} is wrong in {} parts", name, group.size()));
  }
  return project(best);
}

void run(const std::vector<std::string>& names) {
  const Device device = Device::best();
  const Device host = device.host();
  std::vector<Device> devices;
  while (std::ssize(devices) < part_counts.back()) {
    devices.push_back(device.is_cuda() ? Device::cuda() : Device::cpu());
  }
  Table table;
  for (const std::string& name : names) {
    const std::size_t slash = name.find('/');
    spgemm::Options<double> options;
    if (slash != std::string::npos) options.keep_top = std::stoi(name.substr(slash + 1));
    const Csr<double> a = spgemm::generate(name.substr(0, slash), host).move_to(device);
    const auto square = [&] { return spgemm::multiply(a, a, options).matrix; };
    const double alone = median_milliseconds(device, square);
    const Csr<double> right = square().move_to(host);
    table.add_column(name);
    table.set("one device, ms", digits(alone));
    for (const int parts : part_counts) {
      const Group group(std::vector(devices.begin(), devices.begin() + parts));
      const Projection time = measure({group, a}, options, right, name);
      fmt::print(stderr, "{} supersteps, ms: busy {}, collectives {}, sending {}\n",
                 time.supersteps, digits(1e3 * time.busy), digits(1e3 * time.collective),
                 digits(1e3 * time.sending));
      table.set(fmt::format("speed-up on {}", parts),
                fmt::format("{:.1f}", alone / (1e3 * time.seconds())));
    }
  }
  table.print(fmt::format("A·A, projected from {}", device.model()));
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  return yoke::bench::run_benchmark({argv, static_cast<std::size_t>(argc)},
                                    {"lap27-100", "fem-50", "er-20", "rmat-18", "rmat-20/10"},
                                    yoke::bench::run);
}
