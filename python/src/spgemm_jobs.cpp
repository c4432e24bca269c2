#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <variant>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include <yoke/spgemm/block_galerkin.hpp>
#include <yoke/spgemm/dense.hpp>
#include <yoke/spgemm/device_choice.hpp>
#include <yoke/spgemm/galerkin.hpp>
#include <yoke/spgemm/markov_clustering.hpp>

#include "matrix.hpp"

namespace yoke::python {
namespace {

/// Runs `work(a, p, r)` with the library's own types.
template <class Value, class Work>
void with_level(ExecutionContext& context, nb::handle on_progress, const PythonMatrix& a,
                const PythonMatrix& p, const PythonMatrix* r, std::size_t memory,
                const Work& work) {
  const auto run = [&](const ProgressCallback&) {
    const Device& device = context.device();
    const Csr<Value> restriction = r != nullptr ? r->borrow<Value>(device) : Csr<Value>();
    work(a.borrow<Value>(device), p.borrow<Value>(device), r != nullptr ? &restriction : nullptr);
  };
  context.run(on_progress, run, memory);
}

PythonMatrix galerkin_of(ExecutionContext& context, nb::handle on_progress, const PythonMatrix& a,
                         const PythonMatrix& p, const PythonMatrix* r, bool deterministic,
                         std::size_t memory) {
  return a.with_type([&]<class Value>(Value) {
    Csr<Value> coarse;
    with_level<Value>(context, on_progress, a, p, r, memory,
                      [&](const auto& fine, const auto& prolongation, const auto* restriction) {
                        coarse = spgemm::galerkin<Value>(fine, prolongation,
                                                         {restriction, deterministic});
                      });
    return PythonMatrix::of(context, std::move(coarse));
  });
}

std::optional<PythonMatrix> galerkin_of_blocks(ExecutionContext& context, nb::handle on_progress,
                                               const PythonMatrix& a, const PythonMatrix& p,
                                               const PythonMatrix& r, Index fine, Index coarse,
                                               std::size_t memory) {
  std::optional<Csr<double>> blocks;
  with_level<double>(context, on_progress, a, p, &r, memory,
                     [&](const auto& level, const auto& up, const auto* down) {
                       blocks = spgemm::galerkin_of_blocks(*down, level, up, fine, coarse);
                     });
  if (!blocks) return std::nullopt;
  return PythonMatrix::of(context, std::move(*blocks));
}

class PythonGalerkinPlan {
 public:
  PythonGalerkinPlan(ExecutionContext& context, nb::handle on_progress, const PythonMatrix& a,
                     const PythonMatrix& p, const PythonMatrix* r, bool deterministic,
                     std::size_t memory)
      : memory_(memory) {
    a.with_type([&]<class Value>(Value) {
      std::shared_ptr<spgemm::GalerkinPlan<Value>> plan;
      with_level<Value>(context, on_progress, a, p, r, memory,
                        [&](const auto& fine, const auto& prolongation, const auto* restriction) {
                          plan = std::make_shared<spgemm::GalerkinPlan<Value>>(
                              fine, prolongation,
                              spgemm::GalerkinOptions<Value>{restriction, deterministic});
                        });
      matrix_ = PythonMatrix::within(std::make_shared<SharedMemory>(context, plan), plan->matrix());
      plan_ = plan.get();
    });
  }

  void update(nb::handle on_progress, const PythonMatrix& a, const PythonMatrix& p,
              const PythonMatrix* r) {
    const SharedMemory& owner = *matrix_.values.memory_owner;
    std::visit(
        [&]<class Value>(spgemm::GalerkinPlan<Value>* plan) {
          with_level<Value>(owner.context, on_progress, a, p, r, memory_,
                            [&](const auto&... level) {
                              if (owner.lent) owner.context.wait_for_other_streams();
                              matrix_.integers = plan->update(level...).integers;
                            });
        },
        plan_);
  }

  [[nodiscard]] PythonMatrix matrix() const { return matrix_; }

