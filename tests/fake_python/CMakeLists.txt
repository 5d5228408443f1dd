# The library that Python calls, on the fake runtime. tests/binary plays the framework.
add_library(cudacost_fake_python MODULE framework.cpp)
target_link_libraries(cudacost_fake_python PRIVATE
  cudacost_python_host cudacost_harness_host cudacost_fake_runtime)
target_link_options(cudacost_fake_python PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:--no-undefined")
set_target_properties(cudacost_fake_python PROPERTIES OUTPUT_NAME cudacost-python)
