#pragma once

#include <yoke/io/formats/shared_ids.hpp>
#include <yoke/io/table.hpp>

namespace yoke::io::detail {

/// What `write_table` does for ranks, for parts of any kind.
Index write_table_share(OutputFile* file, const SharedIds& ids, std::span<const Index> vertices,
                        const std::vector<Column>& columns);

}  // namespace yoke::io::detail
