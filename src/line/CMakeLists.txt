find_package(ZLIB REQUIRED)

andon_layer(line)
andon_optimise_lightly(andon_line)
target_link_libraries(andon_line PUBLIC andon_tasks PRIVATE ZLIB::ZLIB)
