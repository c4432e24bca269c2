target_sources(yoke_geo PRIVATE planner/cluster_file.cpp planner/plan_file.cpp)
