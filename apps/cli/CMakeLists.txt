find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(andon ${sources})
andon_batch(andon)
target_link_libraries(andon PRIVATE andon_serve CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(andon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_property(SOURCE options.cpp PROPERTY COMPILE_OPTIONS -O1) # CLI11 is slow to optimise, and runs once
