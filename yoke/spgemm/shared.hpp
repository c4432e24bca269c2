#pragma once

#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <yoke/core/group.hpp>
#include <yoke/core/row_block.hpp>
#include <yoke/spgemm/multiply.hpp>

/// Distributed sparse products, on a Group of several GPUs, parts of the CPU, or MPI ranks.
///
/// Each part computes a range of C's rows with an equal share of the work. It fetches the rows of B
/// that it needs, in as many rounds as its memory budget requires. All ranks make the same calls.
/// The options mean what they do on one device, except that a mask is distributed too, and so is a
/// separate argument.
namespace yoke::spgemm {

namespace detail {
template <class Value>
struct MatrixPart;
}

/// A matrix whose rows are divided among the parts of a group. Copies are cheap, and share the
/// rows.
template <class Value>
class SharedMatrix {
 public:
  /// Gives each part a copy of some rows of a matrix on any device. All ranks pass the same.
  SharedMatrix(const Group& group, const Csr<Value>& whole);
  /// Takes this rank's rows of a matrix that no rank need hold whole. They may be on any device.
  SharedMatrix(const Group& ranks, RowBlock<Value> own);
  /// Not part of the public interface. Takes the parts that are in this process.
  SharedMatrix(const Group& group,
               std::vector<std::shared_ptr<const detail::MatrixPart<Value>>> parts)
      : group_(group), parts_(std::move(parts)) {}

  [[nodiscard]] const Group& group() const { return group_; }
  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index cols() const;

  /// Not part of the public interface. The part must be in this process.
  [[nodiscard]] const detail::MatrixPart<Value>& part(int rank) const;

 private:
  Group group_;
  std::vector<std::shared_ptr<const detail::MatrixPart<Value>>> parts_;
};

/// The totals of a whole distributed product. They are the same on all ranks.
struct SharedTotals : Totals {
  std::vector<Offset> products_by_part;

  /// The most scalar products that any part computed, divided by the mean. Perfect balance is 1.
  [[nodiscard]] double balance() const;
};

/// A distributed product, whose rows are still on the parts that computed them.
template <class Value>
struct SharedProduct {
  Group group;
  SharedTotals totals;
  /// For each part in this process, its rows of the product, in order, in a few matrices. They are
  /// on its device, or on the host if a GPU has no room. Each part's rows follow the last part's.
  std::vector<std::vector<Csr<Value>>> pieces;
  bool integers = false;  ///< As in Csr.

  /// The sum of all the values.
  [[nodiscard]] double sum() const;
  /// Hands all rows to the first part's `sink`, in order, a batch at a time.
  void for_each_batch(const Sink<Value>& sink) const;
};

/// Thrown when some part cannot hold its rows of a product. Unlike other errors it is thrown on all
/// ranks together, so they may catch it and stream the product instead.
class NoRoomForProduct : public OutOfMemory {
 public:
  using OutOfMemory::OutOfMemory;
};

/// Computes C = A B and leaves its rows on the parts. Throws NoRoomForProduct if they would take
/// more than three quarters of some part's free memory.
///
/// ```cpp
/// const yoke::Group group({yoke::Device::cuda(0), yoke::Device::cuda(1)});
/// const yoke::spgemm::SharedMatrix<double> a(group, matrix_on_the_cpu);
/// const auto c = yoke::spgemm::multiply(a, a);
/// c.for_each_batch([&](yoke::Index, const yoke::Csr<double>& rows) { writer.append(rows); });
/// ```
template <class Value>
SharedProduct<Value> multiply(const SharedMatrix<Value>& a, const SharedMatrix<Value>& b,
                              const Options<Value>& options = {},
                              const std::type_identity_t<SharedMatrix<Value>>* mask = nullptr);

/// Hands all rows of A B to the first part's `sink`, in order, on the caller's thread. No part
/// holds more than a round's rows. The sink gets at least one batch, and on other ranks none.
template <class Value>
SharedTotals multiply_in_batches(const SharedMatrix<Value>& a, const SharedMatrix<Value>& b,
                                 const std::type_identity_t<Sink<Value>>& sink,
                                 const Options<Value>& options = {},
                                 const std::type_identity_t<SharedMatrix<Value>>* mask = nullptr);

struct SharedSummary {
  SharedTotals totals;
  double sum = 0;  ///< Of all the values.
};

/// Computes A B only to count its entries and sum its values, so its rows are neither sent nor
/// kept.
///
/// ```cpp
/// // Six times the number of triangles in an undirected graph without weights or loops.
/// const double sum = yoke::spgemm::summarise(graph, graph, {}, &graph).sum;
/// ```
template <class Value>
SharedSummary summarise(const SharedMatrix<Value>& a, const SharedMatrix<Value>& b,
                        const Options<Value>& options = {},
                        const std::type_identity_t<SharedMatrix<Value>>* mask = nullptr);

}  // namespace yoke::spgemm
