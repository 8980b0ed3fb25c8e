# andon_batch(TARGET): compiles the sources in large batches, so that each batch instantiates a shared template once.
# The names that a source keeps to itself must therefore differ from those of the target's other sources.
function(andon_batch target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 30
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

# andon_optimise_lightly(TARGET): for code whose time goes to other layers or to I/O. It compiles a third faster.
function(andon_optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# andon_layer(NAME): the static library andon_NAME, from every source file in and below the current folder.
function(andon_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(andon_${name} STATIC ${sources})
  target_include_directories(andon_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  andon_batch(andon_${name})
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
  set_property(SOURCE ${source} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
