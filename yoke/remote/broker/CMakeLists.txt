target_sources(yoke_remote PRIVATE
  broker.cpp choice.cpp command.cpp handover.cpp placeholder.cpp record.cpp request.cpp slurm.cpp
  steps.cpp)
