target_sources(yoke_geo PRIVATE events.cpp lanes.cpp summary.cpp)
