# andon_layer(NAME): the static library andon_NAME, from every source file in and below the current folder.
function(andon_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(andon_${name} STATIC ${sources})
  target_include_directories(andon_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
endfunction()

# andon_embed(TARGET FUNCTION FILE...): defines `std::span<const Asset> andon::FUNCTION()` over those files.
function(andon_embed target function)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} "-DFILES=${ARGN}" -DOUTPUT=${source}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${source})
endfunction()
