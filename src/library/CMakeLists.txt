andon_layer(library)
target_link_libraries(andon_library PUBLIC andon_fleet)
