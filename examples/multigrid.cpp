// usage: multigrid P_FILE A_FILE COARSE_FILE [A_FILE COARSE_FILE]…
// Writes the coarse operator R A P, with R the transpose of P, for each A in turn. All have one
// pattern, as in a Newton or time-stepping loop, so only the first pays to find those of the
// products.

#include <exception>
#include <iostream>
#include <utility>

#include <yoke/io/matrix_file.hpp>
#include <yoke/spgemm/plan.hpp>

namespace {

using Matrix = yoke::Csr<double>;

class CoarseOperator {
 public:
  CoarseOperator(Matrix p, const Matrix& a, const yoke::Device& device)
      : r_(yoke::transpose(p).move_to(device)),
        p_(std::move(p).move_to(device)),
        ap_(a, p_),
        rap_(r_, ap_.matrix()) {}

  /// Throws InputError if `a` has another pattern than the first.
  void update(const Matrix& a) { rap_.update(r_, ap_.update(a, p_)); }

  [[nodiscard]] const Matrix& matrix() const { return rap_.matrix(); }

 private:
  Matrix r_;
  Matrix p_;
  yoke::spgemm::Plan<double> ap_;
  yoke::spgemm::Plan<double> rap_;
};

void save(const Matrix& matrix, const char* path, const yoke::Device& host) {
  yoke::io::OutputFile file(path);
  yoke::io::write_matrix(file, Matrix{matrix.rows, matrix.cols, matrix.offsets.copy_to(host),
                                      matrix.columns.copy_to(host), matrix.values.copy_to(host)});
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4 || argc % 2 != 0) {
    throw yoke::InputError("usage: multigrid P_FILE A_FILE COARSE_FILE [A_FILE COARSE_FILE]…");
  }
  const yoke::Device device = yoke::Device::best();
  const auto read = [&](int i) { return yoke::io::read_matrix(argv[i], device.host()).matrix; };

  CoarseOperator coarse(read(1), read(2).move_to(device), device);
  save(coarse.matrix(), argv[3], device.host());
  for (int i = 4; i < argc; i += 2) {
    coarse.update(read(i).move_to(device));
    save(coarse.matrix(), argv[i + 1], device.host());
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
