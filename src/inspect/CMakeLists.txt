file(GLOB prompts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/assets/inspect/*.txt)

andon_layer(inspect)
andon_optimise_lightly(andon_inspect)
andon_embed(andon_inspect inspection_prompts ${prompts})
target_link_libraries(andon_inspect PUBLIC andon_engine andon_services)
