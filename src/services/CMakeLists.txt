find_package(CURL REQUIRED)
find_package(pugixml REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(mosquitto REQUIRED IMPORTED_TARGET libmosquitto)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

andon_layer(services)
andon_optimise_lightly(andon_services)
target_link_libraries(andon_services
  PUBLIC andon_core nlohmann_json::nlohmann_json
  PRIVATE CURL::libcurl PkgConfig::mosquitto PkgConfig::utf8proc pugixml::pugixml SQLite::SQLite3 tomlplusplus::tomlplusplus)
