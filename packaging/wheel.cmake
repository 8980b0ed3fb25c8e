# What pip installs beside python/andon. scripts/build-wheel then adds the libraries that these need.
add_custom_target(andon_wheel DEPENDS andon andon_python $<$<BOOL:${ANDON_NEURAL}>:andon_neural>)
install(TARGETS andon_python LIBRARY DESTINATION andon)
install(TARGETS andon RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
if(ANDON_NEURAL)
  install(TARGETS andon_neural andon_tokenizer LIBRARY DESTINATION andon)
  install(TARGETS andon_neural andon_tokenizer LIBRARY DESTINATION ${SKBUILD_DATA_DIR}/lib/andon) # where the command looks
endif()
