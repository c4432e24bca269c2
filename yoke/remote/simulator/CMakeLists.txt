target_sources(yoke_remote PRIVATE comparison.cpp queue.cpp replay.cpp report.cpp sacct.cpp
                                   trace_file.cpp wording.cpp)
