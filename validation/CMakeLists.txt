# The program behind `make accuracy`. It is no part of the product.
add_executable(accuracy-page EXCLUDE_FROM_ALL page/main.c page/markdown.c page/metrics.c page/plot.c)
target_link_libraries(accuracy-page PRIVATE core)
target_compile_definitions(accuracy-page PRIVATE
    STALLCAST_PATH="${PROJECT_BINARY_DIR}/bin/stallcast"
    WORK_DIRECTORY="${CMAKE_CURRENT_BINARY_DIR}/results")
set_target_properties(accuracy-page PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(accuracy-page stallcast)
