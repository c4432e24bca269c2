#include <algorithm>
#include <cmath>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/vecchia/term_kernels.hpp>

// Highway compiles this file once for each instruction set, by including it.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "yoke/geo/cpu/term_vectors.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
// These must follow it.
#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include <yoke/geo/cpu/covariance_vectors.hpp>

HWY_BEFORE_NAMESPACE();
namespace yoke::geo::detail::vectors::HWY_NAMESPACE {

/// As many terms as a vector has lanes, and the memory to work on them.
class TermVectors {
 public:
  TermVectors(const TermBatch& batch, const table::Lookup& lookup)
      : batch_(batch),
        lookup_(lookup),
        layout_(batch.layout),
        side_(padded_side(batch.neighbors)),
        first_(side_ - 1 - batch.neighbors),
        last_(side_ - 1),
        sites_(hwy::AllocateAligned<SiteVector>(side_ + batch.support - 1)) {
    const int triangle = side_ * (side_ + 1) / 2;
    const int size = triangle + (3 + layout_.columns + layout_.tangents) * side_ + layout_.columns +
                     layout_.size();
    memory_ = hwy::AllocateAligned<DoubleVector>(size);
    if (!sites_ || !memory_) throw std::bad_alloc();
    std::fill_n(memory_.get(), size, all(0));
    error_variances_ = memory_.get() + triangle;
    is_present_ = error_variances_ + side_;
    whitening_ = is_present_ + side_;
    solved_ = whitening_ + side_;
    whitened_ = solved(layout_.columns + layout_.tangents);
    sums_ = whitened_ + layout_.columns;
    for (int i = 0; i < first_; ++i) row(i)[i] = all(1);
  }

  /// Lanes past `end` repeat the last term, and count for nothing.
  void add(std::uint32_t begin, std::uint32_t end) {
    gather(begin, end);
    lookup_.is_plain() ? generate<true>() : generate<false>();
    double sound[lanes];
    hn::StoreU(factorise(), doubles, sound);
    for (std::uint32_t lane = 0; lane < end - begin; ++lane) {
      if (sound[lane] == 0) singular_ = std::min(singular_, begin + lane);
    }
    const DoubleVector counts = hn::IfThenElseZero(hn::FirstN(doubles, end - begin), all(1));
    find_whitening(counts);
    if (batch_.weights != nullptr) return write_weights(begin, end);
    add_likelihood(end - begin);
    if (layout_.tangents > 0) add_derivatives(counts);
  }

  /// Returns the first term that was singular, if any was.
  std::uint32_t finish(double* sums) const {
    for (int i = 0; i < layout_.size() && batch_.weights == nullptr; ++i) {
      sums[i] += hn::GetLane(hn::SumOfLanes(doubles, sums_[i]));
    }
    return singular_;
  }

 private:
  /// The factor's diagonal holds the inverses of the pivots.
  [[nodiscard]] HWY_INLINE DoubleVector* row(int i) const {
    return memory_.get() + i * (i + 1) / 2;
  }
  /// The design's columns, and then a vector for each tangent.
  [[nodiscard]] HWY_INLINE DoubleVector* solved(int i) const { return solved_ + i * side_; }
  static HWY_INLINE double& lane_of(DoubleVector& vector, std::size_t lane) {
    return reinterpret_cast<double*>(&vector)[lane];
  }

  HWY_INLINE void put(const table::Site& site, int i, std::size_t lane) {
    SiteVector& to = sites_[i];
    lane_of(to.x, lane) = site.x;
    lane_of(to.y, lane) = site.y;
    lane_of(to.z, lane) = site.z;
    lane_of(to.t, lane) = site.t;
    lane_of(to.variable, lane) = site.variable;
    lane_of(to.sample, lane) = site.sample;
  }

