find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# One program per folder, linked against the layer that it mirrors.
function(andon_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  andon_batch(test_${folder})
  target_include_directories(test_${folder} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(test_${folder} PRIVATE ANDON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(test_${folder} PRIVATE $<$<CONFIG:Release>:-O1>)
  target_link_libraries(test_${folder} PRIVATE ${ARGN} nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main rapidcheck)
  set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}) # beside the module
  gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

foreach(layer IN LISTS ANDON_LAYERS)
  andon_tests(${layer} andon_${layer})
endforeach()
set_property(TARGET test_methods PROPERTY UNITY_BUILD OFF) # its references reuse their names
if(ANDON_NEURAL)
  andon_tests(neural andon_pipeline)
  add_library(andon_network_probe MODULE probe/networks.cpp)
  target_link_libraries(andon_network_probe PRIVATE andon_methods)
  set_target_properties(andon_network_probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

find_program(PYTHON python3 HINTS /usr/bin REQUIRED) # the system's, which has the packages of packages.txt
set(CLIENTS ${PROJECT_SOURCE_DIR}/.cache/clients/bin/python) # has other makers' clients; without it their tests skip
file(GLOB command_line_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(file IN LISTS command_line_tests)
  get_filename_component(name ${file} NAME_WE)
  set(python ${PYTHON})
  if(name MATCHES _clients$ AND EXISTS ${CLIENTS})
    set(python ${CLIENTS})
  endif()
  add_test(NAME cli.${name} COMMAND ${python} -B -m unittest ${name} --verbose
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(cli.${name} PROPERTIES ENVIRONMENT ANDON_BUILD=${PROJECT_BINARY_DIR})
endforeach()

if(ANDON_PYTHON)
  set(python ${PROJECT_SOURCE_DIR}/.cache/python/bin/python) # has pandas, Spark and the others; without it the tests skip
  if(NOT EXISTS ${python})
    set(python ${PYTHON})
  endif()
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
