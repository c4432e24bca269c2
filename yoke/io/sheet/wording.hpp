#pragma once

#include <string>

#include <yoke/io/sheet.hpp>

namespace yoke::io::detail {

/// For a message: "the header has 'x', 'y', 'z'".
std::string columns_in_words(const Sheet& sheet);

}  // namespace yoke::io::detail
