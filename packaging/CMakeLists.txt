# The contents of `make install` and `make deb`. driver.cmake installs the OpenCL driver. It is not
# registered with the system's ICD loader, so it never replaces a real board.
set(manual ${CMAKE_CURRENT_BINARY_DIR}/stallcast.1.gz)
add_custom_command(OUTPUT ${manual} DEPENDS stallcast manual VERBATIM
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual $<TARGET_FILE:stallcast> ${manual})
add_custom_target(shipped DEPENDS ${manual})
configure_file(stallcast.pc.in stallcast.pc @ONLY)

install(TARGETS stallcast stallcast-library RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(FILES ../include/stallcast.h DESTINATION include)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/stallcast.pc DESTINATION lib/pkgconfig)
install(FILES ${manual} DESTINATION share/man/man1)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME stallcast)
install(DIRECTORY ../examples DESTINATION share/stallcast)
install(DIRECTORY ../docs DESTINATION share/doc/stallcast)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/stallcast)
install(FILES ../LICENSE DESTINATION share/doc/stallcast RENAME copyright)

# The package's maintainer is whoever builds it, named by the variables of Debian's own tools.
set(CPACK_PACKAGE_CONTACT "The stallcast maintainers")
if(DEFINED ENV{DEBFULLNAME})
    set(CPACK_PACKAGE_CONTACT "$ENV{DEBFULLNAME}")
endif()
if(DEFINED ENV{DEBEMAIL})
    string(APPEND CPACK_PACKAGE_CONTACT " <$ENV{DEBEMAIL}>")
endif()

set(changelog ${CMAKE_CURRENT_BINARY_DIR}/changelog)
string(TIMESTAMP build_date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${changelog} "stallcast (${PROJECT_VERSION}) unstable; urgency=medium\n\n"
    "  * See CHANGELOG.md.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${build_date}\n")
execute_process(COMMAND gzip -9nf ${changelog} COMMAND_ERROR_IS_FATAL ANY)
install(FILES ${changelog}.gz DESTINATION share/doc/stallcast)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION "It tells, without a board or the vendor's tools, how long a kernel takes,
where its cycles go, and which design is worth compiling.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS clang-22)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ocl-icd-opencl-dev)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gtkwave, slurm-client, verilator")
include(CPack)
