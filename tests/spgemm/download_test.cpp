// A product that is copied to the host slice by slice is the same as one that is made at once.

#include <yoke/spgemm/download.hpp>

#include "samples.hpp"

namespace yoke::test {
namespace {

class Downloads : public ProductTest {
 protected:
  spgemm::Product<double> to_host(const Csr<double>& a, const Csr<double>& b, Offset first_slice,
                                  const spgemm::Options<double>& options = {}) {
    auto product = spgemm::multiply_to_host(a, b, options, {first_slice});
    EXPECT_FALSE(product.matrix.offsets.device().is_cuda());
    EXPECT_FALSE(product.matrix.values.device().is_cuda());
    return product;
  }

  RandomMatrices generator{5};
};

TEST_P(Downloads, PutEachSliceInItsPlace) {
  Matrix a = generator.matrix(300, 200, 4);
  a.rows.resize(320);
  const Matrix b = generator.matrix(200, 900, 8);
  const Matrix expected = reference::multiply(a, b);
  const auto whole = to_host(load(a), load(b), 1 << 20);
  EXPECT_TRUE(equals(whole.matrix, expected));
  EXPECT_EQ(whole.batches, 1);
  for (const Offset first_slice : {1, 100, 500}) {
    const auto sliced = to_host(load(a), load(b), first_slice);
    EXPECT_TRUE(equals(sliced.matrix, expected)) << first_slice;
    EXPECT_EQ(sliced.products, reference::count_products(a, b));
    EXPECT_GT(sliced.batches, 2);
  }
}

TEST_P(Downloads, FollowTheOptions) {
  const Csr<double> a = load(generator.matrix(200, 200, 6));
  for (const spgemm::Options<double>& options : {spgemm::Options<double>{.transpose_a = true},
                                                 {.mask = &a},
                                                 {.mask = &a, .complement_mask = true},
                                                 {.keep_top = 3}}) {
    EXPECT_TRUE(equals(to_host(a, a, 50, options).matrix,
                       reference::from_csr(spgemm::multiply(a, a, options).matrix)));
  }
}

TEST_P(Downloads, MayHaveNoRowsOrNoEntries) {
  const Matrix b = generator.matrix(20, 30, 3);
  for (const Index rows : {0, 7}) {
    Matrix a{20};
    a.rows.resize(rows);
    EXPECT_TRUE(equals(to_host(load(a), load(b), 1).matrix, reference::multiply(a, b)));
  }
}

YOKE_ON_EACH_DEVICE(Downloads);

}  // namespace
}  // namespace yoke::test
