andon_layer(fleet)
target_link_libraries(andon_fleet PUBLIC andon_report)
