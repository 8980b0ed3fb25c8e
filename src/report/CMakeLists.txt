find_file(DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)
file(GLOB page_assets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/assets/report/*)

andon_layer(report)
andon_optimise_lightly(andon_report)
set_property(SOURCE output_folder.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON) # GCC would take it for a header, and warn
andon_embed(andon_report report_assets ${page_assets} ${DYGRAPHS_SCRIPT})
target_link_libraries(andon_report PUBLIC andon_agents)
target_link_libraries(andon_report PRIVATE nlohmann_json::nlohmann_json)
