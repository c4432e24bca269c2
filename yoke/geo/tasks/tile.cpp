#include <algorithm>
#include <cstdint>

#include <starpu.h>

#include <yoke/geo/tasks/tile.hpp>

namespace yoke::geo::detail {
namespace {

constexpr int no_home = -1;

/// The host's hold on some data.
class Access {
 public:
  Access(starpu_data_handle_t handle, starpu_data_access_mode mode) : handle_(handle) {
    starpu_data_acquire_on_node(handle_, STARPU_MAIN_RAM, mode);
  }
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access() { starpu_data_release_on_node(handle_, STARPU_MAIN_RAM); }

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(starpu_data_handle_to_pointer(handle_, STARPU_MAIN_RAM));
  }

 private:
  starpu_data_handle_t handle_;
};

}  // namespace

void Unregister::operator()(starpu_data_handle_t handle) const {
  starpu_data_unregister_no_coherency(handle);
}

Tile::Tile(std::size_t rows, std::size_t columns) : rows_(rows), columns_(columns) {
  starpu_data_handle_t handle = nullptr;
  starpu_vector_data_register(&handle, no_home, 0, static_cast<std::uint32_t>(rows * columns),
                              sizeof(double));
  numbers_.reset(handle);
}

starpu_data_handle_t Tile::note() const {
  if (!note_) {
    starpu_data_handle_t handle = nullptr;
    starpu_vector_data_register(&handle, no_home, 0, 1, sizeof(Note));
    note_.reset(handle);
  }
  return note_.get();
}

void Tile::write(const std::function<void(std::span<double>)>& fill) {
  const Access access(numbers(), STARPU_W);
  const std::span entries(access.as<double>(), rows_ * columns_);
  std::ranges::fill(entries, 0);
  fill(entries);
  format = Format::doubles;
}

void Tile::read(const std::function<void(std::span<const double>)>& use) const {
  const Access access(numbers(), STARPU_R);
  use({access.as<double>(), rows_ * columns_});
}

Note Tile::read_note() const { return *Access(note(), STARPU_R).as<Note>(); }

}  // namespace yoke::geo::detail
