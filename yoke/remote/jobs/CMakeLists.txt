target_sources(yoke_remote_base PRIVATE control.cpp messages.cpp roster.cpp)
target_sources(yoke_remote PRIVATE ask.cpp prepare.cpp program.cpp)
