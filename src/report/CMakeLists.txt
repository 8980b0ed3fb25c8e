find_file(DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)
file(GLOB page_assets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/assets/report/*)

andon_layer(report)
andon_embed(andon_report report_assets ${page_assets} ${DYGRAPHS_SCRIPT})
target_link_libraries(andon_report PUBLIC andon_dmaic)
target_link_libraries(andon_report PRIVATE nlohmann_json::nlohmann_json)
