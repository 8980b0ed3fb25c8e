find_package(EXPAT REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

andon_layer(data)
target_link_libraries(andon_data
  PUBLIC andon_core
  PRIVATE ${CSV_LIBRARY} EXPAT::EXPAT nlohmann_json::nlohmann_json PkgConfig::libzip PkgConfig::sndfile
          PkgConfig::utf8proc ZLIB::ZLIB)
