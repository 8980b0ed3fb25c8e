add_library(andon_cpp SHARED andon.cpp)
target_link_libraries(andon_cpp PRIVATE andon_api)
target_include_directories(andon_cpp PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(andon_cpp PUBLIC cxx_std_17)
target_link_options(andon_cpp PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Options may be added, so a program is compiled again for each minor version.
set_target_properties(andon_cpp PROPERTIES OUTPUT_NAME andon EXPORT_NAME andon VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
