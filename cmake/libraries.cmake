# Changes only if programs that are linked against a release would break.
set(MLEAK_SOVERSION 0)

# Installs libNAME, which programs link with, under a versioned soname and the calling folder's exports.map.
# Programs that were linked against 0.1 ask for libNAME.so, so that name is needed at run time too.
function(install_versioned_library target name)
    set(map ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    target_link_options(${target} PRIVATE LINKER:--version-script=${map})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINK_DEPENDS ${map})
    if(SKBUILD)
        set_target_properties(${target} PROPERTIES NO_SONAME ON)
        target_link_options(${target} PRIVATE LINKER:-soname,lib${name}.so.${MLEAK_SOVERSION})
        install_forwarder(${name} ${map})
    else()
        set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${MLEAK_SOVERSION})
    endif()
    install(TARGETS ${target} EXPORT mleak)
endfunction()

# A wheel cannot hold a symbolic link, and two copies in one process would each have their own state. So there
# the soname's file is an empty library that declares the same versions and loads libNAME.so.
function(install_forwarder name map)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/forwarder)
    file(STRINGS ${map} versions REGEX "^MLEAK_")
    list(JOIN versions "};" versions)
    file(WRITE ${folder}/versions.map "${versions}};")
    file(WRITE ${folder}/empty.c "")

    # Linking with the real library would record its soname, and not the name of its file.
    add_library(${name}_file_name SHARED ${folder}/empty.c)
    set_target_properties(${name}_file_name PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder})

    add_library(${name}_forwarder SHARED ${folder}/empty.c)
    set_target_properties(${name}_forwarder PROPERTIES
        OUTPUT_NAME ${name} SUFFIX .so.${MLEAK_SOVERSION} INSTALL_RPATH $ORIGIN)
    target_link_options(${name}_forwarder PRIVATE LINKER:--no-as-needed,--version-script=${folder}/versions.map)
    target_link_libraries(${name}_forwarder PRIVATE ${name}_file_name)
    install(TARGETS ${name}_forwarder)
endfunction()
