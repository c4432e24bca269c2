target_sources(yoke_remote PRIVATE lender.cpp requests.cpp server.cpp session.cpp worker.cpp
                                   worker_process.cpp)
