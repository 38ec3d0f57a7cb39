# Compiles library/ to one small bitcode module for each family of functions and each element type,
# so that a kernel pays only for the modules that it uses.
set(library ${CMAKE_CURRENT_LIST_DIR}/library)
file(GLOB library_sources CONFIGURE_DEPENDS ${library}/*.cl)
set(library_flags -x cl -cl-std=CL3.0 -target spir64 -cl-no-stdinc
    -Xclang -cl-ext=-all,+cl_khr_fp64,+__opencl_c_fp64,+cl_khr_fp16,+__opencl_c_int64
    -Xclang -cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics
    -include opencl-c-base.h
    -O2 -fwrapv -fno-builtin -fno-strict-aliasing -fno-unroll-loops -fno-vectorize
    -fno-slp-vectorize -fno-ident -fdiscard-value-names
    -Werror -Wno-atomic-alignment -c -emit-llvm)

set(floats half float double)
set(all_types char uchar short ushort int uint long ulong ${floats})
set(types_of_value ${all_types})
set(types_of_convert ${all_types})
set(types_of_load_store ${all_types})
set(types_of_shuffle ${all_types})
set(types_of_async ${all_types})
set(types_of_two_results ${floats})
set(types_of_atomic int uint long ulong float double)

set(modules "")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/builtins)
foreach(family value convert load_store shuffle async two_results atomic)
    foreach(type ${types_of_${family}})
        set(module ${PROJECT_BINARY_DIR}/builtins/${family}.${type}.bc)
        add_custom_command(OUTPUT ${module} DEPENDS ${library_sources} VERBATIM
            COMMAND ${STALLCAST_CLANG} ${library_flags} -DT=${type} "-DFAMILY=\"${family}.cl\""
                ${library}/library.cl -o ${module})
        list(APPEND modules ${module})
    endforeach()
endforeach()
stallcast_embed_paths(core builtins_modules ${modules})
target_sources(core PRIVATE ${modules})
