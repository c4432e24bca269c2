#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <utility>

#include <yoke/spgemm/cpu/tiles.hpp>

namespace yoke::spgemm::detail::cpu {

/// A set of columns. Reading it out in order takes time in proportion to its size, and not to the
/// width of the matrix.
class Bitmap {
 public:
  static std::size_t bytes(Index width) { return (width / word_bits + 1) * std::size_t{13}; }

  Bitmap(const Device& host, Index width)
      : words_(host, width / word_bits + 1, 0),
        used_(host, words_.size() + 1),
        groups_(host, words_.size() / word_bits + 1, 0),
        summary_(host, groups_.size() / word_bits + 1, 0),
        used_groups_(host, groups_.size()) {}

  /// Calls `walk(add)`, which calls `add(tile)` for all that the set is to hold.
  template <class Walk>
  void assign(Walk walk) {
    BitmapWord* const words = words_.data();
    Index* used = used_.data();
    walk([&](BitmapTile tile) {
      const BitmapWord before = words[tile.word];
      words[tile.word] = before | tile.bits;
      *used = tile.word;  // Kept only if the word is new: a branch could not be predicted.
      used += static_cast<std::ptrdiff_t>(before == 0);
    });
    in_use_ = {used_.data(), used};
  }

  void erase(std::span<const Index> columns) {
    for (const Index column : columns) words_.data()[column / word_bits] &= ~bit_of(column);
  }

  /// Empties the set, and returns how many columns it held.
  Offset take_count() {
    Offset count = 0;
    for (const Index word : in_use_) count += count_bits(std::exchange(words_.data()[word], 0));
    return count;
  }

  /// Empties the set into `out`, in ascending order.
  void take_columns(Index* out) {
    sort_used_words();
    take_bits(words_.data(), in_use_, out);
  }

  /// Writes distinct columns to `out` in ascending order. The set must be empty, and is left so.
  void sort(std::span<const Index> columns, Index* out) {
    assign([&](auto add) {
      for (const Index column : columns) add(BitmapTile{bit_of(column), column / word_bits});
    });
    take_columns(out);
  }

 private:
  /// std::popcount is a library call unless the build demands a recent processor.
  static Offset count_bits(BitmapWord bits) {
    bits -= (bits >> 1) & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333);
    return (((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101) >> 56;
  }

  static Index* take_word(BitmapWord* words, Index word, Index* out) {
    for (BitmapWord bits = std::exchange(words[word], 0); bits != 0; bits &= bits - 1) {
      *out++ = word * word_bits + static_cast<Index>(std::countr_zero(bits));
    }
    return out;
  }

  static void take_bits(BitmapWord* words, std::span<const Index> which, Index* out) {
    for (const Index word : which) out = take_word(words, word, out);
  }

  /// Many words are sorted without comparing them, through two smaller bitmaps.
  void sort_used_words() {
    constexpr std::size_t few = 16;
    if (in_use_.size() <= few + summary_.size() / few) {
      return std::sort(in_use_.begin(), in_use_.end());
    }
    for (const Index word : in_use_) {
      const Index group = word / word_bits;
      groups_.data()[group] |= bit_of(word);
      summary_.data()[group / word_bits] |= bit_of(group);
    }
    Index* end = used_groups_.data();
    for (Index i = 0; i < summary_.size(); ++i) end = take_word(summary_.data(), i, end);
    take_bits(groups_.data(), {used_groups_.data(), end}, in_use_.data());
  }

  Buffer<BitmapWord> words_;
  Buffer<Index> used_;
  std::span<Index> in_use_;
  Buffer<BitmapWord> groups_;   ///< A bit for each word.
  Buffer<BitmapWord> summary_;  ///< A bit for each group.
  Buffer<Index> used_groups_;
};

}  // namespace yoke::spgemm::detail::cpu
