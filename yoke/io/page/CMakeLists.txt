target_sources(yoke_io PRIVATE axis.cpp chart.cpp colour.cpp markup.cpp numbers.cpp page.cpp
                               png.cpp stack.cpp timeline.cpp)
