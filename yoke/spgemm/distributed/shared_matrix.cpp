#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include <yoke/spgemm/distributed/part.hpp>
#include <yoke/spgemm/driver/problem.hpp>
#include <yoke/spgemm/shared.hpp>

namespace yoke::spgemm {
namespace {

/// Gives each part about the same number of rows and entries together.
std::vector<Index> even_starts(const Buffer<Offset>& offsets, int parts) {
  const auto rows = static_cast<Index>(offsets.size() - 1);
  const auto before = [&](Index row) { return offsets.get(row) + row; };
  const auto all = std::views::iota(Index{0}, rows);
  const Offset total = before(rows);
  std::vector<Index> starts;
  for (int part = 0; part <= parts; ++part) {
    const auto start = std::ranges::lower_bound(all, total * part / parts, {}, before);
    starts.push_back(static_cast<Index>(start - all.begin()));
  }
  return starts;
}

template <class Value>
void check_arrays(const Csr<Value>& matrix) {
  if (matrix.offsets.empty()) {
    throw InputError("the matrix to be shared has no offsets; even a matrix of no rows has one");
  }
  detail::check_matrix(matrix, "the matrix to be shared", matrix.offsets.device());
}

}  // namespace

template <class Value>
SharedMatrix<Value>::SharedMatrix(const Group& group, const Csr<Value>& whole)
    : group_(group), parts_(group.devices().size()) {
  check_arrays(whole);
  const std::vector<Index> starts = even_starts(whole.offsets, group.size());
  group.run([&](detail::Communicator& link) {
    const detail::RowRange own{starts[link.rank()], starts[link.rank() + 1]};
    RowBlock<Value> block{starts, detail::copy_rows(whole, whole.offsets, own, link.device())};
    parts_[group.local_index(link.rank())] =
        std::make_shared<const detail::MatrixPart<Value>>(std::move(block), link.device(), link);
  });
}

template <class Value>
SharedMatrix<Value>::SharedMatrix(const Group& ranks, RowBlock<Value> own) : group_(ranks) {
  if (ranks.devices().size() > 1) {
    throw InputError("this process has several parts, so share the whole matrix, not one block");
  }
  check_arrays(own.rows);
  const std::vector<Index>& starts = own.starts;
  const int rank = ranks.first_local();
  if (std::ssize(starts) != ranks.size() + 1 || starts[0] != 0 || !std::ranges::is_sorted(starts) ||
      starts[rank + 1] - starts[rank] != own.rows.rows) {
    throw InputError(fmt::format(
        "a block of rows needs {} starts that ascend from 0, and leave rank {} its {} rows",
        ranks.size() + 1, rank, own.rows.rows));
  }
  ranks.run([&](detail::Communicator& link) {
    parts_.push_back(
        std::make_shared<const detail::MatrixPart<Value>>(std::move(own), link.device(), link));
  });
}

template <class Value>
Index SharedMatrix<Value>::rows() const {
  return parts_.front()->all_rows();
}

template <class Value>
Index SharedMatrix<Value>::cols() const {
  return parts_.front()->block.rows.cols;
}

template <class Value>
const detail::MatrixPart<Value>& SharedMatrix<Value>::part(int rank) const {
  return *parts_.at(group_.local_index(rank));
}

template class SharedMatrix<double>;
template class SharedMatrix<float>;

}  // namespace yoke::spgemm
