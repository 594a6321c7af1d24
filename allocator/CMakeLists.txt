file(GLOB ALLOCATOR_SOURCES CONFIGURE_DEPENDS */*.c)
list(FILTER ALLOCATOR_SOURCES EXCLUDE REGEX "/torch_cpu\\.c$")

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
set_target_properties(torch_cpu PROPERTIES INSTALL_RPATH "$ORIGIN")

foreach(library alloc torch_cpu)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME mleak_${library})
    # PyTorch's exceptions start in the adapters. Fork handlers and frameworks keep pointers to the code.
    target_compile_options(${library} PRIVATE -fexceptions -fno-semantic-interposition)
    target_link_options(${library} PRIVATE -Wl,-z,defs,-z,nodelete,--build-id)
endforeach()

install(TARGETS alloc EXPORT mleak)
install(TARGETS torch_cpu)
install(DIRECTORY include/mleak TYPE INCLUDE)
file(RELATIVE_PATH PREFIX_FROM_PKGCONFIG ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(mleak-alloc.pc.in mleak-alloc.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mleak-alloc.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(MLEAK_TESTS)
    enable_testing()
    add_subdirectory(${PROJECT_SOURCE_DIR}/tests/allocator ${PROJECT_BINARY_DIR}/tests/allocator)
endif()
