target_sources(yoke_geo PRIVATE ../report.cpp grid.cpp layer.cpp maps.cpp profile.cpp
                                projection.cpp trace_panels.cpp variogram.cpp variogram_charts.cpp)
