andon_layer(engine)
target_link_libraries(andon_engine PUBLIC andon_methods andon_data PRIVATE nlohmann_json::nlohmann_json)
