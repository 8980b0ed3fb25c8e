find_package(CURL REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

andon_layer(services)
target_link_libraries(andon_services PUBLIC andon_core PRIVATE CURL::libcurl nlohmann_json::nlohmann_json PkgConfig::utf8proc)
