# Finds GLib, Jansson, Expat, libelf, xxHash, libcsv, and LLVM 22 with its clang.
find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.74 gio-2.0)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)

find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
add_library(csv_library INTERFACE)
target_include_directories(csv_library SYSTEM INTERFACE ${CSV_INCLUDE_DIR})
target_link_libraries(csv_library INTERFACE ${CSV_LIBRARY})

find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config22 llvm-config REQUIRED)
foreach(query version bindir includedir libdir)
    execute_process(COMMAND ${LLVM_CONFIG} --${query} OUTPUT_VARIABLE LLVM_${query}
        OUTPUT_STRIP_TRAILING_WHITESPACE)
endforeach()
if(NOT LLVM_version MATCHES "^22\\.")
    message(FATAL_ERROR "stallcast needs LLVM 22, and ${LLVM_CONFIG} is ${LLVM_version}. "
        "Name the right one with -DLLVM_CONFIG=PATH.")
endif()
find_program(STALLCAST_CLANG NAMES clang-22 clang HINTS ${LLVM_bindir} REQUIRED)
find_library(LLVM_LIBRARY NAMES LLVM-22 LLVM HINTS ${LLVM_libdir} REQUIRED)
# On Debian that is a link in a directory of llvm-22-dev. With that as the run path,
# dpkg-shlibdeps would leave libllvm22 out of the package's dependencies on some runs.
file(REAL_PATH ${LLVM_LIBRARY} LLVM_SHARED_OBJECT)

add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${LLVM_includedir})
target_link_libraries(llvm INTERFACE ${LLVM_SHARED_OBJECT})
