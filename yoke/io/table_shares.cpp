// Ranks write a table in rounds. In each, every rank takes the next few blocks of rows, fetches
// their values and ids from the ranks that hold them, and formats and compresses them. The first
// rank then writes the ranks' texts in turn. The blocks are those that one process makes, so even a
// compressed file has the same bytes. Rows do not stay with their holders, because the ranks could
// then only format one after another, or would have to keep all their text until it was their turn.

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>
#include <utility>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/io/formats/part_writers.hpp>
#include <yoke/io/streams/compression.hpp>
#include <yoke/io/table.hpp>
#include <yoke/io/text/table_format.hpp>

namespace yoke::io {
namespace {

using yoke::detail::Communicator;

/// Calls `use` with the span in which a column has its values.
template <class AnyColumn, class Use>
void with_span_of(AnyColumn& column, Use use) {
  const auto unwrap = [&](auto& values) {
    if constexpr (requires { values.size(); }) {
      use(values);
    } else {
      use(values.values);
    }
  };
  std::visit(unwrap, column.values);
}

/// A column with its type reduced to a size.
struct ColumnBytes {
  explicit ColumnBytes(const Column& column) {
    with_span_of(column, [&]<class T>(std::span<const T> values) {
      data = reinterpret_cast<const char*>(values.data());
      in_row = sizeof(T) * column.width.value_or(1);
    });
  }

  const char* data = nullptr;
  std::size_t in_row = 0;
};

/// The rows that one rank formats in one round.
class RowBatch {
 public:
  /// Rank r gets the rows from `bounds[r]` up to `bounds[r + 1]`.
  RowBatch(std::span<const Index> bounds, std::span<const Index> vertices,
           const std::vector<Column>& held, Communicator& link)
      : columns_(held), first_(bounds[link.rank()]), rows_(bounds[link.rank() + 1] - first_) {
    const std::vector<ColumnBytes> layout(held.begin(), held.end());
    std::vector<std::string> packed(link.size());
    for (int rank = 0; rank < link.size(); ++rank) {
      const std::size_t begin = std::ranges::lower_bound(vertices, bounds[rank]) - vertices.begin();
      const std::size_t end =
          std::ranges::lower_bound(vertices, bounds[rank + 1]) - vertices.begin();
      if (begin == end) continue;
      packed[rank].append(reinterpret_cast<const char*>(&vertices[begin]),
                          (end - begin) * sizeof(Index));
      for (const ColumnBytes& column : layout) {
        packed[rank].append(column.data + begin * column.in_row, (end - begin) * column.in_row);
      }
    }
    unpack(link.all_to_all_v(packed), layout, link.device().host());
  }

  /// Fetches the ids that the rows name, and numbers their vertices among just those.
  VertexIds fetch_ids(const detail::SharedIds& ids) {
    std::vector<std::span<Index>> named;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!std::holds_alternative<Vertices>(columns_[i].values)) continue;
      named.emplace_back(reinterpret_cast<Index*>(storage_[i].data()),
                         storage_[i].size() / sizeof(Index));
    }
    const auto is_own_row = [&](Index vertex) {
      return vertex >= first_ && vertex - first_ < rows_;
    };
    std::vector<Index> wanted;
    for (const std::span<Index> list : named) {
      for (const Index vertex : list) {
        const bool repeats = !wanted.empty() && vertex == wanted.back();
        if (vertex != detail::no_value && !repeats && !is_own_row(vertex)) wanted.push_back(vertex);
      }
    }
    std::ranges::sort(wanted);
    wanted.erase(std::ranges::unique(wanted).begin(), wanted.end());
    const auto place_of = [&](Index vertex) {
      return static_cast<Index>(std::ranges::lower_bound(wanted, vertex) - wanted.begin());
    };
    const Index before = place_of(first_);
    const auto own_rows = wanted.insert(wanted.begin() + before, rows_, 0);
    std::iota(own_rows, own_rows + rows_, first_);
    for (const std::span<Index> list : named) {
      for (Index& vertex : list) {
        if (vertex == detail::no_value) continue;
        vertex = is_own_row(vertex) ? before + (vertex - first_) : place_of(vertex);
      }
    }
    first_ = before;
    return ids.subset(wanted);
  }

  /// Returns the text, and adds to the count of ids that got an apostrophe.
  std::string format(const detail::TableFormat& table, detail::Compression compression,
                     const VertexIds& ids, const Device& host, Offset& disarmed) const {
    const yoke::detail::Blocks blocks{rows_, table.rows_in_block};
    std::vector<std::string> texts(blocks.count());
    std::atomic<Offset> count = 0;
    yoke::detail::for_each_task(host, blocks.count(), [&](std::size_t block) {
      std::string text;
      count +=
          table.append_rows(text, ids, columns_, blocks.begin(block), blocks.end(block), first_);
      texts[block] = detail::compress_member(std::move(text), compression);
    });
    disarmed += count;
    std::string joined;
    for (const std::string& text : texts) joined += text;
    return joined;
  }

