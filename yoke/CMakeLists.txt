# One target a layer, so that the linker too holds imports to one direction.
add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(graph)
add_subdirectory(spgemm)
add_subdirectory(geo)
add_subdirectory(remote)

add_library(yoke_all INTERFACE)
add_library(Yoke::yoke ALIAS yoke_all)
target_link_libraries(yoke_all INTERFACE Yoke::core Yoke::io Yoke::graph Yoke::spgemm Yoke::geo
                                         Yoke::remote)
