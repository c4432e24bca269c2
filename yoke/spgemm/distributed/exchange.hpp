#pragma once

#include <cstddef>
#include <vector>

#include <yoke/spgemm/distributed/part.hpp>

namespace yoke::spgemm::detail {

/// The messages that a part sends and receives in one collective. Between two parts, both list the
/// same in the same order.
class Exchange {
 public:
  template <class T>
  void send(int peer, const T* items, std::size_t count) {
    list(outgoing_, peer, items, count);
  }
  template <class T>
  void receive(int peer, const T* items, std::size_t count) {
    list(incoming_, peer, items, count);
  }

  template <class Value>
  void send(int peer, const Csr<Value>& matrix, EntryRange entries, bool with_values) {
    list(outgoing_, peer, matrix, entries, with_values);
  }
  template <class Value>
  void receive(int peer, const Csr<Value>& matrix, EntryRange entries, bool with_values) {
    list(incoming_, peer, matrix, entries, with_values);
  }

  /// Moves them. They are all in the memory of `where`.
  void run(const Device& where, Communicator& link) const {
    // Messages travel beside a GPU's stream, which may yet have to fill or even allocate them.
    where.synchronize();
    link.send_receive(where, outgoing_, incoming_);
  }

 private:
  template <class T>
  static void list(std::vector<PeerMessage>& messages, int peer, const T* items,
                   std::size_t count) {
    // A message has one type for both directions, and those that are sent are only read.
    // NOLINTNEXTLINE(*-const-cast)
    if (count > 0) messages.push_back({peer, const_cast<T*>(items), count * sizeof(T)});
  }

  template <class Value>
  static void list(std::vector<PeerMessage>& messages, int peer, const Csr<Value>& matrix,
                   EntryRange entries, bool with_values) {
    if (entries.count == 0) return;
    list(messages, peer, matrix.columns.data() + entries.first, entries.count);
    if (with_values) list(messages, peer, matrix.values.data() + entries.first, entries.count);
  }

  std::vector<PeerMessage> outgoing_;
  std::vector<PeerMessage> incoming_;
};

}  // namespace yoke::spgemm::detail
