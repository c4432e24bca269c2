#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include <yoke/core/csr.hpp>
#include <yoke/io/text/text.hpp>

namespace yoke::io::detail {

/// Entries in the order of the file. `End` is a vertex, or a key that stands for its id.
template <class End>
struct EntryList {
  Buffer<End> from;
  Buffer<End> to;
  Buffer<double> values;  ///< Empty if none are kept.

  Coo as_matrix(Index rows, Index cols) && {
    return {rows, cols, std::move(from), std::move(to), std::move(values)};
  }
};

/// Where one chunk's entries go.
template <class End>
struct EntrySink {
  End* from;
  End* to;
  double* values;
  Offset next;

  void add(End source, End target, double value) {
    from[next] = source;
    to[next] = target;
    if (values != nullptr) values[next] = value;
    ++next;
  }
};

/// A function that adds entries whose ends, known to be in range, count from 1.
inline auto add_counted_from_one(EntrySink<Index>& sink) {
  return [&sink](std::uint64_t from, std::uint64_t to, double value) {
    sink.add(static_cast<Index>(from - 1), static_cast<Index>(to - 1), value);
  };
}

/// Chunks of a text, each with its own range of the entry arrays, so that threads need not meet.
struct Chunks {
  /// `max_entries(chunk)` may be too high, at the price of one copy of the entries.
  template <class Bound>
  Chunks(const Text& text, std::vector<std::string_view> chunks, Bound max_entries)
      : parts(std::move(chunks)) {
    text.readers().attempt([&, this] {
      starts = task_starts(text.host(), parts.size(),
                           [&, this](std::size_t i) { return max_entries(parts[i]); });
    });
    in_group = text.readers()->exclusive_scan(starts.back());
  }

  /// The sum of the bounds of all the chunks above chunk i in the file.
  [[nodiscard]] Offset before(std::size_t i) const { return in_group.before + starts[i]; }

  std::vector<std::string_view> parts;
  std::vector<Offset> starts;
  PrefixSum in_group;
};

/// Moves each chunk's values from `starts` to `places`, where they follow each other without gaps.
template <class T>
void close_gaps(Buffer<T>& values, const std::vector<Offset>& starts,
                const std::vector<Offset>& places) {
  if (values.empty()) return;
  if (std::equal(starts.begin(), starts.end() - 1, places.begin())) {
    return values.resize(places.back());
  }
  auto packed = touched_buffer<T>(values.device(), places.back());
  for_each_task(values.device(), starts.size() - 1, [&](std::size_t i) {
    std::copy_n(values.data() + starts[i], places[i + 1] - places[i], packed.data() + places[i]);
  });
  values = std::move(packed);
}

/// Runs `read_chunk(index of the chunk, sink)` in parallel. Of several faults, the first in the
/// file is the one thrown.
template <class End, class ReadChunk>
EntryList<End> collect_entries(const Text& text, const Chunks& chunks, bool keep_values,
                               ReadChunk read_chunk) {
  const Device& host = text.host();
  const Offset room = chunks.starts.back();
  EntryList<End> list{touched_buffer<End>(host, room), touched_buffer<End>(host, room),
                      touched_buffer<double>(host, keep_values ? room : 0)};
  const auto fill = [&](std::size_t i) {
    text.report(chunks.parts[i].data());
    EntrySink<End> sink{list.from.data(), list.to.data(), list.values.data(), chunks.starts[i]};
    read_chunk(i, sink);
    return sink.next - chunks.starts[i];
  };
  std::vector<Offset> places;
  text.readers().attempt([&] { places = task_starts(host, chunks.parts.size(), fill); });
  close_gaps(list.from, chunks.starts, places);
  close_gaps(list.to, chunks.starts, places);
  close_gaps(list.values, chunks.starts, places);
  text.report(text.all().data() + text.all().size());
  return list;
}

}  // namespace yoke::io::detail
