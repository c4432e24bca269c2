target_sources(yoke_remote PRIVATE simulator/comparison.cpp simulator/report.cpp simulator/sacct.cpp
                                   simulator/trace_file.cpp simulator/wording.cpp)
