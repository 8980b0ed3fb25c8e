pkg_check_modules(modbus REQUIRED IMPORTED_TARGET libmodbus)
pkg_check_modules(odbc REQUIRED IMPORTED_TARGET odbc)
file(GLOB bridges CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/assets/bridges/*.py)

andon_layer(plant)
andon_optimise_lightly(andon_plant)
andon_embed(andon_plant bridge_assets ${bridges})
target_link_libraries(andon_plant PUBLIC andon_line PRIVATE PkgConfig::modbus PkgConfig::odbc)
