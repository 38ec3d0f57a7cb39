# stallcast_embed(TARGET SYMBOL PATTERNS...) builds the matching files into the target, as the
# table `const EmbeddedFile SYMBOL[]` of base/embedded.h.
function(stallcast_embed target symbol)
    file(GLOB paths CONFIGURE_DEPENDS ${ARGN})
    stallcast_embed_paths(${target} ${symbol} ${paths})
endfunction()

# The same for absolute paths, which may name generated files.
function(stallcast_embed_paths target symbol)
    set(arrays "")
    set(table "")
    set(index 0)
    foreach(path ${ARGN})
        cmake_path(GET path FILENAME file_name)
        string(APPEND arrays "alignas(16) static const unsigned char data${index}[] = {\n"
            "#embed \"${path}\" suffix(,)\n0};\n")
        string(APPEND table
            "    {\"${file_name}\", (const char *)data${index}, sizeof data${index} - 1},\n")
        math(EXPR index "${index} + 1")
    endforeach()
    set(output ${PROJECT_BINARY_DIR}/embedded/${symbol}.c)
    # ccache's direct mode does not track the files of #embed. A mention of __TIME__ disables it.
    file(GENERATE OUTPUT ${output} CONTENT "/* __TIME__ */
#include \"base/embedded.h\"\n${arrays}const EmbeddedFile ${symbol}[] = {\n${table}    {}};\n")
    set_source_files_properties(${output} PROPERTIES OBJECT_DEPENDS "${ARGN}")
    target_sources(${target} PRIVATE ${output})
endfunction()
