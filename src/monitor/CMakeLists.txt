find_package(ZLIB REQUIRED)

andon_layer(monitor)
andon_optimise_lightly(andon_monitor)
target_link_libraries(andon_monitor PUBLIC andon_dmaic PRIVATE ZLIB::ZLIB)
