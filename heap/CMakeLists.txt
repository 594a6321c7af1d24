pkg_check_modules(HEAP REQUIRED IMPORTED_TARGET glib-2.0>=2.58 libdw jansson)
find_library(IBERTY_LIBRARY NAMES iberty_pic iberty REQUIRED)
file(GLOB HEAP_SOURCES CONFIGURE_DEPENDS */*.c)

add_library(mleak_heap STATIC ${HEAP_SOURCES})
target_link_libraries(mleak_heap PUBLIC mleak_common mleak_cpython PkgConfig::HEAP ${IBERTY_LIBRARY})

if(MLEAK_TESTS)
    add_subdirectory(${PROJECT_SOURCE_DIR}/tests/heap ${PROJECT_BINARY_DIR}/tests/heap)
endif()
