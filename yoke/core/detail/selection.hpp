#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include <yoke/core/detail/atomic.hpp>
#include <yoke/core/detail/loops.hpp>

/// Subsets of the numbers below some size, whose members know their places in the subset. They take
/// two bits for each number, where a scan of flags would take a word.
namespace yoke::detail {

YOKE_FN inline unsigned count_bits(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return __popcll(word);
#else
  // Without the instruction, which not every x86 has, std::popcount calls the compiler's library.
  word -= word >> 1 & 0x5555555555555555;
  word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
  return static_cast<unsigned>(((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >>
                               56);
#endif
}

/// Of a word that is not 0.
YOKE_FN inline unsigned lowest_bit(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(word)) - 1;
#else
  return std::countr_zero(word);
#endif
}

/// Adds a number to a bitmap that other threads add to as well.
YOKE_FN inline void include(std::uint64_t* words, Offset i) {
  const std::uint64_t bit = std::uint64_t{1} << i % 64;
  // Writing only once keeps the cache line shared.
  if ((atomic::peek(words + i / 64) & bit) == 0) atomic::set_bits(words + i / 64, bit);
}

/// A view of a Selection, for loops to capture.
struct Ranks {
  const std::uint64_t* words;
  const Offset* before;

  [[nodiscard]] YOKE_FN bool has(Offset i) const { return (words[i / 64] >> i % 64 & 1) != 0; }

  /// How many members are below i, which may be the size itself.
  [[nodiscard]] YOKE_FN Offset rank(Offset i) const {
    return before[i / 64] + count_bits(words[i / 64] & ((std::uint64_t{1} << i % 64) - 1));
  }

  /// The first member from i on. There must be one.
  [[nodiscard]] YOKE_FN Offset next(Offset i) const {
    while (words[i / 64] >> i % 64 == 0) i += 64 - i % 64;
    return i + lowest_bit(words[i / 64] >> i % 64);
  }
};

struct Selection {
  Buffer<std::uint64_t> words;
  Buffer<Offset> before;  ///< The members in all earlier words.
  Offset count = 0;

  [[nodiscard]] Ranks ranks() const { return {words.data(), before.data()}; }
};

/// An empty bitmap, for `include` and then `selection_of`.
inline Buffer<std::uint64_t> empty_bitmap(const Device& device, Offset size) {
  return {device, size / 64 + 1, 0};
}

template <class Loops>
static Selection selection_of(const Loops& loops, Buffer<std::uint64_t> bitmap) {
  Buffer<Offset> before(loops.device(), bitmap.size() + 1);
  const std::uint64_t* const words = bitmap.data();
  const Offset size = bitmap.size();
  Offset* const counts = before.data();
  loops.for_each(Indices{size + 1}, [=] YOKE_FN(Offset word) {
    counts[word] = word < size ? count_bits(words[word]) : 0;
  });
  const Offset count = exclusive_sum(before);
  return {std::move(bitmap), std::move(before), count};
}

/// The numbers below `size` that pass a test.
template <class Loops, class Test>
Selection select_where(const Loops& loops, Offset size, Test test) {
  Buffer<std::uint64_t> bitmap(loops.device(), size / 64 + 1);
  loops.mark(bitmap.data(), size, test);
  return selection_of(loops, std::move(bitmap));
}

/// Calls `body(member, its rank)`.
template <class Loops, class Body>
void for_each_member(const Loops& loops, const Selection& selection, Body body) {
  loops.for_each(SetBits{selection.words.data(), selection.before.data(), selection.words.size()},
                 body);
}

/// The members of a subset of rows or vertices, in order.
template <class Loops>
static Buffer<Index> members_of(const Loops& loops, const Selection& selection) {
  Buffer<Index> members(loops.device(), selection.count);
  Index* const listed = members.data();
  for_each_member(loops, selection, [=] YOKE_FN(Offset member, Offset rank) {
    listed[rank] = static_cast<Index>(member);
  });
  return members;
}

}  // namespace yoke::detail
