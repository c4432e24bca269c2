#include "arrow.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <deque>
#include <limits>
#include <utility>

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <yoke/core/buffer.hpp>

#include "bindings.hpp"

namespace yoke::python {

// The layouts that Arrow's C data and C stream interfaces fix. Whoever holds one calls `release`.

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t child_count;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;  ///< -1 if it is not known.
  std::int64_t offset;
  std::int64_t buffer_count;
  std::int64_t child_count;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

namespace {

struct ArrowStream {
  int (*get_schema)(ArrowStream*, ArrowSchema*);
  int (*get_next)(ArrowStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowStream*);
  void (*release)(ArrowStream*);
  void* private_data;
};

template <class T>
T& in_capsule(const nb::capsule& capsule, const char* name) {
  auto* const held = static_cast<T*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (held == nullptr) throw nb::python_error();
  if (held->release == nullptr) throw InputError("the Arrow data have been read already");
  return *held;
}

/// Buffers need not be aligned.
template <class T>
T arrow_item(const ArrowArray& array, int buffer, std::size_t place) {
  T item;
  std::memcpy(&item, static_cast<const char*>(array.buffers[buffer]) + place * sizeof(T),
              sizeof(T));
  return item;
}

bool arrow_bit(const ArrowArray& array, int buffer, std::size_t place) {
  return (arrow_item<std::uint8_t>(array, buffer, place / 8) >> place % 8 & 1) != 0;
}

bool may_have_nulls(const ArrowArray& array) {
  return array.null_count != 0 && (array.buffer_count == 0 || array.buffers[0] != nullptr);
}

bool is_null(const ArrowArray& array, std::size_t place) {
  return may_have_nulls(array) && (array.buffer_count == 0 || !arrow_bit(array, 0, place));
}

constexpr std::string_view plain_number_formats = "cCsSiIlLfg";

/// `call(T())`, for the type that one of the plain_number_formats names.
template <class Call>
auto with_number_type(char format, Call call) {
  switch (format) {
    case 'c':
      return call(std::int8_t{});
    case 'C':
      return call(std::uint8_t{});
    case 's':
      return call(std::int16_t{});
    case 'S':
      return call(std::uint16_t{});
    case 'i':
      return call(std::int32_t{});
    case 'I':
      return call(std::uint32_t{});
    case 'l':
      return call(std::int64_t{});
    case 'L':
      return call(std::uint64_t{});
    case 'f':
      return call(float{});
    default:
      return call(double{});
  }
}

/// That of a decimal of 128 bits, whose format is "d:PRECISION,SCALE" and then perhaps ",128".
std::optional<int> decimal_scale(std::string_view format) {
  if (!format.starts_with("d:")) return std::nullopt;
  format.remove_prefix(format.find(',') + 1);
  int scale = 0;
  const char* const end = std::to_address(format.end());
  const std::string_view rest(std::from_chars(std::to_address(format.begin()), end, scale).ptr,
                              end);
  return rest.empty() || rest == ",128" ? std::optional(scale) : std::nullopt;
}

double arrow_real(std::string_view format, const ArrowArray& array, std::size_t place) {
  if (format == "b") return arrow_bit(array, 1, place) ? 1 : 0;
  if (const auto scale = decimal_scale(format)) {
    const auto digits = static_cast<long double>(arrow_item<__int128_t>(array, 1, place));
    return static_cast<double>(digits / std::pow(10.0L, *scale));
  }
  return with_number_type(
      format[0], [&]<class T>(T) { return static_cast<double>(arrow_item<T>(array, 1, place)); });
}

/// `layout` is the first letter of the format: 'u', 'U', or 'v' for views.
std::string_view arrow_text(char layout, const ArrowArray& array, std::size_t place) {
  const auto between = [&]<class T>(T) {
    const auto begin = arrow_item<T>(array, 1, place);
    return std::string_view(static_cast<const char*>(array.buffers[2]) + begin,
                            arrow_item<T>(array, 1, place + 1) - begin);
  };
  if (layout == 'u') return between(std::int32_t{});
  if (layout == 'U') return between(std::int64_t{});
  // A view has a length, and then the text itself if it fits, or else a prefix and where it is.
  const auto field = [&](int i) { return arrow_item<std::uint32_t>(array, 1, 4 * place + i); };
  if (field(0) <= 12)
    return {static_cast<const char*>(array.buffers[1]) + 16 * place + 4, field(0)};
  return {static_cast<const char*>(array.buffers[2 + field(2)]) + field(3), field(0)};
}

template <class T>
nb::object as_numpy(const T* data, std::size_t size, std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  const nb::capsule keeper(new Owner(std::move(owner)),
                           [](void* held) noexcept { delete static_cast<Owner*>(held); });
  static const std::uint64_t nothing = 0;
  return nb::ndarray<nb::numpy, nb::ro>(size == 0 ? static_cast<const void*>(&nothing) : data,
                                        {size}, keeper, {}, nb::dtype<T>())
      .cast();
}

}  // namespace

struct ArrowData::Imported {
  Imported() = default;
  Imported(const Imported&) = delete;
  Imported& operator=(const Imported&) = delete;
  ~Imported() {
    for (ArrowArray& array : arrays) array.release(&array);
    if (schema.release != nullptr) schema.release(&schema);
  }

