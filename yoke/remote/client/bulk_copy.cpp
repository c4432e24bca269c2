#include <algorithm>

#include <driver_types.h>

#include <yoke/remote/client/bulk_copy.hpp>
#include <yoke/remote/client/run_in_parallel.hpp>

namespace yoke::remote::detail {
namespace {

/// Less is not worth a thread.
constexpr std::size_t smallest_piece = 512 << 10;

std::size_t piece_size(std::size_t bytes) {
  return std::clamp(bytes / max_lanes + 1, smallest_piece, largest_piece / 2);
}

template <class Byte, class Move>
void in_pieces(std::span<Byte> bytes, Move move) {
  const std::size_t size = piece_size(bytes.size());
  run_in_parallel((bytes.size() + size - 1) / size, max_lanes, [&](std::size_t piece, std::size_t) {
    const std::size_t offset = piece * size;
    move(offset, bytes.subspan(offset, std::min(size, bytes.size() - offset)));
  });
}

}  // namespace

void upload(const Executor& executor, Address to, ByteView from) {
  in_pieces(from, [&](std::size_t offset, ByteView piece) { executor.upload(to + offset, piece); });
}

void download(const Executor& executor, Address from, std::span<std::byte> to, Reader reader) {
  in_pieces(to, [&](std::size_t offset, std::span<std::byte> piece) {
    executor.download(from + offset, piece, reader);
  });
}

void BulkCopier::copy(const std::vector<Piece>& whole, bool may_vanish,
                      const std::function<void()>& stop) {
  std::size_t bytes = 0;
  for (const Piece& piece : whole) bytes += piece.from.bytes;
  std::vector<Piece> pieces;
  for (const Piece& large : whole) {
    for_each_part(large.from, piece_size(bytes), [&](Range part) {
      pieces.push_back({large.to + (part.address - large.from.address), part});
    });
  }
  // To pin a buffer takes as long as a few pieces gain by it.
  const bool pins = bytes > 4 * max_lanes * largest_piece;
  LocalGpu* const gpu = !pins ? nullptr : to_.local() != nullptr ? to_.local() : from_.local();
  // A thread has a lane to one server at a time, so it takes twice as many to keep two busy.
  const bool between_servers = to_.local() == nullptr && from_.local() == nullptr;
  const std::size_t threads = between_servers ? 2 * max_lanes : max_lanes;
  run_in_parallel(pieces.size(), threads, [&](std::size_t index, std::size_t thread) {
    if (stop) stop();
    const Piece& piece = pieces[index];
    std::optional<Staging>& staging = stagings_[thread];
    const std::span buffer = (staging ? *staging : staging.emplace(gpu)).first(piece.from.bytes);
    try {
      from_.download(piece.from.address, buffer, reader_);
    } catch (const CallError& error) {
      if (may_vanish && error.code() == cudaErrorInvalidValue) return;
      throw;
    }
    to_.upload(piece.to, buffer);
  });
}

}  // namespace yoke::remote::detail
