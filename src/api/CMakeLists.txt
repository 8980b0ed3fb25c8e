andon_layer(api)
andon_optimise_lightly(andon_api)
target_link_libraries(andon_api PUBLIC andon_tasks)
