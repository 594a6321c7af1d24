add_library(mleak_common STATIC beside.c folder.c outcome.c ownership.c program.c scheduler.c system.c values.c)
target_link_libraries(mleak_common PUBLIC ${CMAKE_DL_LIBS})
