yoke_test(geo_report SOURCES report_test.cpp LIBRARIES Yoke::geo)
