andon_layer(monitor)
target_link_libraries(andon_monitor PUBLIC andon_dmaic)
