target_sources(yoke_geo PRIVATE bins.cpp events.cpp groups.cpp lanes.cpp summary.cpp)
