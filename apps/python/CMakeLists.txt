find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED)

pybind11_add_module(andon_python MODULE NO_EXTRAS core.cpp unlocked.cpp)
andon_batch(andon_python)
target_link_libraries(andon_python PRIVATE andon_api)
target_link_options(andon_python PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(andon_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/andon)

# With these, build/python is the whole package.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/andon/*.py)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/andon)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME)
  file(CREATE_LINK ${source} ${PROJECT_BINARY_DIR}/python/andon/${name} SYMBOLIC)
endforeach()
if(ANDON_NEURAL)
  file(CREATE_LINK ../../libandon_neural.so ${PROJECT_BINARY_DIR}/python/andon/libandon_neural.so SYMBOLIC)
endif()
