yoke_test(core SOURCES csr_test.cpp device_test.cpp LIBRARIES Yoke::core)
