cmake_minimum_required(VERSION 4.4)
if(NOT DEFINED ENV{CC})
    find_program(CMAKE_C_COMPILER NAMES gcc-16 gcc)
endif()
project(stallcast VERSION 0.1.0 LANGUAGES C
    DESCRIPTION "Cycle-level simulator for Intel/Altera FPGA OpenCL kernels")

# clang is accepted because `make fuzz` needs libFuzzer.
set(min_version_GNU 16)
set(min_version_Clang 22)
if(NOT CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL "${min_version_${CMAKE_C_COMPILER_ID}}"
        OR NOT DEFINED min_version_${CMAKE_C_COMPILER_ID})
    message(FATAL_ERROR "stallcast needs GCC 16 or later, and ${CMAKE_C_COMPILER} is "
        "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. Select the compiler with CC.")
endif()

option(STALLCAST_SANITIZE "Build with ASan and UBSan" OFF)
option(STALLCAST_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1") # Assertions stay on.
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# `core` is also linked into two shared libraries, which export none of its symbols.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # For an LLVM outside the system's directories.
# A compiler may add its own prefix as a run path. CMake removes that on installation, but only
# from a file whose run path it changes anyway.
set(CMAKE_INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
set(CMAKE_BUILD_RPATH "$ORIGIN")

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
    -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wwrite-strings
    $<$<C_COMPILER_ID:Clang>:-Wno-enum-float-conversion>) # Our constants are enumerators.
if(STALLCAST_WERROR)
    add_compile_options(-Werror)
endif()
if(STALLCAST_SANITIZE)
    add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all
        -fno-omit-frame-pointer)
    # GLib calls destructors through a cast.
    add_compile_options($<$<C_COMPILER_ID:Clang>:-fno-sanitize=function>)
    add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

add_subdirectory(src)
add_subdirectory(validation)
add_subdirectory(bench)
add_subdirectory(packaging)

enable_testing()
add_subdirectory(tests)
