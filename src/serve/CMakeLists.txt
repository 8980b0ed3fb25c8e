find_package(Boost 1.81 REQUIRED CONFIG)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
file(GLOB served CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/assets/serve/*.json ${PROJECT_SOURCE_DIR}/assets/console/*)

andon_layer(serve)
andon_optimise_lightly(andon_serve)
andon_embed(andon_serve serve_assets ${served})
set_property(SOURCE http_server.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON) # the only one with Boost, which is slow to compile
target_link_libraries(andon_serve PUBLIC andon_api andon_plant PRIVATE Boost::headers OpenSSL::SSL ZLIB::ZLIB)
