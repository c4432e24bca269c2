// Compiled to a fat binary of its own, which arena.cpp holds.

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

__device__ bool is_watched(Word word, const Span* watched, unsigned count) {
  unsigned low = 0;
  for (unsigned high = count; high - low > 1;) {
    const unsigned middle = (low + high) / 2;
    (watched[middle].address <= word ? low : high) = middle;
  }
  return word - watched[low].address < watched[low].bytes;
}

}  // namespace

/// A block for each page adds two keyed sums of its words to `digests`, which start as zeros. A
/// word that points into a watched span goes to `found`.
extern "C" __global__ void yoke_digest(const Span* pages, const Span* watched, unsigned count,
                                       Word key, Word* digests, Word* found) {
  const Span page = pages[blockIdx.x];
  const Word first = count > 0 ? watched[0].address : 0;
  const Word reach = count > 0 ? watched[count - 1].address + watched[count - 1].bytes - first : 0;
  const Word steps[] = {scramble(key) | 1, scramble(~key) | 1};
  Word sums[2] = {};
  const auto add = [&](Word word, Word place) {
    for (int i = 0; i < 2; ++i) sums[i] += scramble(word + (place + 1) * steps[i]);
    if (word - first < reach && is_watched(word, watched, count)) *found = word;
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