  ArrowSchema schema{};
  std::deque<ArrowArray> arrays;
};

ArrowData::ArrowData(std::shared_ptr<const Imported> imported)
    : imported_(std::move(imported)), schema_(&imported_->schema) {
  for (const ArrowArray& array : imported_->arrays) add(array, array.offset, array.length);
}

void ArrowData::add(const ArrowArray& array, std::size_t offset, std::size_t length) {
  if (length == 0) return;
  chunks_.push_back({&array, offset});
  starts_.push_back(size() + length);
}

ArrowData ArrowData::of_stream(const nb::capsule& stream) {
  auto& source = in_capsule<ArrowStream>(stream, "arrow_array_stream");
  const auto imported = std::make_shared<Imported>();
  const nb::gil_scoped_release no_gil;
  const auto check = [&](int status) {
    if (status == 0) return;
    const char* const cause = source.get_last_error(&source);
    throw InputError(std::string("the table could not be read: ") +
                     (cause != nullptr ? cause : "its stream has failed"));
  };
  check(source.get_schema(&source, &imported->schema));
  for (;;) {
    ArrowArray array{};
    check(source.get_next(&source, &array));
    if (array.release == nullptr) return ArrowData(imported);
    imported->arrays.push_back(array);
  }
}

ArrowData ArrowData::of_array(const nb::capsule& schema, const nb::capsule& array) {
  const auto imported = std::make_shared<Imported>();
  imported->schema = std::exchange(in_capsule<ArrowSchema>(schema, "arrow_schema"), {});
  imported->arrays.push_back(std::exchange(in_capsule<ArrowArray>(array, "arrow_array"), {}));
  return ArrowData(imported);
}

std::string_view ArrowData::format() const {
  return (schema_->dictionary != nullptr ? schema_->dictionary : schema_)->format;
}

ArrowData::Kind ArrowData::kind() const {
  const std::string_view code = format();
  if (code == "+s") return schema_->dictionary == nullptr ? Kind::table : Kind::other;
  if (code == "u" || code == "U" || code == "vu") return Kind::text;
  const bool is_plain = code.size() == 1 && plain_number_formats.find(code) != code.npos;
  if (is_plain || code == "b" || code == "n" || decimal_scale(code)) return Kind::numbers;
  return code.starts_with("td") || code.starts_with("ts") ? Kind::times : Kind::other;
}

std::vector<std::string> ArrowData::names() const {
  std::vector<std::string> all;
  for (const ArrowSchema* child : std::span(schema_->children, schema_->child_count)) {
    all.emplace_back(child->name != nullptr ? child->name : "");
  }
  return all;
}

ArrowData ArrowData::column(std::size_t position) const {
  if (kind() != Kind::table || std::cmp_greater_equal(position, schema_->child_count)) {
    throw InputError("the table has no such column");
  }
  if (const auto row = first_null()) {
    throw InputError("row " + std::to_string(*row) + " of the table is null; leave it out");
  }
  ArrowData child = *this;
  child.schema_ = schema_->children[position];
  child.chunks_.clear();
  child.starts_ = {0};
  for (std::size_t i = 0; i < chunks_.size(); ++i) {
    const ArrowArray& array = *chunks_[i].array->children[position];
    child.add(array, chunks_[i].offset + array.offset, starts_[i + 1] - starts_[i]);
  }
  return child;
}

template <class Visit>
void ArrowData::for_each_cell(std::size_t first, std::size_t end, Visit visit) const {
  std::size_t chunk = std::ranges::upper_bound(starts_, first) - starts_.begin() - 1;
  for (std::size_t row = first; row < end; ++chunk) {
    const ArrowArray& array = *chunks_[chunk].array;
    const ArrowArray* const dictionary = array.dictionary;
    const std::size_t shift = chunks_[chunk].offset - starts_[chunk];
    const std::size_t stop = std::min(end, starts_[chunk + 1]);
    if (dictionary == nullptr && !may_have_nulls(array)) {
      for (; row < stop; ++row) visit(row, &array, row + shift);
    }
    for (; row < stop; ++row) {
      std::size_t place = row + shift;
      const ArrowArray* values = is_null(array, place) ? nullptr : &array;
      if (values != nullptr && dictionary != nullptr) {
        const std::size_t code = with_number_type(schema_->format[0], [&]<class T>(T) {
          return static_cast<std::size_t>(arrow_item<T>(array, 1, place));
        });
        if (std::cmp_greater_equal(code, dictionary->length)) {
          throw InputError("a column has a code that is not in its dictionary");
        }
        place = code + dictionary->offset;
        values = is_null(*dictionary, place) ? nullptr : dictionary;
      }
      visit(row, values, place);
    }
  }
}

std::optional<std::size_t> ArrowData::first_null() const {
  if (format() == "n" && size() > 0) return 0;
  const auto is_suspect = [](const Chunk& chunk) {
    const ArrowArray* const dictionary = chunk.array->dictionary;
    return may_have_nulls(*chunk.array) || (dictionary != nullptr && may_have_nulls(*dictionary));
  };
  if (std::ranges::none_of(chunks_, is_suspect)) return std::nullopt;
  std::optional<std::size_t> first;
  for_each_cell(0, size(), [&](std::size_t row, const ArrowArray* values, std::size_t) {
    if (values == nullptr && !first) first = row;
  });
  return first;
}

void ArrowData::read_text(std::size_t first, std::span<std::string_view> texts) const {
  for_each_cell(
      first, first + texts.size(),
      [=, layout = format()[0]](std::size_t row, const ArrowArray* values, std::size_t place) {
        if (values == nullptr) throw InputError("a vertex id is missing");
        texts[row - first] = arrow_text(layout, *values, place);
      });
}

nb::list ArrowData::strings(std::size_t count) const {
  if (kind() != Kind::text) throw nb::type_error("the column does not hold text");
  nb::list cells;
  for_each_cell(0, std::min(count, size()),
                [&](std::size_t, const ArrowArray* values, std::size_t place) {
                  if (values == nullptr) return cells.append(nb::none());
                  cells.append(decode(arrow_text(format()[0], *values, place), "surrogateescape"));
                });
  return cells;
}

nb::object ArrowData::numbers(ExecutionContext& context, std::size_t count) const {
  if (kind() != Kind::numbers) throw nb::type_error("the column does not hold numbers");
  count = std::min(count, size());
  const Device host = context.group().host();
  const std::string_view code = format();
  if (plain_number_formats.find(code) == code.npos || first_null()) {
    const auto reals =
        std::make_shared<Buffer<double>>(host, count, std::numeric_limits<double>::quiet_NaN());
    for_each_cell(0, code == "n" ? 0 : count,
                  [&](std::size_t row, const ArrowArray* values, std::size_t place) {
                    if (values != nullptr) reals->data()[row] = arrow_real(code, *values, place);
                  });
    return as_numpy(reals->data(), count, reals);
  }
  return with_number_type(code[0], [&]<class T>(T) {
    const auto start_of = [](const Chunk& chunk) {
      return static_cast<const T*>(chunk.array->buffers[1]) + chunk.offset;
    };
    const bool is_coded = schema_->dictionary != nullptr;
    if (!is_coded && !chunks_.empty() && count <= starts_[1]) {
      return as_numpy(start_of(chunks_[0]), count, imported_);
    }
    const auto joined = std::make_shared<Buffer<T>>(host, count);
    for_each_cell(0, is_coded ? count : 0,
                  [&](std::size_t row, const ArrowArray* values, std::size_t place) {
                    joined->data()[row] = arrow_item<T>(*values, 1, place);
                  });
    for (std::size_t i = 0; !is_coded && starts_[i] < count; ++i) {
      host.backend().copy(joined->data() + starts_[i], start_of(chunks_[i]),
                          (std::min(starts_[i + 1], count) - starts_[i]) * sizeof(T));
    }
    return as_numpy<T>(joined->data(), count, joined);
  });
}

void bind_arrow(nb::module_& module) {
  using enum ArrowData::Kind;
  nb::enum_<ArrowData::Kind>(module, "ArrowKind")
      .value("table", table)
      .value("text", text)
      .value("numbers", numbers)
      .value("times", times)
      .value("other", other);
  nb::class_<ArrowData>(module, "ArrowData")
      .def_static("of_stream", &ArrowData::of_stream, "stream"_a)
      .def_static("of_array", &ArrowData::of_array, "schema"_a, "array"_a)
      .def("__len__", &ArrowData::size)
      .def_prop_ro("kind", &ArrowData::kind)
      .def_prop_ro("format", &ArrowData::format)
      .def_prop_ro("names", &ArrowData::names)
      .def("column", &ArrowData::column, "position"_a)
      .def("first_null", &ArrowData::first_null)
      .def("strings", &ArrowData::strings, "count"_a)
      .def("numbers", &ArrowData::numbers, "context"_a, "count"_a);
}

}  // namespace yoke::python
