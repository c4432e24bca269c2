#pragma once

#include <yoke/geo/ranks/team.hpp>

namespace yoke::geo::detail {

/// The life of every rank but the first: it obeys commands until the team is disbanded.
void serve(Team& team);

}  // namespace yoke::geo::detail
