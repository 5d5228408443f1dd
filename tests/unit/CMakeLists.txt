include(GoogleTest)

add_executable(cudacost-unit-tests
  access_cost_test.cpp code_test.cpp command_line_test.cpp
  measurement_test.cpp record_clock_test.cpp row_sum_test.cpp system_test.cpp timing_test.cpp
  verification_test.cpp ${PROJECT_SOURCE_DIR}/benchmarks/context/probe.cpp)
target_link_libraries(cudacost-unit-tests PRIVATE cudacost::harness cudacost::row_sum GTest::gmock GTest::gtest_main)
target_include_directories(cudacost-unit-tests PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
cudacost_add_stamp(cudacost-unit-tests)
gtest_discover_tests(cudacost-unit-tests
  TEST_PREFIX unit. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)

set(sample_source ${CMAKE_CURRENT_SOURCE_DIR}/sample_kernels.cu)
function(add_sample_cubin name)
  add_custom_command(OUTPUT ${name}.cubin
    COMMAND ${CUDACOST_NVCC} -cubin ${ARGN} ${sample_source} -o ${name}.cubin
    DEPENDS ${sample_source} VERBATIM)
  target_sources(cudacost-unit-tests PRIVATE ${name}.cubin)
endfunction()
set(hopper -gencode=arch=compute_90a,code=sm_90a)
add_sample_cubin(hopper ${hopper} -lineinfo)
add_sample_cubin(no_lines ${hopper} -DSCALE=3)
add_sample_cubin(linked ${hopper} -rdc=true)
add_sample_cubin(linked_other ${hopper} -rdc=true -DSCALE=3)
add_sample_cubin(turing -arch=sm_75 -lineinfo)
target_compile_definitions(cudacost-unit-tests PRIVATE
  CUDACOST_ACCESS_COUNTS="${PROJECT_SOURCE_DIR}/tests/data/access_counts.txt"
  CUDACOST_SAMPLE_CUBINS="${CMAKE_CURRENT_BINARY_DIR}" CUDACOST_SAMPLE_SOURCE="${sample_source}")
