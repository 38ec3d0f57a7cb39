# The OpenCL driver, and what hosts are built with. The build tree is laid out as an installation,
# and `stallcast run` finds both from its own path.
set(driver_directory lib)
set(sdk_directory share/stallcast)
target_compile_definitions(core PRIVATE STALLCAST_DRIVER="${driver_directory}/libstallcast-opencl.so"
    STALLCAST_SDK="${sdk_directory}")

file(GLOB_RECURSE driver_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_library(stallcast-opencl MODULE ${driver_sources})
find_path(OPENCL_HEADERS CL/cl_icd.h REQUIRED)
target_include_directories(stallcast-opencl SYSTEM PUBLIC ${OPENCL_HEADERS})
target_include_directories(stallcast-opencl PRIVATE ${PROJECT_SOURCE_DIR}/sdk/include)
target_compile_definitions(stallcast-opencl PUBLIC CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_0_APIS
    CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS)

# -Bsymbolic, since our entry points have the loader's names. It stays loaded for its atexit handler.
target_link_libraries(stallcast-opencl PRIVATE core)
target_link_options(stallcast-opencl PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map
    LINKER:-Bsymbolic LINKER:-z,nodelete LINKER:-soname,libstallcast-opencl.so)
set_target_properties(stallcast-opencl PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${driver_directory})
add_dependencies(stallcast stallcast-opencl)
install(TARGETS stallcast-opencl LIBRARY DESTINATION ${driver_directory})

function(stallcast_ship kind destination)
    foreach(file ${ARGN})
        get_filename_component(file_name ${file} NAME)
        configure_file(${PROJECT_SOURCE_DIR}/sdk/${file}
            ${PROJECT_BINARY_DIR}/${destination}/${file_name} COPYONLY)
        install(${kind} ${PROJECT_SOURCE_DIR}/sdk/${file} DESTINATION ${destination})
    endforeach()
endfunction()

stallcast_ship(PROGRAMS ${sdk_directory}/bin bin/aoc bin/aocl)
stallcast_ship(FILES include/CL include/CL/cl_ext_intelfpga.h)
stallcast_ship(FILES ${sdk_directory}/host/include/CL include/CL/cl_ext_intelfpga.h
    wrappers/opencl.h wrappers/cl_ext.h wrappers/cl.hpp)
