find_package(CURL REQUIRED)

andon_layer(services)
target_link_libraries(andon_services PUBLIC andon_core PRIVATE CURL::libcurl nlohmann_json::nlohmann_json)