 private:
  std::size_t memory_;
  PythonMatrix matrix_{};  ///< Its arrays own the plan.
  std::variant<spgemm::GalerkinPlan<double>*, spgemm::GalerkinPlan<float>*> plan_;
};

Array dense_product_of(ExecutionContext& context, nb::handle on_progress, const PythonMatrix& a,
                       const Array& b, Index width) {
  return a.with_type([&]<class Value>(Value) {
    Buffer<Value> product;
    context.run(on_progress, [&](const ProgressCallback&) {
      const Device& device = context.device();
      product = spgemm::multiply_dense(a.borrow<Value>(device), b.borrow<Value>(device), width);
    });
    return Array::of(context, std::move(product));
  });
}

/// With several parts, the matrix is on the host. Returns the clusters, and whether they converged.
std::tuple<Array, bool> clusters_of(ExecutionContext& context, nb::handle on_progress,
                                    const PythonMatrix& matrix, spgemm::MarkovOptions options,
                                    std::size_t memory) {
  spgemm::MarkovClustering found;
  const auto run = [&](const ProgressCallback& progress) {
    options.progress = progress;
    const Group& group = context.group();
    if (group.size() == 1) {
      found = spgemm::markov_clustering(matrix.borrow<double>(context.device()), options);
    } else {
      const spgemm::SharedMatrix<double> shared(group, matrix.borrow<double>(group.host()));
      found = spgemm::markov_clustering(shared, options);
    }
  };
  context.run(on_progress, run, memory);
  Array clusters = Array::of(context, std::move(found.clusters));
  clusters.on_gpu = false;
  return {std::move(clusters), found.converged};
}

Csr<double> host_pattern(const PythonMatrix& matrix) {
  return matrix.pattern<double>(matrix.offsets.device().host());
}

void bind_device_choice(nb::module_& module) {
  module.def(
      "product_suits_gpu",
      [](const PythonMatrix& a, const PythonMatrix& b, bool transpose_a, bool transpose_b,
         Offset most_kept, int threads) {
        const Csr<double> left = host_pattern(a);
        const Csr<double> right = host_pattern(b);
        return spgemm::is_faster_on_gpu(
            spgemm::estimate_product(left, &a == &b ? left : right,
                                     {transpose_a, transpose_b, most_kept}),
            threads);
      },
      "a"_a, "b"_a, "transpose_a"_a, "transpose_b"_a, "most_kept"_a, "threads"_a);
  module.def(
      "galerkin_suits_gpu",
      [](const PythonMatrix& a, const PythonMatrix& p, int threads) {
        return spgemm::is_faster_on_gpu(spgemm::estimate_galerkin(host_pattern(a), host_pattern(p)),
                                        threads);
      },
      "a"_a, "p"_a, "threads"_a);
  module.def(
      "clustering_suits_gpu",
      [](const PythonMatrix& matrix, int threads) {
        return spgemm::is_faster_on_gpu(spgemm::estimate_clustering(host_pattern(matrix)), threads);
      },
      "matrix"_a, "threads"_a);
}

}  // namespace

void bind_spgemm_jobs(nb::module_& module) {
  using spgemm::MarkovOptions;
  module.def("galerkin", galerkin_of, "context"_a, "on_progress"_a, "a"_a, "p"_a, "r"_a.none(),
             "deterministic"_a, "memory"_a);
  module.def("galerkin_of_blocks", galerkin_of_blocks, "context"_a, "on_progress"_a, "a"_a, "p"_a,
             "r"_a, "fine"_a, "coarse"_a, "memory"_a);
  nb::class_<PythonGalerkinPlan>(module, "GalerkinPlan")
      .def(nb::init<ExecutionContext&, nb::handle, const PythonMatrix&, const PythonMatrix&,
                    const PythonMatrix*, bool, std::size_t>(),
           "context"_a, "on_progress"_a, "a"_a, "p"_a, "r"_a.none(), "deterministic"_a, "memory"_a)
      .def("update", &PythonGalerkinPlan::update, "on_progress"_a, "a"_a, "p"_a, "r"_a.none())
      .def_prop_ro("matrix", &PythonGalerkinPlan::matrix);
  module.def("multiply_dense", dense_product_of, "context"_a, "on_progress"_a, "a"_a, "b"_a,
             "width"_a);
  nb::class_<MarkovOptions>(module, "MarkovOptions")
      .def(nb::init<>())
      .def_rw("inflation", &MarkovOptions::inflation)
      .def_rw("cutoff", &MarkovOptions::cutoff)
      .def_rw("select", &MarkovOptions::select)
      .def_rw("recover", &MarkovOptions::recover)
      .def_rw("recover_mass", &MarkovOptions::recover_mass)
      .def_rw("tolerance", &MarkovOptions::tolerance)
      .def_rw("max_iterations", &MarkovOptions::max_iterations)
      .def_rw("directed", &MarkovOptions::directed);
  module.def("markov_clustering", clusters_of, "context"_a, "on_progress"_a, "matrix"_a,
             "options"_a, "memory"_a);
  bind_device_choice(module);
}

}  // namespace yoke::python
