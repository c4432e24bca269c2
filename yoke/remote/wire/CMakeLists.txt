find_package(OpenSSL 1.1.1 REQUIRED)

target_sources(yoke_remote_base PRIVATE ../client/tether.cpp ../place.cpp address.cpp calls.cpp
                                        handshake.cpp link.cpp messages.cpp shortcut.cpp socket.cpp
                                        system.cpp token.cpp)
# An imported target is known only in the folder that found it, and the library is another's.
target_include_directories(yoke_remote_base SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR})
target_link_libraries(yoke_remote_base PRIVATE ${OPENSSL_LIBRARIES})
