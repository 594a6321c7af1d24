include(CheckCSourceCompiles)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(SANITIZERS -fsanitize=address,undefined,float-cast-overflow)

if(NOT CMAKE_CROSSCOMPILING) # an emulator cannot run them
    set(CMAKE_REQUIRED_LINK_OPTIONS ${SANITIZERS})
    check_c_source_compiles("int main(void) { return 0; }" HEAP_HAS_SANITIZERS)
endif()
if(NOT HEAP_HAS_SANITIZERS)
    return()
endif()

add_executable(save_image save_image.c image.c)
target_link_libraries(save_image PRIVATE mleak_heap)

# The whole reader again.
file(GLOB CPYTHON_SOURCES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cpython/*.c)
add_library(reader_sanitized STATIC ${HEAP_SOURCES} ${CPYTHON_SOURCES}
    ${PROJECT_SOURCE_DIR}/reports/load/snapshot_request.c ${PROJECT_SOURCE_DIR}/reports/load/snapshot_answer.c)
target_compile_options(reader_sanitized PUBLIC ${SANITIZERS} -fno-sanitize-recover=all -O1 -g1 -U_FORTIFY_SOURCE)
target_link_options(reader_sanitized PUBLIC ${SANITIZERS})
target_link_libraries(reader_sanitized PUBLIC mleak_common PkgConfig::HEAP ${IBERTY_LIBRARY} m)
set_target_properties(reader_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or the linter reads each file twice

add_executable(read_image read_image.c damage.c image.c)
target_link_libraries(read_image PRIVATE reader_sanitized)
target_link_options(read_image PRIVATE LINKER:--wrap=time_ns,--wrap=memory_read,--wrap=memory_word)
