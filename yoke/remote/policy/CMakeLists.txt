target_sources(yoke_remote PRIVATE cluster.cpp policy.cpp reservation.cpp)
