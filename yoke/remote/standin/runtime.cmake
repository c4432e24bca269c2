set(client backlog caller code copies device equipment heap job migration pinned relay
           remote_executor resident)
list(TRANSFORM client REPLACE ".+" "../client/\\0.cpp")
target_sources(yoke_cudart PRIVATE ${client}
  api.cpp blas_port.cpp copies.cpp devices.cpp kernels.cpp memory.cpp own_default.cpp pools.cpp
  properties.cpp registration.cpp streams.cpp)
target_link_libraries(yoke_cudart PRIVATE yoke_remote_cuda)
