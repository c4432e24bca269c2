target_sources(yoke_remote PRIVATE simulator/wording.cpp)
