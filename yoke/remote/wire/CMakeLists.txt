target_sources(yoke_remote_base PRIVATE ../place.cpp)
