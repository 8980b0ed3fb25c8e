find_package(SQLite3 REQUIRED)
file(GLOB cards CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/assets/cards/*.json)

andon_layer(dmaic)
andon_embed(andon_dmaic card_assets ${cards})
target_link_libraries(andon_dmaic PUBLIC andon_pipeline PRIVATE nlohmann_json::nlohmann_json SQLite::SQLite3)
