target_sources(yoke_spgemm PRIVATE analysis.cu grouping.cu groups.cpp replay.cu tiles.cu)
