# Each NAME_test.c is one program, named after its directory: system/cli/usage_test.c is
# cli_usage_test. All other C files are helpers, which every program may use. The programs in heavy/
# need large tools, have the prefix heavy_, and run only under `make test-all`.
find_package(OpenCL QUIET)
if(NOT OpenCL_FOUND)
    message(STATUS "The tests are not built: they need the OpenCL loader")
    return()
endif()

# GNU ld takes over a second for each program, and mold a tenth of that.
find_program(MOLD mold)
if(MOLD)
    set(CMAKE_LINKER_TYPE MOLD)
endif()
add_compile_options(-Og)

file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
file(GLOB_RECURSE helpers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
set(stale_lookup_source unit/tools/explore/slurm_mock/stale_lookup.c)
list(FILTER helpers EXCLUDE REGEX ^system/fuzz/)
list(REMOVE_ITEM helpers ${programs} ${stale_lookup_source})

add_library(stale_lookup MODULE EXCLUDE_FROM_ALL ${stale_lookup_source})
# It is also preloaded into programs that have no sanitizer runtime.
target_compile_options(stale_lookup PRIVATE -fno-sanitize=all)
target_link_options(stale_lookup PRIVATE -fno-sanitize=all)

add_library(test_support STATIC EXCLUDE_FROM_ALL ${helpers})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
    ${PROJECT_SOURCE_DIR}/include)
target_include_directories(test_support SYSTEM PUBLIC ${PROJECT_SOURCE_DIR}/sdk/include)
target_link_libraries(test_support PUBLIC core OpenCL::OpenCL)
target_compile_definitions(test_support PUBLIC CL_TARGET_OPENCL_VERSION=120
    PROJECT_ROOT="${PROJECT_SOURCE_DIR}" BUILD_DIRECTORY="${PROJECT_BINARY_DIR}")
add_dependencies(test_support stallcast stale_lookup accuracy-page)

add_custom_target(tests)
foreach(program ${programs})
    string(REGEX REPLACE "^.*/([^/]+/[^/]+)$" "\\1" name ${program})
    string(REGEX REPLACE "^(.*)/(.*)\\.c$" "\\1_\\2" name ${name})
    if(program MATCHES "^heavy/")
        set(name heavy_${name})
    endif()
    add_executable(${name} EXCLUDE_FROM_ALL ${program})
    target_link_libraries(${name} PRIVATE test_support)
    add_dependencies(tests ${name})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900
        ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
endforeach()
target_sources(fuzz_findings_test PRIVATE system/fuzz/targets.c)
target_link_libraries(library_library_test PRIVATE stallcast-library)
add_dependencies(heavy_install_install_test shipped)

# It links only in the build of `make fuzz`.
add_executable(fuzzer EXCLUDE_FROM_ALL system/fuzz/fuzzer/main.c system/fuzz/targets.c)
target_link_libraries(fuzzer PRIVATE test_support)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
