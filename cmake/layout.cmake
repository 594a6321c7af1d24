# Where things are installed. The parts find each other by relative paths, so that a prefix can be moved.
if(SKBUILD) # python/mleak/_layout.py has a wheel's layout
    set(CMAKE_INSTALL_BINDIR bin)
    set(CMAKE_INSTALL_LIBDIR lib)
elseif(NOT DEFINED CMAKE_INSTALL_LIBDIR) # declaring a PATH that was given would resolve it in the current folder
    set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries go")
endif()
include(GNUInstallDirs)

foreach(folder BINDIR INCLUDEDIR LIBDIR)
    file(RELATIVE_PATH ${folder}_FROM_PREFIX ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_${folder}})
    # CMake would write an absolute folder into the files that find_package reads.
    if(NOT ${folder}_FROM_PREFIX MATCHES "^(\\.\\./|$)")
        set(CMAKE_INSTALL_${folder} ${${folder}_FROM_PREFIX})
    endif()
endforeach()

file(RELATIVE_PATH COMMAND_FROM_LIBDIR ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR}/mleak)
file(RELATIVE_PATH PREFIX_FROM_PKGCONFIG ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})

if(SKBUILD) # see python/CMakeLists.txt
    set(PACKAGE_FROM_LIBRARIES ../..)
else()
    set(PACKAGE_FROM_LIBRARIES python/mleak)
endif()
