#include <algorithm>
#include <cstdint>
#include <utility>

#include <yoke/graph/partition/exchange.hpp>

namespace yoke::graph::detail {
namespace {

using yoke::detail::Message;

void put(Message& message, const void* data, std::size_t size) {
  const auto* bytes = static_cast<const std::byte*>(data);
  message.insert(message.end(), bytes, bytes + size);
}

template <class T>
void put(Message& message, T value) {
  put(message, &value, sizeof(value));
}

class Reader {
 public:
  explicit Reader(const Message& message) : rest_(message) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  const std::byte* take(std::size_t size) {
    return std::exchange(rest_, rest_.subspan(size)).data();
  }

  template <class T>
  T take() {
    T value;
    std::memcpy(&value, take(sizeof(T)), sizeof(T));
    return value;
  }

 private:
  std::span<const std::byte> rest_;
};

void assign_bit(Word* bits, Vertex v, bool value) {
  bits[v / word_bits] = value ? bits[v / word_bits] | bit_of(v) : bits[v / word_bits] & ~bit_of(v);
}

bool has_news(SharedArray& array, Vertex ghost) {
  return std::memcmp(array.at(ghost), array.agreed_at(ghost), array.width) != 0;
}

}  // namespace

template <class Write, class Read>
void Exchange::trade(Write write, Read read) {
  std::vector<Message> messages(communicator_->size());
  for (std::size_t peer = 0; peer < messages.size(); ++peer) write(peer, messages[peer]);
  messages = communicator_->exchange(std::move(messages));
  for (std::size_t peer = 0; peer < messages.size(); ++peer) {
    Reader reader(messages[peer]);
    read(peer, reader);
  }
}

void Exchange::share(const std::shared_ptr<SharedArray>& array) {
  array->agreed.assign(array->at(part_->owned), array->at(part_->with_ghosts()));
  arrays_.push_back(array);
}

void Exchange::settle(Word* frontier) {
  std::erase_if(arrays_, [](const auto& array) { return array.expired(); });
  Arrays merged;
  Arrays mirrored;
  for (const auto& weak : arrays_) {
    const auto array = weak.lock();
    if (array->merge != nullptr) merged.push_back(array);
    if (array->mirrored) mirrored.push_back(array);
  }
  if (frontier != nullptr || !merged.empty()) merge_ghosts(merged, frontier);
  if (!mirrored.empty()) refresh_ghosts(mirrored);
}

// A ghost with something to say sends its place in the shared order, whether it is in the frontier,
// and for each array a flag and perhaps a value.
void Exchange::merge_ghosts(const Arrays& arrays, Word* frontier) {
  const auto write = [&](std::size_t owner, Message& message) {
    const std::vector<Vertex>& ghosts = part_->ghosts_from[owner];
    for (Vertex place = 0; place < ghosts.size(); ++place) {
      const Vertex ghost = ghosts[place];
      const bool active = frontier != nullptr && has_bit(frontier, ghost);
      const auto is_new = [&](const auto& array) { return has_news(*array, ghost); };
      if (!active && std::ranges::none_of(arrays, is_new)) continue;
      put(message, place);
      put(message, active);
      if (active) assign_bit(frontier, ghost, false);
      for (const auto& array : arrays) {
        put(message, is_new(array));
        if (!is_new(array)) continue;
        put(message, array->at(ghost), array->width);
        if (array->restarts) std::memcpy(array->at(ghost), array->agreed_at(ghost), array->width);
        array->note_agreed(ghost);
      }
    }
  };
  const auto read = [&](std::size_t peer, Reader& reader) {
    while (!reader.done()) {
      const Vertex v = part_->ghosts_at[peer][reader.take<Vertex>()];
      const bool active = reader.take<bool>();
      bool offered = false;
      bool changed = false;
      for (const auto& array : arrays) {
        if (!reader.take<bool>()) continue;
        offered = true;
        changed |= array->merge(array->at(v), reader.take(array->width));
      }
      if (active && (changed || !offered)) assign_bit(frontier, v, true);
    }
  };
  trade(write, read);
}

void Exchange::refresh_ghosts(const Arrays& arrays) {
  const auto write = [&](std::size_t peer, Message& message) {
    for (const auto& array : arrays) {
      for (const Vertex v : part_->ghosts_at[peer]) put(message, array->at(v), array->width);
    }
  };
  const auto read = [&](std::size_t owner, Reader& reader) {
    for (const auto& array : arrays) {
      for (const Vertex ghost : part_->ghosts_from[owner]) {
        std::memcpy(array->at(ghost), reader.take(array->width), array->width);
        array->note_agreed(ghost);
      }
    }
  };
  trade(write, read);
}

void Exchange::mirror(Word* bits) {
  const auto write = [&](std::size_t peer, Message& message) {
    for (const Vertex v : part_->ghosts_at[peer]) put(message, has_bit(bits, v));
  };
  const auto read = [&](std::size_t owner, Reader& reader) {
    for (const Vertex ghost : part_->ghosts_from[owner]) {
      assign_bit(bits, ghost, reader.take<bool>());
    }
  };
  trade(write, read);
}

void Exchange::assemble(const void* owned, std::size_t width, void* whole) {
  const auto write = [&](std::size_t peer, Message& message) {
    for (Vertex v = 0; peer == 0 && v < part_->owned; ++v) {
      put(message, part_->ids.data()[v]);
      put(message, static_cast<const std::byte*>(owned) + v * width, width);
    }
  };
  const auto read = [&](std::size_t /*peer*/, Reader& reader) {
    while (!reader.done()) {
      std::byte* const place = static_cast<std::byte*>(whole) + reader.take<Vertex>() * width;
      std::memcpy(place, reader.take(width), width);
    }
  };
  trade(write, read);
}

std::vector<Message> Exchange::to_all(std::span<const std::byte> bytes) {
  return communicator_->exchange(
      std::vector<Message>(communicator_->size(), Message(bytes.begin(), bytes.end())));
}

}  // namespace yoke::graph::detail
