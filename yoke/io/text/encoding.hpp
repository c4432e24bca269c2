#pragma once

#include <string_view>

#include <yoke/io/bytes.hpp>

namespace yoke::io::detail {

/// A file's text in the form that Text promises. The bytes are rewritten only if they must be.
std::string_view decode_text(Bytes& bytes);

}  // namespace yoke::io::detail
