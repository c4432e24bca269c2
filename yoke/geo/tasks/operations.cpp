#include <yoke/geo/tasks/operations.hpp>

namespace yoke::geo::detail::operations {
namespace {

/// Gives a task its operands as doubles: themselves if they are, and otherwise copies in scratch.
class Unpacker {
 public:
  explicit Unpacker(const Task& task) : processor_(task.processor), free_(task.scratch) {}

  Matrix operator()(const Matrix& matrix) {
    if (matrix.format == Format::doubles) return matrix;
    const Matrix copy{free_, matrix.rows, matrix.columns, Format::doubles};
    processor_.unpack(matrix, free_);
    free_ += matrix.size();
    return copy;
  }

 private:
  Processor& processor_;
  double* free_;
};

/// Does the update in low precision if both tiles are light enough.
bool update_reduced(const Task& task) {
  const auto& [c, a, b, unused] = task.operands;
  if (a.matrix.format != Format::halves || b.matrix.format != Format::halves) return false;
  const Rounding& rounding = task.ledger.rounding;
  const double a_weight = Rounding::weight(a.note->squared_norm, a.stiffness);
  const double b_weight = Rounding::weight(b.note->squared_norm, b.stiffness);
  if (!rounding.can_reduce(a_weight, b_weight)) return false;
  task.processor.subtract_reduced_product({a.matrix, rounding.halves(a_weight)},
                                          {b.matrix, rounding.halves(b_weight)}, c.matrix,
                                          task.scratch);
  ++task.ledger.reduced_products;
  return true;
}

}  // namespace

void generate(const Task& task) {
  const auto& [tile, rows, columns, coefficients] = task.operands;
  task.processor.generate(rows.matrix, columns.matrix, coefficients.matrix.doubles(),
                          task.ledger.lookup, tile.matrix);
}

void factorise(const Task& task) {
  const Operand& tile = task.operands[0];
  Matrix matrix = tile.matrix;
  if (matrix.format != Format::doubles) {
    task.processor.copy(Unpacker(task)(matrix), matrix.doubles());
    matrix.format = Format::doubles;
  }
  task.processor.factorise(matrix, *tile.note);
}

void solve(const Task& task) {
  const Operand& b = task.operands[0];
  const Operand& diagonal = task.operands[1];
  if (diagonal.note->failed_pivot != 0) {
    task.ledger.abandoned = true;
    return;
  }
  const Matrix solved = Unpacker(task)(b.matrix);
  task.processor.solve(diagonal.matrix, solved);
  if (b.matrix.format == Format::floats) {
    task.processor.pack_halves(solved.doubles(), b.matrix, *b.note);
  }
}

void update(const Task& task) {
  if (update_reduced(task)) return;
  const auto& [c, a, b, unused] = task.operands;
  Unpacker unpacked(task);
  const Matrix left = unpacked(a.matrix);
  const Matrix right = b.matrix.bytes == a.matrix.bytes ? left : unpacked(b.matrix);
  const Matrix result = unpacked(c.matrix);
  task.processor.subtract_product(left, right, result);
  if (c.matrix.format == Format::floats) task.processor.pack_floats(result.doubles(), c.matrix);
}

void gather(const Task& task) {
  const auto& [sums, a, b, unused] = task.operands;
  const Matrix left = Unpacker(task)(a.matrix);
  const Matrix products{sums.matrix.bytes, left.rows, b.matrix.rows, Format::doubles};
  task.processor.subtract_product(left, b.matrix, products);
  task.processor.add_row_squares(left, products.doubles() + products.size());
}

}  // namespace yoke::geo::detail::operations