  /// A neighbour that is missing is a copy of the target, whose covariances are then cleared.
  void gather(std::uint32_t begin, std::uint32_t end) {
    const int columns = layout_.columns;
    has_gaps_ = false;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const std::size_t term = std::min<std::size_t>(begin + lane, end - 1);
      const table::Site* const target = batch_.targets + term * batch_.support;
      for (int i = first_; i <= last_; ++i) {
        const std::int64_t position =
            i < last_ ? batch_.neighbor_lists[term * batch_.neighbors + i - first_] : -1;
        const table::Site& site = position < 0 ? *target : batch_.sites[position];
        const bool is_present = position >= 0 || i == last_;
        has_gaps_ |= !is_present;
        put(site, i, lane);
        lane_of(is_present_[i], lane) = is_present ? 1 : 0;
        lane_of(error_variances_[i], lane) = site.error_variance * lookup_.inverse_unit;
        lane_of(row(i)[i], lane) = table::variance_of(site, lookup_);
        for (int j = 0; j < columns; ++j) {
          lane_of(solved(j)[i], lane) = position >= 0 ? batch_.design[position * columns + j]
                                        : is_present  ? batch_.target_design[term * columns + j]
                                                      : 0;
        }
      }
      for (int part = 1; part < batch_.support; ++part) put(target[part], last_ + part, lane);
    }
    // Kriging needs no pivot for the target, whose own may be 0.
    if (batch_.weights != nullptr)
      own_variance_ = row(last_)[last_] = hn::Mul(row(last_)[last_], all(2));
  }

  template <bool plain>
  void generate() {
    const double* const coefficients = batch_.coefficients;
    for (int i = first_; i < last_ + batch_.support; ++i) {
      const SiteVector site = sites_[i];
      DoubleVector* HWY_RESTRICT const entries = row(std::min(i, last_));
      for (int k = first_; k < std::min(i, last_); ++k) {
        const DoubleVector entry = covariance<plain>(site, sites_[k], coefficients, lookup_);
        entries[k] = i > last_ ? hn::Add(entries[k], entry) : entry;
      }
    }
    for (int k = first_; k < last_ && batch_.support > 1; ++k) {
      row(last_)[k] = hn::Div(row(last_)[k], all(batch_.support));
    }
    for (int i = first_; i <= last_; ++i) {
      std::fill_n(row(i), first_, all(0));  // A singular term may have left NaN.
      for (int k = first_; k < i && has_gaps_; ++k) {
        row(i)[k] = hn::Mul(row(i)[k], hn::Mul(is_present_[i], is_present_[k]));
      }
    }
  }

  using Block = DoubleVector[term_block][term_block];

  /// The block at rows i and columns j, less the products of the columns before it.
  template <bool on_diagonal>
  HWY_INLINE void reduce(int i, int j, Block& block) const {
    constexpr int entries = term_block * term_block;
    const DoubleVector* const left[term_block] = {row(i), row(i + 1), row(i + 2), row(i + 3)};
    const DoubleVector* const right[term_block] = {row(j), row(j + 1), row(j + 2), row(j + 3)};
#pragma GCC unroll 16
    for (int entry = 0; entry < entries; ++entry) {
      const int r = entry / term_block;
      const int c = entry % term_block;
      block[r][c] = !on_diagonal || c <= r ? left[r][j + c] : all(0);
    }
    for (int k = 0; k < j; ++k) {
#pragma GCC unroll 16
      for (int entry = 0; entry < entries; ++entry) {
        const int r = entry / term_block;
        const int c = entry % term_block;
        if (!on_diagonal || c <= r)
          block[r][c] = hn::NegMulAdd(left[r][k], right[c][k], block[r][c]);
      }
    }
  }

  /// Returns 1 in the lanes whose pivots were all sound, and 0 in the others.
  DoubleVector factorise() {
    DoubleVector sound = all(1);
    for (int i = 0; i < side_; i += term_block) {
      for (int j = 0; j < i; j += term_block) {
        Block block;
        reduce<false>(i, j, block);
#pragma GCC unroll 4
        for (int c = 0; c < term_block; ++c) {
          const DoubleVector* const pivot_row = row(j + c) + j;
#pragma GCC unroll 4
          for (int r = 0; r < term_block; ++r) {
#pragma GCC unroll 4
            for (int k = 0; k < c; ++k)
              block[r][c] = hn::NegMulAdd(block[r][k], pivot_row[k], block[r][c]);
            row(i + r)[j + c] = block[r][c] = hn::Mul(block[r][c], pivot_row[c]);
          }
        }
      }
      Block block;
      reduce<true>(i, i, block);
#pragma GCC unroll 4
      for (int c = 0; c < term_block; ++c) {
        DoubleVector& diagonal = row(i + c)[i + c];
        sound = hn::IfThenElseZero(hn::Gt(block[c][c], hn::Mul(diagonal, all(least_pivot_share))),
                                   sound);
        diagonal = hn::Div(all(1), hn::Sqrt(block[c][c]));
#pragma GCC unroll 4
        for (int r = c + 1; r < term_block; ++r) {
          row(i + r)[i + c] = block[r][c] = hn::Mul(block[r][c], diagonal);
#pragma GCC unroll 4
          for (int k = c + 1; k <= r; ++k)
            block[r][k] = hn::NegMulAdd(block[r][c], block[k][c], block[r][k]);
        }
      }
    }
    return sound;
  }

