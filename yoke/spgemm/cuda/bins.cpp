#include <algorithm>
#include <bit>

#include <yoke/spgemm/cuda/bins.hpp>

namespace yoke::spgemm::detail::gpu {
namespace {

constexpr unsigned word = 4;
constexpr unsigned source_bytes = 16;
/// What a block's kernel holds in static shared memory, rounded up.
constexpr unsigned block_overhead = 4096;
constexpr unsigned lane_block_threads = 64;
constexpr Index octet_work = 256;
/// More would keep one warp busy for long after the others. It must fit in 16 bits.
constexpr Index warp_work = 16384;

unsigned value_bytes(const OperandPatterns& operands) { return operands.is_complex ? 16 : 8; }

class BinBuilder {
 public:
  BinBuilder(const OperandPatterns& operands, std::size_t shared_bytes, unsigned first_id)
      : operands_(operands),
        all_tiles_(operands.b.cols / tile_columns + 1),
        room_(static_cast<unsigned>(shared_bytes) - block_overhead) {
    bins_.first_id = first_id;
  }

  /// `bytes` is a row's shared memory, besides its sources.
  void add_lanes(AccumulatorKind method, unsigned lanes, unsigned slots, RowSize most,
                 unsigned bytes, unsigned run = 1) {
    if (operands_.b.entries > unlimited) return;  // Lanes keep 32-bit positions in B.
    bytes += lanes * source_bytes * (operands_.is_complex ? 3 : 1);
    // The rows of one warp start in different banks.
    if (lanes < 32) bytes = (bytes + 127) / 128 * 128 + lanes * word;
    add({method, lanes, lane_block_threads, slots, most, bytes, 1, run});
    bins_.first_of_blocks = bins_.count;
  }

  /// With values, a product's key is its column above its number, which must fit in a word.
  void add_sort(unsigned lanes, bool with_values) {
    const unsigned products = lanes * keys_per_lane;
    if (operands_.masking != Masking::none) return;
    if (with_values && operands_.b.cols > unlimited / products) return;
    add_lanes(AccumulatorKind::sort, lanes, 0, {unlimited, unlimited, products},
              products * (with_values ? word + value_bytes(operands_) : word));
  }

  /// A table is worth its hashing and sorting only while a bitmap would be nearly empty.
  void add_block_hash(unsigned threads, unsigned slots, unsigned words_per_slot) {
    const Index tiles = std::min(slots / 4 * 3, all_tiles_ / 24);
    add({AccumulatorKind::hash,
         0,
         threads,
         slots,
         {tiles, unlimited, 64 * slots},
         slots * words_per_slot * word});
  }

  /// The longest rows get the widest blocks, as they are the last to end.
  void add_bitmaps(unsigned bytes_per_tile) {
    const unsigned slots =
        std::min(std::bit_floor(room_ / bytes_per_tile), (all_tiles_ + 3) / 4 * 4);
    const unsigned bytes = slots * bytes_per_tile;
    const unsigned threads = 2 * bytes > room_ ? 1024 : 256;
    add({AccumulatorKind::bitmap, 0, threads, slots, {unlimited, unlimited, 32768}, bytes});
    add({AccumulatorKind::bitmap, 0, 1024, slots, {unlimited, unlimited, unlimited}, bytes});
  }

  /// Leaves out a bin that this GPU has no room for.
  void add(RowBin bin) {
    bin.room = room_;
    if (bin.row_bytes * bin.rows_per_block() <= room_) bins_.bins[bins_.count++] = bin;
  }

  [[nodiscard]] const RowBins& bins() const { return bins_; }

 private:
  OperandPatterns operands_;
  Index all_tiles_;
  unsigned room_;
  RowBins bins_{};
};

}  // namespace

// Here a row's tiles are only a bound. A slot is a key and its bits.
RowBins symbolic_bins(const OperandPatterns& operands, bool packed, std::size_t shared_bytes) {
  BinBuilder builder(operands, shared_bytes, 0);
  const auto add_table = [&](unsigned lanes, unsigned slots, Index tiles, Index work) {
    builder.add_lanes(AccumulatorKind::hash, lanes, slots, {tiles, unlimited, work},
                      2 * word * slots);
  };
  builder.add_sort(8, false);
  add_table(8, 64, 56, octet_work);
  builder.add_sort(16, false);
  builder.add_sort(32, false);
  // Where B's columns come in runs, products overlap far more than their bound says.
  add_table(32, 256, packed ? 4096 : 512, warp_work);
  builder.add_block_hash(128, 1024, 2);
  builder.add_block_hash(512, 4096, 2);
  builder.add_block_hash(1024, 16384, 2);
  builder.add_bitmaps(word);
  return builder.bins();
}

// A slot also has its first entry's place. Lanes' values take over the room in which they sort.
RowBins numeric_bins(const OperandPatterns& operands, std::size_t shared_bytes) {
  BinBuilder builder(operands, shared_bytes, RowBins::capacity);
  const auto add_table = [&](unsigned lanes, unsigned slots, Index entries, Index work,
                             unsigned run = 1) {
    const Index tiles = slots / 4 * 3;
    const unsigned sorting = (tiles + 4 + entries) * word;
    builder.add_lanes(AccumulatorKind::hash, lanes, slots, {tiles, entries, work},
                      3 * word * slots + std::max(sorting, entries * value_bytes(operands)), run);
  };
  builder.add_sort(8, true);
  add_table(8, 32, 32, octet_work);
  builder.add_sort(16, true);
  add_table(8, 64, 64, octet_work);
  builder.add_sort(32, true);
  // Runs pay where the table is much of a row's work. They cannot tell a product that a mask keeps
  // out from one that has no place.
  add_table(32, 128, 128, warp_work, operands.masking == Masking::none ? 16 : 1);
  add_table(32, 128, 384, warp_work);
  add_table(32, 256, 256, warp_work);
  add_table(32, 256, 1024, warp_work);
  builder.add_block_hash(128, 1024, 4);
  builder.add_block_hash(512, 4096, 4);
  builder.add_block_hash(1024, 8192, 4);
  builder.add_bitmaps(word + word / 2);
  return builder.bins();
}

RowBins reuse_bins(const OperandPatterns& operands, std::size_t shared_bytes) {
  BinBuilder builder(operands, shared_bytes, 0);
  const auto add_lanes = [&](unsigned lanes, Index entries, Index work) {
    builder.add_lanes(AccumulatorKind::hash, lanes, 0, {0, entries, work},
                      entries * value_bytes(operands));
  };
  const auto add_block = [&](unsigned threads, Index entries) {
    builder.add({AccumulatorKind::hash,
                 0,
                 threads,
                 0,
                 {0, entries, unlimited},
                 entries * value_bytes(operands)});
  };
  add_lanes(8, 32, octet_work);
  add_lanes(8, 128, 1024);
  add_lanes(32, 128, warp_work);
  add_lanes(32, 384, warp_work);
  add_lanes(32, 1024, warp_work);
  add_block(128, 2048);
  add_block(512, 6144);
  add_block(1024, 12288);
  add_block(1024, 24576);
  builder.add({AccumulatorKind::bitmap, 0, 512, 0, {0, unlimited, unlimited}, 0, 16});
  return builder.bins();
}

}  // namespace yoke::spgemm::detail::gpu
