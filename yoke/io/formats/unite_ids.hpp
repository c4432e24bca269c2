#pragma once

#include <yoke/io/formats/parsed_entries.hpp>
#include <yoke/io/streams/reader_group.hpp>

/// From the ids that each part of a reader group has met, and numbered by itself, to those of the
/// whole graph.
namespace yoke::io::detail {

/// As `merge_unicode_forms`, where the forms of an id may be in different parts. Each part then has
/// the same spelling for it.
void agree_on_unicode_forms(ParsedEntries& parsed, const ReaderGroup& readers);

/// Numbers all the parts' ids together, and leaves each part with a block of them. The ends of the
/// entries change from this part's numbers to the whole graph's.
void unite_ids(ParsedEntries& parsed, const ReaderGroup& readers);

/// Gives every part all the ids, if they are in blocks.
void replicate_ids(ParsedEntries& parsed, const ReaderGroup& readers);

}  // namespace yoke::io::detail