  void find_whitening(DoubleVector counts) {
    std::fill_n(whitening_, last_, all(0));
    whitening_[last_] = counts;
    for (int i = last_; i >= first_; --i) {
      const DoubleVector* const entries = row(i);
      const DoubleVector known = whitening_[i] = hn::Mul(whitening_[i], entries[i]);
      for (int k = first_; k < i; ++k)
        whitening_[k] = hn::NegMulAdd(entries[k], known, whitening_[k]);
    }
  }

  void write_weights(std::uint32_t begin, std::uint32_t end) {
    const DoubleVector pivot = hn::Div(all(1), row(last_)[last_]);
    for (int i = first_; i <= last_; ++i) {
      DoubleVector weight = i < last_ ? hn::Neg(hn::Mul(whitening_[i], pivot))
                                      : hn::NegMulAdd(pivot, pivot, own_variance_);
      for (std::size_t term = begin; term < end; ++term) {
        batch_.weights[term * (batch_.neighbors + 1) + i - first_] = lane_of(weight, term - begin);
      }
    }
  }

  /// Of the entries from the first that is not padding up to `end`. Two sums run side by side.
  [[nodiscard]] HWY_INLINE DoubleVector dot(const DoubleVector* a, const DoubleVector* b,
                                            int end) const {
    DoubleVector even = all(0);
    DoubleVector odd = all(0);
    int k = first_;
    for (; k + 1 < end; k += 2) {
      even = hn::MulAdd(a[k], b[k], even);
      odd = hn::MulAdd(a[k + 1], b[k + 1], odd);
    }
    return hn::Add(k < end ? hn::MulAdd(a[k], b[k], even) : even, odd);
  }

  /// Adds `factor` times the whitened row to a row of sums.
  HWY_INLINE void add_multiple(DoubleVector factor, DoubleVector* sums) const {
    for (int j = 0; j < layout_.columns; ++j) sums[j] = hn::MulAdd(factor, whitened_[j], sums[j]);
  }

  void add_likelihood(std::size_t count) {
    for (std::size_t lane = 0; lane < count; ++lane) {
      lane_of(sums_[SumLayout::log_determinant], lane) -=
          2 * std::log(lane_of(row(last_)[last_], lane));
    }
    for (int j = 0; j < layout_.columns; ++j) whitened_[j] = dot(whitening_, solved(j), side_);
    for (int j = 0; j < layout_.columns; ++j) {
      add_multiple(whitened_[j], sums_ + layout_.gram(j * layout_.columns));
    }
  }

  /// The tangent's matrix, less its proportion of Σ, times the whitening vector.
  template <bool plain>
  void multiply(const table::Tangent& tangent, DoubleVector* HWY_RESTRICT product) const {
    const double* const coefficients = batch_.coefficients;
    for (int i = first_; i <= last_; ++i) {
      const SiteVector site = sites_[i];
      const DoubleVector own = whitening_[i];
      const DoubleVector diagonal = plain ? all(tangent.diagonal[0])
                                          : hn::GatherIndex(doubles, tangent.diagonal,
                                                            hn::ConvertTo(integers, site.variable));
      DoubleVector sum =
          hn::Mul(hn::NegMulAdd(all(tangent.proportion), error_variances_[i], diagonal), own);
      for (int k = first_; k < i && !tangent.is_diagonal; ++k) {
        const DoubleVector entry =
            change_of<plain>(site, sites_[k], coefficients, lookup_, tangent);
        sum = hn::MulAdd(entry, whitening_[k], sum);
        product[k] = hn::MulAdd(entry, own, product[k]);
      }
      product[i] = sum;
    }
    for (int i = first_; i < last_ && has_gaps_; ++i)
      product[i] = hn::Mul(product[i], is_present_[i]);
  }

