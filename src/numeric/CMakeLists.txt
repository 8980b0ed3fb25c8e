find_package(Eigen3 REQUIRED NO_MODULE)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy libhwy-contrib)
pkg_check_modules(kissfft REQUIRED IMPORTED_TARGET kissfft-float)

andon_layer(numeric)
# Highway's kernels include themselves, once for each processor.
set_property(SOURCE columnwise.cpp gram.cpp integer_products.cpp kernels.cpp least_sums.cpp rank_index.cpp
             soft_maximum.cpp spheres.cpp strided_product.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(andon_numeric PUBLIC andon_core PRIVATE Eigen3::Eigen PkgConfig::hwy PkgConfig::kissfft)
target_compile_definitions(andon_numeric PRIVATE EIGEN_MPL2_ONLY)
