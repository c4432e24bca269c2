yoke_test(remote_broker SOURCES broker_test.cpp LIBRARIES Yoke::remote)
