find_package(CLI11 REQUIRED)

add_executable(andon doctor.cpp fetch.cpp judge_commands.cpp judge_text.cpp main.cpp methods_text.cpp options.cpp
               set_list.cpp stop_signals.cpp terminal.cpp)
target_link_libraries(andon PRIVATE andon_report CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(andon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_property(SOURCE options.cpp PROPERTY COMPILE_OPTIONS -O1) # CLI11 is slow to optimise, and runs once
