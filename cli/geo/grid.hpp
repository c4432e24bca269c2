#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

namespace yoke::cli {

/// The number of nodes along each coordinate.
using GridShape = std::vector<std::size_t>;

/// Reads "200x100".
GridShape parse_grid(const std::string& text);

/// Throws InputError unless a grid of this shape suits the model, and fits in the host's memory.
void check_grid(const GridShape& shape, const geo::Model& model, const Device& host);

/// A shape of about this many nodes, which are about as far apart along each coordinate.
GridShape grid_shape_for(std::size_t nodes, const geo::Places& data, geo::Distance distance);

/// Nodes from edge to edge of the smallest box around `data`; the first coordinate varies fastest.
/// On the sphere, the box may cross 180 degrees.
geo::Places grid_over(const geo::Places& data, const GridShape& shape, geo::Distance distance);

}  // namespace yoke::cli
