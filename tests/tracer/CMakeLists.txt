add_library(cudacost_stand_in_cuda SHARED stand_in_cuda.cpp)
target_link_libraries(cudacost_stand_in_cuda PRIVATE cudacost_cuda_headers ${CMAKE_DL_LIBS})
target_include_directories(cudacost_stand_in_cuda SYSTEM PUBLIC
  $<TARGET_PROPERTY:cudacost_cupti,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
set_target_properties(cudacost_stand_in_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
add_custom_command(TARGET cudacost_stand_in_cuda POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 libcupti.so.${CUDAToolkit_VERSION_MAJOR})

add_executable(cudacost-traced-program program.cpp)
target_compile_options(cudacost-traced-program PRIVATE -g -fno-optimize-sibling-calls)
target_link_libraries(cudacost-traced-program PRIVATE cudacost_stand_in_cuda cudacost_cuda_headers
  ${CMAKE_DL_LIBS})

add_executable(cudacost-subscription-tests subscription_test.cpp)
target_link_libraries(cudacost-subscription-tests PRIVATE cudacost_cupti cudacost_stand_in_cuda
  GTest::gtest_main)
gtest_discover_tests(cudacost-subscription-tests TEST_PREFIX unit. DISCOVERY_MODE PRE_TEST
  PROPERTIES ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR})
