find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# One program per folder, linked against the layer that it mirrors.
function(andon_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources OR NOT TARGET ${ARGV1}) # SCAFFOLD
    return() # SCAFFOLD
  endif() # SCAFFOLD
  add_executable(test_${folder} ${sources})
  target_include_directories(test_${folder} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(test_${folder} PRIVATE ANDON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(test_${folder} PRIVATE -O1)
  target_link_libraries(test_${folder} PRIVATE ${ARGN} nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main rapidcheck)
  gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

foreach(layer IN LISTS ANDON_LAYERS)
  andon_tests(${layer} andon_${layer})
endforeach()