 private:
  /// Each message has some vertices, and then each column's values for them.
  void unpack(const std::vector<std::string>& messages, const std::vector<ColumnBytes>& layout,
              const Device& host) {
    std::size_t row_bytes = sizeof(Index);
    for (std::size_t i = 0; i < layout.size(); ++i) {
      const std::span<char> room = storage_.emplace_back(host, rows_ * layout[i].in_row).span();
      with_span_of(columns_[i], [&]<class T>(std::span<const T>& values) {
        values = {reinterpret_cast<const T*>(room.data()), room.size() / sizeof(T)};
      });
      row_bytes += layout[i].in_row;
    }
    std::vector<int> times_given(rows_);
    for (const std::string& message : messages) {
      if (message.empty()) continue;
      std::vector<Index> vertices(message.size() / row_bytes);
      std::memcpy(vertices.data(), message.data(), vertices.size() * sizeof(Index));
      for (const Index vertex : vertices) ++times_given[vertex - first_];
      const char* next = message.data() + vertices.size() * sizeof(Index);
      for (std::size_t i = 0; i < layout.size(); ++i) {
        const std::size_t size = layout[i].in_row;
        for (const Index vertex : vertices) {
          std::copy_n(std::exchange(next, next + size), size,
                      storage_[i].data() + (vertex - first_) * size);
        }
      }
    }
    if (std::ranges::count(times_given, 1) != std::ssize(times_given)) {
      throw InputError("the ranks must give the row of each vertex exactly once");
    }
  }

  std::vector<Column> columns_;
  std::vector<Buffer<char>> storage_;
  Index first_;  ///< The vertex of the first row, among the ids that `format` is given.
  Index rows_;
};

/// The first rank holds one other's text at a time.
void write_in_turn(OutputFile* file, std::string text, Communicator& link) {
  using yoke::detail::PeerMessage;
  const std::vector<std::size_t> sizes = link.all_gather(text.size());
  const Device host = link.device().host();
  for (int rank = 0; rank < link.size() && sizes[rank] > 0; ++rank) {
    if (rank > 0) {
      std::vector<PeerMessage> outgoing;
      std::vector<PeerMessage> incoming;
      if (link.rank() == rank) outgoing.push_back({0, text.data(), text.size()});
      if (link.rank() == 0) {
        text.resize(sizes[rank]);
        incoming.push_back({rank, text.data(), text.size()});
      }
      link.send_receive(host, outgoing, incoming);
    }
    if (link.rank() == 0) file->write(text);
  }
}

void check_share(const OutputFile* file, Index all, std::span<const Index> vertices,
                 const std::vector<Column>& columns, Communicator& link) {
  if (link.rank() == 0 && file == nullptr) throw InputError("the first rank needs a file to write");
  if (!std::ranges::is_sorted(vertices) || (!vertices.empty() && vertices.back() >= all)) {
    throw InputError("a rank's vertices must ascend, and be those of the graph");
  }
  std::string shape;
  for (const Column& column : columns) {
    shape += std::to_string(column.values.index()) + ':' +
             std::to_string(column.width.value_or(1)) + ' ';
  }
  const std::size_t digest = std::hash<std::string>()(shape);
  if (std::ranges::count(link.all_gather(digest), digest) != link.size()) {
    throw InputError("the ranks must give the same columns");
  }
}

}  // namespace

Index detail::write_table_share(OutputFile* file, const SharedIds& ids,
                                std::span<const Index> vertices,
                                const std::vector<Column>& columns) {
  Communicator& link = ids.link;
  const Device host = link.device().host();
  check_share(file, ids.size(), vertices, columns, link);
  const std::filesystem::path path =
      link.all_gather_v(link.rank() == 0 ? file->path().string() : std::string());
  const TableFormat table(path, columns, vertices.size(), /*starts_with_id=*/true);
  const Compression compression = compression_of(path);
  link.barrier();  // Nothing goes into a pipe unless every rank's columns are sound.
  if (link.rank() == 0) file->write(compress_member(table.header, compression));

  const Offset batch_rows =
      table.rows_in_block * 2 * std::ranges::min(link.all_gather(host.threads()));
  Offset disarmed = 0;
  std::vector<Index> bounds(link.size() + 1);
  while (bounds.back() < ids.size()) {
    Offset row = bounds.back();
    for (Index& bound : bounds) {
      bound =
          static_cast<Index>(std::min<Offset>(std::exchange(row, row + batch_rows), ids.size()));
    }
    RowBatch batch(bounds, vertices, columns, link);
    const VertexIds fetched = ids.starts.empty() ? VertexIds() : batch.fetch_ids(ids);
    write_in_turn(
        file,
        batch.format(table, compression, ids.starts.empty() ? ids.own : fetched, host, disarmed),
        link);
  }
  // This also throws if any rank has failed, so the file is only committed whole.
  disarmed = link.sum(disarmed);
  if (link.rank() == 0) file->commit();
  return static_cast<Index>(disarmed);
}

Index write_table(OutputFile* file, const DistributedIds& ids, std::span<const Index> vertices,
                  const std::vector<Column>& columns) {
  if (ids.group().devices().size() != 1) {
    throw InputError(
        "a share is for a process with one part; one with several writes the whole table");
  }
  Index disarmed = 0;
  ids.group().run([&](Communicator& link) {
    disarmed = detail::write_table_share(file, {ids.own(), ids.starts(), link}, vertices, columns);
  });
  return disarmed;
}

}  // namespace yoke::io
