add_executable(andon_reference main.cpp)
target_link_libraries(andon_reference PRIVATE andon_options)
target_compile_options(andon_reference PRIVATE -O0)
set_target_properties(andon_reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/andon.1.gz ${PROJECT_BINARY_DIR}/andon.bash
                   COMMAND andon_reference man | gzip -9n > ${PROJECT_BINARY_DIR}/andon.1.gz
                   COMMAND andon_reference bash > ${PROJECT_BINARY_DIR}/andon.bash
                   DEPENDS andon_reference)
add_custom_target(andon_manual ALL DEPENDS ${PROJECT_BINARY_DIR}/andon.1.gz ${PROJECT_BINARY_DIR}/andon.bash)
