cmake_minimum_required(VERSION 3.25)
project(andon VERSION 0.1.0 LANGUAGES CXX)

option(ANDON_TESTS "Build the tests" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -fopenmp-simd -fno-math-errno -fno-semantic-interposition)
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>) # GCC 12 warns falsely inside std::string (bug 105329)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
include(cmake/layers.cmake)

# Each layer may link only those before it.
set(ANDON_LAYERS core numeric data methods pipeline dmaic report)
foreach(layer IN LISTS ANDON_LAYERS)
  add_subdirectory(src/${layer})
endforeach()
add_subdirectory(apps/cli)
add_subdirectory(apps/demo)
add_subdirectory(bench)

if(ANDON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
