# `core` holds everything but the three clients, which are built from it.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS *.c)
list(FILTER core_sources EXCLUDE REGEX "/clients/(cli|library|driver)/")
add_library(core STATIC ${core_sources})
target_include_directories(core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(core PUBLIC STALLCAST_VERSION="${PROJECT_VERSION}"
    STALLCAST_CLANG="${STALLCAST_CLANG}")
target_link_libraries(core PUBLIC llvm csv_library m PkgConfig::GLIB PkgConfig::JANSSON
    PkgConfig::EXPAT PkgConfig::ELF PkgConfig::XXHASH)
target_precompile_headers(core PRIVATE <glib.h>)

stallcast_embed(core board_files ../data/boards/*.ini)
stallcast_embed(core family_files ../data/families/*.ini)
stallcast_embed(core compiler_files ../data/compilers/*.ini)
stallcast_embed(core typical_clock_files ../data/typical_clocks.ini)
stallcast_embed(core frontend_prelude compiler/frontend/prelude.cl)
stallcast_embed(core frontend_apint_header compiler/frontend/ihc_apint.cl)
stallcast_embed(core html_files render/html/*.html render/html/*.css render/html/*.js)
stallcast_embed(core adapter_templates tools/width_adapter/templates/*)
include(compiler/builtins/library.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS clients/cli/*.c)
add_executable(stallcast ${cli_sources})
target_link_libraries(stallcast PRIVATE core)
set_target_properties(stallcast PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(library_exports ${CMAKE_CURRENT_SOURCE_DIR}/clients/library/exports.map)
add_library(stallcast-library SHARED clients/library/library.c)
target_include_directories(stallcast-library PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(stallcast-library PRIVATE core)
target_link_options(stallcast-library PRIVATE LINKER:--version-script=${library_exports})
set_target_properties(stallcast-library PROPERTIES OUTPUT_NAME stallcast SOVERSION 0
    LINK_DEPENDS ${library_exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(stallcast stallcast-library)

include(clients/driver/driver.cmake)

set(layout_script ${PROJECT_SOURCE_DIR}/scripts/check-layout)
set(objects $<FILTER:$<TARGET_OBJECTS:core>,INCLUDE,[.]o$> $<TARGET_OBJECTS:stallcast-opencl>)
add_custom_command(OUTPUT layout.stamp DEPENDS ${layout_script} core stallcast-opencl
    COMMAND ${layout_script} ${CMAKE_CURRENT_SOURCE_DIR} ${objects}
    COMMAND ${CMAKE_COMMAND} -E touch layout.stamp
    COMMENT "Checking the layers and dependencies of src/" COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(check-layout DEPENDS layout.stamp)
add_dependencies(stallcast check-layout)
