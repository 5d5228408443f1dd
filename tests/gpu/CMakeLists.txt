include(GoogleTest)

add_executable(cudacost-gpu-tests
  ceilings_test.cpp harness_test.cpp hierarchy_test.cpp row_sum_test.cpp timers_test.cpp
  verification_test.cpp
  ${PROJECT_SOURCE_DIR}/benchmarks/row_sum/problem.cpp)
target_link_libraries(cudacost-gpu-tests PRIVATE cudacost::harness cudacost_case_kernels
  GTest::gmock GTest::gtest_main)
target_include_directories(cudacost-gpu-tests PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
gtest_discover_tests(cudacost-gpu-tests TEST_PREFIX gpu. DISCOVERY_MODE PRE_TEST)

cudacost_add_benchmark(cudacost-access-patterns patterns.cu)
target_compile_options(cudacost-access-patterns PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
