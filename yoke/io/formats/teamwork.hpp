#pragma once

#include <filesystem>
#include <functional>

#include <yoke/io/formats/listing.hpp>
#include <yoke/io/team.hpp>

namespace yoke::io::detail {

/// This part's entries of a file, with the ids, counts and warnings of the whole.
///
/// Plain text is `read` by the team. Any other file has no stretches that can be found without all
/// that comes before, so the first part reads it alone, and the others get no entries. Throws
/// InputError if the parts see different files.
Listing list_together(const std::filesystem::path& path, const Team& team,
                      const std::function<Listing(const Team&)>& read);

}  // namespace yoke::io::detail
