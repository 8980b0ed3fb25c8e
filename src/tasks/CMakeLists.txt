add_library(andon_tasks STATIC session_result.cpp task.cpp)
target_link_libraries(andon_tasks PUBLIC andon_report)

# Each folder is compiled by itself, so the names that its files keep to themselves need only differ within it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders session_result.cpp task.cpp)
foreach(folder IN LISTS folders)
  file(GLOB own CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(andon_${folder} OBJECT ${own})
  target_link_libraries(andon_${folder} PRIVATE andon_report)
  andon_batch(andon_${folder})
  target_sources(andon_tasks PRIVATE $<TARGET_OBJECTS:andon_${folder}>)
endforeach()

andon_optimise_lightly(andon_inspect)
file(GLOB prompts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/assets/inspect/*.txt)
andon_embed(andon_tasks inspection_prompts ${prompts})
