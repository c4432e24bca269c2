target_sources(yoke_geo PRIVATE
  planner/cluster_file.cpp planner/kind_shares.cpp planner/picture.cpp planner/plan_file.cpp)
