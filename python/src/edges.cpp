// From the columns that Python holds to lists of numbered edges.

#include "edges.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <yoke/io/text_numbering.hpp>

#include "array.hpp"
#include "arrow.hpp"
#include "bindings.hpp"

namespace yoke::python {
namespace {

/// Between two pieces of a column, other threads get the GIL, and Ctrl-C is seen.
constexpr std::size_t texts_at_a_time = std::size_t{1} << 18;

/// False for a surrogate, or anything else that UTF-8 cannot hold.
bool append_utf8(std::string& out, char32_t code) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return true;
  }
  if ((code >= 0xD800 && code < 0xE000) || code > 0x10FFFF) return false;
  const int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>(0xFF80 >> more | code >> (6 * more));
  for (int i = more - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
  return true;
}

/// Says that an id is no string, or none that UTF-8 can hold.
struct NotText : std::exception {};

/// A column of ids that are text: Arrow's, or a contiguous NumPy array of str or of objects.
class TextColumn {
 public:
  explicit TextColumn(nb::handle given) : size_(nb::len(given)) {
    if (nb::try_cast(given, arrow_, /*convert=*/false)) return;
    if (PyObject_GetBuffer(given.ptr(), &buffer_, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
      throw nb::python_error();
    }
  }
  TextColumn(const TextColumn&) = delete;
  TextColumn& operator=(const TextColumn&) = delete;
  ~TextColumn() {
    if (arrow_ == nullptr) PyBuffer_Release(&buffer_);
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// Is called without the GIL.
  void add_to(io::TextNumbering& numbering, std::size_t first, std::span<Index> numbers) {
    if (arrow_ == nullptr && std::string_view(buffer_.format) == "O") {
      const nb::gil_scoped_acquire gil;
      return numbering.add(view_objects(first, numbers.size()), numbers);
    }
    const auto read = [&](std::size_t at, std::span<std::string_view> ids, std::string& scratch) {
      return arrow_ != nullptr ? arrow_->read_text(first + at, ids)
                               : encode(first + at, ids, scratch);
    };
    numbering.add(read, numbers);
  }

 private:
  std::span<const std::string_view> view_objects(std::size_t first, std::size_t count) {
    constexpr std::size_t ahead = 24;
    PyObject* const* const objects = static_cast<PyObject* const*>(buffer_.buf) + first;
    views_.resize(count);
    for (std::size_t i = 0; i < count; ++i) {
      const auto* const later =
          reinterpret_cast<const char*>(objects[std::min(i + ahead, count - 1)]);
      __builtin_prefetch(later);
      __builtin_prefetch(later + 48);
      if (!PyUnicode_CheckExact(objects[i])) throw NotText();
      Py_ssize_t size = 0;
      const char* const text = PyUnicode_AsUTF8AndSize(objects[i], &size);
      if (text == nullptr) {
        PyErr_Clear();
        throw NotText();
      }
      views_[i] = {text, static_cast<std::size_t>(size)};
    }
    return views_;
  }

  /// NumPy pads each string with zeros, to the same number of code points.
  void encode(std::size_t first, std::span<std::string_view> ids, std::string& scratch) const {
    const std::size_t width = buffer_.itemsize / sizeof(char32_t);
    scratch.reserve(ids.size() * buffer_.itemsize);  // So that it never moves.
    for (std::size_t i = 0; i < ids.size(); ++i) {
      std::u32string_view codes(static_cast<const char32_t*>(buffer_.buf) + (first + i) * width,
                                width);
      codes = codes.substr(0, codes.find_last_not_of(U'\0') + 1);
      const std::size_t start = scratch.size();
      for (const char32_t code : codes) {
        if (!append_utf8(scratch, code)) throw NotText();
      }
      ids[i] = std::string_view(scratch).substr(start);
    }
  }

  std::size_t size_;
  const ArrowData* arrow_ = nullptr;
  Py_buffer buffer_{};
  std::vector<std::string_view> views_;
};

/// The edges and their VertexIds, or None if some id is not text.
nb::object number_texts(ExecutionContext& context, nb::handle on_progress, nb::handle sources,
                        nb::handle targets, nb::handle vertices) {
  std::array columns{TextColumn(sources), TextColumn(targets), TextColumn(vertices)};
  EdgeList list{&context, {}};
  io::VertexIds ids;
  const auto work = [&](const ProgressCallback& progress) {
    const Device host = context.group().host();
    io::TextNumbering numbering(host);
    std::array<Buffer<Index>, 3> numbers;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::size_t size = columns.at(i).size();
      numbers.at(i) = Buffer<Index>(host, size);
      for (std::size_t first = 0; first < size; first += texts_at_a_time) {
        const std::size_t count = std::min(texts_at_a_time, size - first);
        columns.at(i).add_to(numbering, first, numbers.at(i).span().subspan(first, count));
        if (!progress({"ids", first + count, size})) throw Cancelled();
      }
    }
    list.edges = {0, 0, std::move(numbers[0]), std::move(numbers[1]), {}};
    ids = std::move(numbering).finish(list.edges);
  };
  try {
    context.run(on_progress, work);
  } catch (const NotText&) {
    return nb::none();
  }
  return nb::make_tuple(std::move(list), std::move(ids));
}

/// The edges, their ids, and the first and last of those; or None if no one type holds all the ids.
nb::object number_integers(ExecutionContext& context, nb::handle on_progress,
                           const AnyVector& sources, const AnyVector& targets,
                           const AnyVector& vertices) {
  std::optional<io::NumberedEdges> numbered;
  std::array<std::int64_t, 2> bounds{0, -1};
  context.run(on_progress, [&](const ProgressCallback&) {
    numbered = io::number_edges(numbers_of(sources, context), numbers_of(targets, context),
                                numbers_of(vertices, context), builder_of(context));
    if (!numbered || numbered->ids.empty()) return;
    bounds = {numbered->ids.get(0), numbered->ids.get(numbered->ids.size() - 1)};
  });
  if (!numbered) return nb::none();
  Array ids = Array::of(context, std::move(numbered->ids));
  if (numbered->are_unsigned) ids.dtype = nb::dtype<std::uint64_t>();
  return nb::make_tuple(EdgeList{&context, std::move(numbered->edges)}, ids, bounds[0], bounds[1]);
}

EdgeList list_positions(ExecutionContext& context, Index vertices, const HostVector<Index>& sources,
                        const HostVector<Index>& targets) {
  const auto copy = [&](const HostVector<Index>& ends) {
    return Buffer<Index>(context.group().host(), std::span(ends.data(), ends.size()));
  };
  return {&context, {vertices, vertices, copy(sources), copy(targets), {}}};
}

void set_weights(EdgeList& list, nb::handle on_progress, const std::string& name,
                 const AnyVector& weights) {
  ExecutionContext& context = *list.context;
  context.run(on_progress, [&](const ProgressCallback&) {
    list.edges.values = io::finite_numbers(name, numbers_of(weights, context), builder_of(context));
  });
}

nb::tuple separate_list_sides(EdgeList& list, nb::handle on_progress) {
  io::Sides sides;
  list.context->run(on_progress,
                    [&](const ProgressCallback&) { sides = io::separate_sides(list.edges); });
  return nb::make_tuple(Array::of(*list.context, std::move(sides.left)),
                        Array::of(*list.context, std::move(sides.right)));
}

/// The sources, the targets and the weights, which leave the list.
nb::tuple take_arrays(EdgeList& list) {
  return nb::make_tuple(Array::of(*list.context, std::move(list.edges.row_of)),
                        Array::of(*list.context, std::move(list.edges.column_of)),
                        Array::of(*list.context, std::move(list.edges.values)));
}

nb::str text_id(const io::VertexIds& ids, Index vertex) {
  return decode(ids.text(vertex), "surrogateescape");
}

}  // namespace

io::Numbers numbers_of(const AnyVector& vector, const ExecutionContext& context) {
  using Code = nb::dlpack::dtype_code;
  using Kind = io::Numbers::Kind;
  const bool on_gpu = vector.device_type() != nb::device::cpu::value;
  if (on_gpu && vector.device_id() != context.device().cuda_ordinal()) {
    throw InputError("an array is on another device than " + context.device().name());
  }
  const auto code = static_cast<Code>(vector.dtype().code);
  if (code != Code::Int && code != Code::UInt && code != Code::Bool && code != Code::Float) {
    throw InputError("an array holds neither integers nor real numbers");
  }
  const Kind kind = code == Code::Float ? Kind::real
                    : code == Code::Int ? Kind::signed_integer
                                        : Kind::unsigned_integer;
  return {vector.data(), vector.size(), kind, vector.itemsize(), vector.stride(0), on_gpu};
}

void bind_edges(nb::module_& module) {
  nb::class_<EdgeList>(module, "EdgeList")
      .def_static("of_positions", list_positions, "context"_a, "vertices"_a, "sources"_a,
                  "targets"_a)
      .def("__len__", [](const EdgeList& list) { return list.edges.row_of.size(); })
      .def("set_weights", set_weights, "on_progress"_a, "name"_a, "weights"_a.noconvert())
      .def("separate_sides", separate_list_sides, "on_progress"_a)
      .def("take_arrays", take_arrays);
  nb::class_<io::VertexIds>(module, "TextIds")
      .def("__len__", &io::VertexIds::size)
      .def("at", text_id, "position"_a)
      .def(
          "find",
          [](const io::VertexIds& ids, const nb::bytes& id) {
            return ids.find({id.c_str(), id.size()});
          },
          "id"_a)
      .def("to_list", [](const io::VertexIds& ids) {
        nb::list all;
        for (Index vertex = 0; vertex < ids.size(); ++vertex) all.append(text_id(ids, vertex));
        return all;
      });
  module.def("number_integers", number_integers, "context"_a, "on_progress"_a,
             "sources"_a.noconvert(), "targets"_a.noconvert(), "vertices"_a.noconvert());
  module.def("number_texts", number_texts, "context"_a, "on_progress"_a, "sources"_a, "targets"_a,
             "vertices"_a);
}

}  // namespace yoke::python