  void add_derivatives(DoubleVector counts) {
    const auto [columns, tangents] = layout_;
    for (int p = 0; p < tangents; ++p) {
      lookup_.is_plain() ? multiply<true>(batch_.tangents[p], solved(columns + p))
                         : multiply<false>(batch_.tangents[p], solved(columns + p));
    }
    for (int i = first_; i <= last_; ++i) {
      for (int j = 0; j < columns + tangents; ++j) {
        solved(j)[i] = hn::Mul(hn::Sub(solved(j)[i], dot(row(i), solved(j), i)), row(i)[i]);
      }
    }
    for (int p = 0; p < tangents; ++p) {
      DoubleVector* const a = solved(columns + p);
      a[last_] = hn::MulAdd(all(batch_.tangents[p].proportion), counts, a[last_]);
      sums_[layout_.trace(p)] = hn::Add(sums_[layout_.trace(p)], a[last_]);
      const DoubleVector half = hn::Mul(all(0.5), a[last_]);
      for (int j = 0; j < columns + p + 1; ++j) {
        const DoubleVector product = hn::MulAdd(half, solved(j)[last_], dot(a, solved(j), last_));
        if (j < columns) {
          add_multiple(product, sums_ + layout_.cross(p, j * columns));
        } else {
          DoubleVector& sum = sums_[layout_.information(p * tangents + j - columns)];
          sum = hn::Add(sum, product);
        }
      }
    }
  }

  DoubleVector own_variance_ = all(0);
  const TermBatch& batch_;
  const table::Lookup lookup_;  ///< A copy, which no store can change.
  SumLayout layout_;
  int side_;
  int first_;  ///< The first row that is not padding.
  int last_;
  bool has_gaps_ = false;
  std::uint32_t singular_ = UINT32_MAX;
  hwy::AlignedFreeUniquePtr<SiteVector[]> sites_;
  hwy::AlignedFreeUniquePtr<DoubleVector[]> memory_;  ///< The factor, and then those that follow.
  DoubleVector* error_variances_;
  DoubleVector* is_present_;
  DoubleVector* whitening_;
  DoubleVector* solved_;
  DoubleVector* whitened_;  ///< The target's row of the design.
  DoubleVector* sums_;
};

std::uint32_t add_terms(const TermBatch& batch, const table::Lookup& lookup, std::uint32_t begin,
                        std::uint32_t end, double* sums) {
  TermVectors terms(batch, lookup);
  for (std::uint32_t i = begin; i < end; i += lanes)
    terms.add(i, std::min<std::uint32_t>(i + lanes, end));
  return terms.finish(sums);
}

}  // namespace yoke::geo::detail::vectors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::geo::detail {
namespace vectors {

HWY_EXPORT(add_terms);

std::uint32_t add_terms(const TermBatch& batch, const table::Lookup& lookup, std::uint32_t begin,
                        std::uint32_t end, double* sums) {
  return HWY_DYNAMIC_DISPATCH(add_terms)(batch, lookup, begin, end, sums);
}

}  // namespace vectors

void add_terms_on_cpu(const Device& host, const TermBatch& batch, const table::Lookup& lookup,
                      Buffer<double>& partial_sums) {
  constexpr std::size_t most_tasks = 256;
  constexpr std::size_t multiple = 32;
  const std::size_t size = batch.layout.size();
  const std::size_t tasks = partial_sums.empty() ? most_tasks : partial_sums.size() / size;
  const yoke::detail::Blocks blocks{
      batch.count, (batch.count + tasks * multiple - 1) / (tasks * multiple) * multiple};
  if (partial_sums.empty()) partial_sums = Buffer<double>(host, blocks.count() * size, 0.0);
  std::vector<std::uint32_t> singular(blocks.count());
  yoke::detail::for_each_task(host, blocks.count(), [&](std::size_t block) {
    singular[block] = vectors::add_terms(
        batch, lookup, static_cast<std::uint32_t>(blocks.begin(block)),
        static_cast<std::uint32_t>(blocks.end(block)), partial_sums.data() + block * size);
  });
  if (const std::uint32_t term = std::ranges::min(singular); term != UINT32_MAX) {
    *batch.singular = std::min(*batch.singular, batch.first + term);
  }
}

}  // namespace yoke::geo::detail
#endif
