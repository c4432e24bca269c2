#pragma once

#include <filesystem>

#include <yoke/geo/map.hpp>

#include "geo_job.hpp"
#include "targets.hpp"

/// `yoke geo predict --cell`.
namespace yoke::cli {

void add_map_flags(const Command& command, geo::MapOptions& options);

/// Throws InputError for flags that do not go together. It leaves a map's output for the library to
/// check.
void check_map_flags(const Command& command, const geo::MapOptions& options, CommonFlags& common);

struct MapRequest {
  DataFlags data;
  ModelFlags model;
  geo::MapOptions options;
  std::filesystem::path page;
};

void run_map(MapRequest request, GeoJob& job);

}  // namespace yoke::cli
