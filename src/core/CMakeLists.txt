find_package(OpenMP REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

andon_layer(core)
set_property(SOURCE gzip.cpp PROPERTY COMPILE_DEFINITIONS ZLIB_CONST)
set_property(SOURCE version.cpp PROPERTY COMPILE_DEFINITIONS ANDON_VERSION="${PROJECT_VERSION}")
target_link_libraries(andon_core
  PUBLIC fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX OpenSSL::Crypto PkgConfig::utf8proc ZLIB::ZLIB)
