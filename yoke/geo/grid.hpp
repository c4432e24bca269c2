#pragma once

#include <cstddef>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

namespace yoke::geo {

/// The number of nodes along each coordinate.
using GridShape = std::vector<std::size_t>;

/// A box in the first two coordinates.
struct Extent {
  double west = 0;
  double south = 0;
  double east = 0;
  double north = 0;
};

/// The smallest around places with two coordinates or more. On the sphere it may cross the meridian
/// at which their longitudes start again, and then its east is past that.
Extent extent_around(const Places& data, Distance distance);

/// Throws InputError unless a grid of this shape suits the model, and fits in the host's memory.
void check_grid(const GridShape& shape, const Model& model, const Device& host);

/// A shape of about this many nodes, which are about as far apart along each coordinate.
GridShape grid_shape_for(std::size_t nodes, const Places& data, Distance distance);

/// Nodes from edge to edge of the smallest box around `data`; the first coordinate varies fastest.
/// On the sphere, the box may cross the meridian at which the data's longitudes start again.
Places grid_over(const Places& data, const GridShape& shape, Distance distance);

/// Makes a regular grid over the data at which the model can predict. It is `grid_over` with the
/// model's distance, after `check_grid`.
///
/// ```cpp
/// const geo::Places nodes = geo::prediction_grid(data.places, model, {200, 100}, device.host());
/// const geo::Prediction map = geo::predict(data, model, nodes, device);
/// ```
Places prediction_grid(const Places& data, const Model& model, const GridShape& shape,
                       const Device& host);

/// Chooses enough places for a map of the prediction: a grid of about 10,000 nodes or, since a grid
/// has no covariates, up to 5,000 of the data's own places if the data have any. A few places that
/// lie far from the rest are left out. With a time, the map is for the median of the data's.
Places places_to_map(const Places& data, Distance distance);

}  // namespace yoke::geo
