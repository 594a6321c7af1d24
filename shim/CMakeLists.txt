find_path(LIBUNWIND_INCLUDE_DIR libunwind.h REQUIRED)
find_library(LIBUNWIND_LIBRARY NAMES libunwind.so.8 REQUIRED)
find_library(LIBUNWIND_REMOTE_LIBRARY NAMES libunwind-${CMAKE_SYSTEM_PROCESSOR}.so.8 REQUIRED)
if(MLEAK_BUNDLE_PREFIX) # there is nowhere else to look than beside the shim
    set(LIBUNWIND_LIBRARY ${MLEAK_BUNDLE_PREFIX}libunwind.so.8)
    set(LIBUNWIND_REMOTE_LIBRARY ${MLEAK_BUNDLE_PREFIX}libunwind-${CMAKE_SYSTEM_PROCESSOR}.so.8)
endif()

# How the shim's sources are compiled and linked, here and for the tests.
add_library(shim_options INTERFACE)
target_include_directories(shim_options SYSTEM INTERFACE ${LIBUNWIND_INCLUDE_DIR})
target_compile_definitions(shim_options INTERFACE
    MLEAK_LIBUNWIND_PATH="${LIBUNWIND_LIBRARY}" MLEAK_LIBUNWIND_REMOTE_PATH="${LIBUNWIND_REMOTE_LIBRARY}"
    MLEAK_COMMAND_FROM_SHIM="${COMMAND_FROM_LIBDIR}")
# Fortified headers define the very functions that the hooks do. Exceptions and cancellation pass through hooks.
target_compile_options(shim_options INTERFACE -U_FORTIFY_SOURCE -fasynchronous-unwind-tables -fno-semantic-interposition)
# Lazy binding would take kilobytes of the program's stack in the middle of a hook.
target_link_options(shim_options INTERFACE -Wl,-z,now,-z,defs,-z,nodelete,--build-id,-Bsymbolic-functions,--no-as-needed)
# The last three are part of libc from glibc 2.34. Before that, the hooks need them loaded.
target_link_libraries(shim_options INTERFACE mleak_common mleak_cpython dl pthread rt)

file(GLOB SHIM_SOURCES CONFIGURE_DEPENDS *.c */*.c */*/*.c */*.S)
add_library(shim SHARED ${SHIM_SOURCES})
set_target_properties(shim PROPERTIES OUTPUT_NAME mleak SKIP_BUILD_RPATH ON)
target_link_libraries(shim PRIVATE shim_options)
# An assertion ends the traced program, so only a debug build has them.
target_compile_definitions(shim PRIVATE $<$<NOT:$<CONFIG:Debug>>:NDEBUG>)

# The slow paths cross many small files.
include(CheckIPOSupported)
check_ipo_supported(RESULT CAN_OPTIMISE_AT_LINK_TIME LANGUAGES C)
set_target_properties(shim PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${CAN_OPTIMISE_AT_LINK_TIME})

add_library(marks INTERFACE)
target_include_directories(marks INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(marks INTERFACE ${CMAKE_DL_LIBS})

install(TARGETS shim marks EXPORT mleak)
install(DIRECTORY include/mleak TYPE INCLUDE)

if(MLEAK_TESTS)
    add_subdirectory(${PROJECT_SOURCE_DIR}/tests/shim ${PROJECT_BINARY_DIR}/tests/shim)
endif()
