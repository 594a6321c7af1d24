file(GLOB ALLOCATOR_SOURCES CONFIGURE_DEPENDS */*.c)
list(FILTER ALLOCATOR_SOURCES EXCLUDE REGEX "/torch_(cpu|import)\\.c$")

add_library(alloc SHARED ${ALLOCATOR_SOURCES})
target_include_directories(alloc PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(alloc PRIVATE marks mleak_common pthread)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    # The fast path runs through five files.
    target_compile_options(alloc PRIVATE -flto -fno-plt)
    target_link_options(alloc PRIVATE -flto -flto-partition=one)
endif()

add_library(torch_cpu SHARED adapters/torch_cpu.c adapters/c10.c)
target_link_libraries(torch_cpu PRIVATE alloc ${CMAKE_DL_LIBS})
set_target_properties(torch_cpu PROPERTIES OUTPUT_NAME mleak_torch_cpu INSTALL_RPATH "$ORIGIN")

add_library(torch_cuda SHARED adapters/torch_import.c adapters/c10.c)
target_compile_definitions(torch_cuda PRIVATE PACKAGE_FROM_LIBRARIES="${PACKAGE_FROM_LIBRARIES}")
target_link_libraries(torch_cuda PRIVATE alloc ${CMAKE_DL_LIBS})
set_target_properties(torch_cuda PROPERTIES OUTPUT_NAME mleak_torch_cuda INSTALL_RPATH "$ORIGIN")

foreach(library alloc torch_cpu torch_cuda)
    # PyTorch's exceptions start in the adapters. Fork handlers and frameworks keep pointers to the code.
    target_compile_options(${library} PRIVATE -fexceptions -fno-semantic-interposition)
    target_link_options(${library} PRIVATE -Wl,-z,defs,-z,nodelete,--build-id)
endforeach()

install_versioned_library(alloc mleak_alloc)
install(TARGETS torch_cpu torch_cuda)
install(DIRECTORY include/mleak TYPE INCLUDE)

if(MLEAK_TESTS)
    add_subdirectory(${PROJECT_SOURCE_DIR}/tests/allocator ${PROJECT_BINARY_DIR}/tests/allocator)
endif()
