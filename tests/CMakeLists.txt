find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# The folders of a batch are compiled together, so the names that their files keep to themselves must differ.
add_executable(andon_tests)
function(andon_test_batch name)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(andon_tests PRIVATE ${sources})
  set_property(SOURCE ${sources} PROPERTY UNITY_GROUP ${name})
endfunction()
andon_test_batch(base core numeric services)
andon_test_batch(data data)
andon_test_batch(methods methods)
andon_test_batch(engine engine)
andon_test_batch(inspect inspect)
andon_test_batch(upper agents api line plant report serve)
# This file reuses the names of the detectors' references.
set_property(SOURCE methods/predictor_references_test.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

andon_batch(andon_tests)
andon_optimise_lightly(andon_tests)
set_target_properties(andon_tests PROPERTIES UNITY_BUILD_MODE GROUP RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(andon_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(andon_tests PRIVATE ANDON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(andon_tests PRIVATE andon_api andon_serve GTest::gmock GTest::gtest_main rapidcheck)
gtest_discover_tests(andon_tests DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)

if(ANDON_NEURAL)
  andon_test_batch(base neural)
  add_library(andon_network_probe MODULE probe/networks.cpp)
  target_link_libraries(andon_network_probe PRIVATE andon_methods)
  set_target_properties(andon_network_probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

find_program(PYTHON python3 HINTS /usr/bin REQUIRED) # the system's, which has the packages of packages.txt
set(CLIENTS ${PROJECT_SOURCE_DIR}/.cache/clients/bin/python) # has other makers' clients
file(GLOB command_line_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(file IN LISTS command_line_tests)
  get_filename_component(name ${file} NAME_WE)
  set(python ${PYTHON})
  if(name MATCHES _clients$)
    set(python ${CLIENTS})
  endif()
  add_test(NAME cli.${name} COMMAND ${python} -B -m unittest ${name} --verbose
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(cli.${name} PROPERTIES ENVIRONMENT ANDON_BUILD=${PROJECT_BINARY_DIR})
endforeach()

if(ANDON_PYTHON)
  set(python ${PROJECT_SOURCE_DIR}/.cache/python/bin/python) # has pandas, Spark and the others
  file(GLOB package_tests CONFIGURE_DEPENDS python/test_*.py)
  foreach(file IN LISTS package_tests)
    get_filename_component(name ${file} NAME)
    get_filename_component(stem ${file} NAME_WE)
    add_test(NAME python.${stem} COMMAND ${python} -B -m unittest discover --pattern ${name} --verbose
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
    set_tests_properties(python.${stem} PROPERTIES COST 100 TIMEOUT 2400 ENVIRONMENT
      "ANDON_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/cli")
  endforeach()
endif()
