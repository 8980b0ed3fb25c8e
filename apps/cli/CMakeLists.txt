find_package(CLI11 REQUIRED)

add_executable(andon fetch.cpp main.cpp methods_text.cpp stop_signals.cpp terminal.cpp)
target_link_libraries(andon PRIVATE andon_report CLI11::CLI11)
set_target_properties(andon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_property(SOURCE main.cpp PROPERTY COMPILE_OPTIONS -O1) # CLI11 is slow to optimise, and runs once
