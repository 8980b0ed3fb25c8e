# ANDON_TORCH names another libtorch than the system's, such as the `torch` folder of PyTorch's wheel.
set(ANDON_TORCH "" CACHE PATH "A folder with libtorch's include/ and lib/")
find_path(TORCH_HEADERS ATen/Context.h HINTS ${ANDON_TORCH}/include NO_CACHE REQUIRED)
foreach(name IN ITEMS torch torch_cpu c10)
  find_library(${name}_file ${name} HINTS ${ANDON_TORCH}/lib NO_CACHE REQUIRED)
endforeach()
# Debian's OpenCV has no CMake or pkg-config file unless all of it is installed.
find_path(OPENCV_HEADERS opencv2/imgcodecs.hpp PATH_SUFFIXES opencv4 REQUIRED)
foreach(name IN ITEMS core imgproc imgcodecs photo)
  find_library(opencv_${name}_file opencv_${name} REQUIRED)
endforeach()

find_package(OpenMP REQUIRED)
pkg_check_modules(sentencepiece REQUIRED IMPORTED_TARGET sentencepiece)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(turbojpeg REQUIRED IMPORTED_TARGET libturbojpeg)

add_library(andon_tokenizer MODULE tokenizer/siglip_tokenizer.cpp) # its header says why it stands apart
target_link_libraries(andon_tokenizer PRIVATE -Wl,--as-needed PkgConfig::sentencepiece PkgConfig::utf8proc)

file(GLOB sources CONFIGURE_DEPENDS *.cpp networks/*.cpp)
add_library(andon_neural MODULE ${sources})
add_dependencies(andon_neural andon_tokenizer)
andon_batch(andon_neural)
if(ANDON_TORCH) # the wheel has the headers of another fmt, which must not hide those of the one that is linked
  find_path(FMT_HEADERS fmt/core.h REQUIRED)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/first)
  file(CREATE_LINK ${FMT_HEADERS}/fmt ${CMAKE_CURRENT_BINARY_DIR}/first/fmt SYMBOLIC)
  target_include_directories(andon_neural SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/first)
endif()
target_include_directories(andon_neural SYSTEM PRIVATE ${TORCH_HEADERS} ${OPENCV_HEADERS})
target_link_libraries(andon_neural PRIVATE andon_numeric andon_services OpenMP::OpenMP_CXX PkgConfig::turbojpeg
                      ${torch_cpu_file} ${c10_file}
                      ${opencv_core_file} ${opencv_imgproc_file} ${opencv_imgcodecs_file} ${opencv_photo_file}
                      -Wl,--no-as-needed ${torch_file} -Wl,--as-needed) # it brings in the CUDA kernels, if any
target_compile_definitions(andon_neural PRIVATE AT_PER_OPERATOR_HEADERS) # else ATen's own headers include every operator
target_compile_options(andon_neural PRIVATE -includeATen/core/ivalue.h) # else Clang cannot parse libtorch 1.13 in C++20
target_link_options(andon_neural PRIVATE -Wl,--no-undefined)
set_target_properties(andon_neural andon_tokenizer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
