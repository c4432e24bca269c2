yoke_test(remote_simulator SOURCES simulator_test.cpp LIBRARIES Yoke::remote)
