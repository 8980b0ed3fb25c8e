foreach(tool IN ITEMS backbone_layers bare_forecaster bare_method curve_features sentence_embeddings)
  add_executable(andon_${tool} ${tool}.cpp)
  target_link_libraries(andon_${tool} PRIVATE andon_methods)
  set_target_properties(andon_${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

add_executable(andon_library_calls library_calls.cpp)
target_link_libraries(andon_library_calls PRIVATE andon_cpp)
set_target_properties(andon_library_calls PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

target_link_libraries(andon_sentence_embeddings PRIVATE andon_agents)
