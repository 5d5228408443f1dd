# The library that Python benchmarks call. Its host half is apart so that tests can link a fake.
add_library(cudacost_python_host OBJECT bench.cpp cupti_use.cpp suite.cpp)
target_include_directories(cudacost_python_host PUBLIC ..)
target_compile_definitions(cudacost_python_host PRIVATE CUDACOST_BUILD_TYPE="$<CONFIG>")
target_link_libraries(cudacost_python_host PUBLIC benchmark::benchmark cudacost_cuda_headers)

add_library(cudacost-python MODULE)
target_link_libraries(cudacost-python PRIVATE cudacost_python_host cudacost::harness)
# A framework has a CUDA runtime of its own, which must not meet ours.
target_link_options(cudacost-python PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:--no-undefined")
set_target_properties(cudacost-python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(cudacost-bench cudacost-python)
