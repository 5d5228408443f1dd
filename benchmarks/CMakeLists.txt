# In the order that they run. Each is FAMILY/NAME.cpp, and defines add_NAME(Suite&).
set(case_files
  context/first_calls context/starts context/later_contexts context/code_loading
  api/small_calls api/launches api/context_calls
  memory/costs memory/contention memory/granularity memory/patterns memory/full_device
  copy/host_copies copy/shaped_copies copy/numa_copies copy/between_gpus copy/peer_access_costs
  multi_gpu/simultaneous_copies multi_gpu/stencil multi_gpu/split_row_sum
  row_sum/from_host row_sum/ceiling row_sum/block_sweeps row_sum/layouts
  timer/spin
  hierarchy/working_sets
  compute/arithmetic)

add_subdirectory(cupti)
add_subdirectory(harness)

foreach(case_file IN LISTS case_files)
  cmake_path(GET case_file FILENAME name)
  string(APPEND case_declarations "void add_${name}(Suite& suite);\n")
  string(APPEND case_calls "  add_${name}(suite);\n")
endforeach()
list(TRANSFORM case_files REPLACE "/.*" "" OUTPUT_VARIABLE families)
list(REMOVE_DUPLICATES families)
foreach(family IN LISTS families)
  file(GLOB host_sources CONFIGURE_DEPENDS ${family}/*.cpp)
  file(GLOB kernel_sources CONFIGURE_DEPENDS ${family}/*.cu)
  list(APPEND case_sources ${host_sources})
  list(APPEND case_kernel_sources ${kernel_sources})
endforeach()
list(JOIN families " | " family_names)
configure_file(families.hpp.in generated/families.hpp @ONLY)

# Cases are host code, which tests link with a fake runtime in place of the kernels below.
add_library(cudacost_cases OBJECT ${case_sources})
target_include_directories(cudacost_cases PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(cudacost_cases PUBLIC cudacost_harness_host cudacost_row_sum_host cudacost::copies)

add_library(cudacost_case_kernels STATIC ${case_kernel_sources})
target_include_directories(cudacost_case_kernels PUBLIC .)
target_link_libraries(cudacost_case_kernels PUBLIC cudacost::row_sum)

cudacost_add_benchmark(cudacost-bench main.cpp $<TARGET_OBJECTS:cudacost_cases>)
target_include_directories(cudacost-bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(cudacost-bench PRIVATE
  cudacost::copies cudacost_case_kernels benchmark::benchmark)
# cuBLAS is loaded at run time, from the toolkit that built the program.
set_target_properties(cudacost-bench PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})

add_subdirectory(probes)
if(TARGET cudacost_cupti)
  add_subdirectory(tracer)
endif()
# Python cannot load a sanitized library.
if(CUDACOST_BENCHMARK_IS_PIC AND NOT CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  add_subdirectory(python)
endif()
