find_package(OpenSSL REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
file(GLOB served CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/assets/serve/*.json ${PROJECT_SOURCE_DIR}/assets/console/*)

andon_layer(serve)
andon_optimise_lightly(andon_serve)
andon_embed(andon_serve serve_assets ${served})
target_link_libraries(andon_serve PUBLIC andon_api andon_line PRIVATE OpenSSL::Crypto PkgConfig::httplib)
