#pragma once

#include <yoke/io/formats/listing.hpp>

namespace yoke::io::detail {

/// If every id is a whole number, though some are spelled like `12.0` or `1e+05`, they become
/// plain integers, with a warning. Ids of one value are then one vertex.
void respell_whole_ids(const Text& text, Listing& listing);

}  // namespace yoke::io::detail
