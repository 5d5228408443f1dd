add_subdirectory(fake)
add_subdirectory(cases)
add_subdirectory(unit)
if(NOT CMAKE_BUILD_TYPE STREQUAL "Sanitize")  # That build hides the GPUs.
  add_subdirectory(gpu)
endif()
add_subdirectory(binary)
if(TARGET cudacost-tracer)
  add_subdirectory(tracer)
endif()
if(TARGET cudacost-python)
  add_subdirectory(fake_python)
endif()

# Optimising GoogleTest's macros takes far longer than running them.
foreach(target cudacost-test-cases cudacost-unit-tests)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O0>)
endforeach()

# For the warnings and the linters. tests/install builds them as their users do.
add_library(cudacost_examples OBJECT ../examples/own_benchmark/main.cu ../examples/row_sum/main.cpp
  ../examples/templated_kernel/main.cu ../studies/verification/main.cu)
target_link_libraries(cudacost_examples PRIVATE cudacost::harness cudacost::row_sum)
add_library(cudacost_explain_study OBJECT ../studies/explain/main.cu)
target_link_libraries(cudacost_explain_study PRIVATE cudacost::harness)
set_target_properties(cudacost_explain_study PROPERTIES CUDA_ARCHITECTURES 90)  # Sized for an H100.
