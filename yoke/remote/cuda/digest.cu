// Compiled to a fat binary of its own, which address_watch.cpp holds.

namespace {

using Word = unsigned long long;

struct Span {
  Word address;
  Word bytes;
};

/// The last steps of SplitMix64, which map no two words to one.
__device__ Word scramble(Word word) {
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

}  // namespace

/// A block for each page adds two keyed sums of its words to `digests`, which start as zeros.
extern "C" __global__ void yoke_digest(const Span* pages, Word key, Word* digests) {
  const Span page = pages[blockIdx.x];
  const Word steps[] = {scramble(key) | 1, scramble(~key) | 1};
  Word sums[2] = {};
  const auto add = [&](Word word, Word place) {
    for (int i = 0; i < 2; ++i) sums[i] += scramble(word + (place + 1) * steps[i]);
  };

  const auto* const pairs = reinterpret_cast<const ulonglong2*>(page.address);
  for (Word i = threadIdx.x; i < page.bytes / sizeof(ulonglong2); i += blockDim.x) {
    const ulonglong2 pair = pairs[i];
    add(pair.x, 2 * i);
    add(pair.y, 2 * i + 1);
  }
  for (int i = 0; i < 2; ++i) {
    for (int lanes = warpSize / 2; lanes > 0; lanes /= 2) {
      sums[i] += __shfl_down_sync(~0U, sums[i], lanes);
    }
    if (threadIdx.x % warpSize == 0) atomicAdd(&digests[2 * blockIdx.x + i], sums[i]);
  }
}

/// Writes to `found` any eight bytes of memory, aligned or not, that point into a watched span. All
/// of those lie within `bounds`. Each block searches one of `pieces`, or if that is null, its own
/// `piece_bytes` of `whole`.
extern "C" __global__ void yoke_find_address(const Span* pieces, Span whole, Word piece_bytes,
                                             const Span* watched, unsigned count, Span bounds,
                                             Word* found) {
  const Word skipped = blockIdx.x * piece_bytes;
  const Span piece = pieces != nullptr ? pieces[blockIdx.x]
                                       : Span{whole.address + skipped,
                                              min(whole.bytes - skipped, piece_bytes + 7)};
  const Word end = piece.address + piece.bytes;
  for (Word at = piece.address / 8 * 8 + 8 * threadIdx.x; at + 8 <= end; at += 8 * blockDim.x) {
    const Word low = *reinterpret_cast<const Word*>(at);
    const Word high = at + 8 < end ? *reinterpret_cast<const Word*>(at + 8) : 0;
    for (int shift = 0; shift < 8; ++shift) {
      const Word word = shift == 0 ? low : low >> (8 * shift) | high << (64 - 8 * shift);
      if (word - bounds.address >= bounds.bytes) continue;
      if (at + shift < piece.address || at + shift + 8 > end) continue;
      for (unsigned i = 0; i < count; ++i) {
        if (word - watched[i].address < watched[i].bytes) *found = word;
      }
    }
  }
}
