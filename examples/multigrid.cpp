// usage: multigrid P_FILE A_FILE COARSE_FILE [A_FILE COARSE_FILE]…
// Writes the coarse operator R A P, with R the transpose of P, for each A in turn. All have one
// pattern, as in a Newton or time-stepping loop, so only the first pays to find those of the
// products.

#include <exception>
#include <iostream>

#include <yoke/io/matrix_file.hpp>
#include <yoke/spgemm/galerkin.hpp>

namespace {

using Matrix = yoke::Csr<double>;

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

  const Matrix p = read(1).move_to(device);
  yoke::spgemm::GalerkinPlan<double> coarse(read(2).move_to(device), p);
  save(coarse.matrix(), argv[3], device.host());
  for (int i = 4; i < argc; i += 2) {
    coarse.update(read(i).move_to(device), p);
    save(coarse.matrix(), argv[i + 1], device.host());
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
