find_package(CLI11 REQUIRED)

add_library(andon_options OBJECT options.cpp terminal.cpp) # the references are made from these too
target_include_directories(andon_options INTERFACE .)
target_link_libraries(andon_options PUBLIC andon_serve andon_api CLI11::CLI11)
set_property(SOURCE options.cpp PROPERTY COMPILE_OPTIONS -Og) # CLI11 is slow to optimise, and runs once

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(options|terminal).cpp$")
add_executable(andon ${sources})
andon_batch(andon)
andon_optimise_lightly(andon)
target_link_libraries(andon PRIVATE andon_options)
set_target_properties(andon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
