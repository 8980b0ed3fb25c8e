find_package(Eigen3 REQUIRED NO_MODULE)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy libhwy-contrib)

andon_layer(numeric)
set_property(TARGET andon_numeric PROPERTY UNITY_BUILD OFF) # Highway's kernels include themselves, once per processor
target_link_libraries(andon_numeric PUBLIC andon_core PRIVATE Eigen3::Eigen PkgConfig::hwy)
target_compile_definitions(andon_numeric PRIVATE EIGEN_MPL2_ONLY)
