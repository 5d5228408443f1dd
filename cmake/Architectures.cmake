# Chooses CMAKE_CUDA_ARCHITECTURES. Include it before enable_language(CUDA).
#
# CMake's own choices do not fit: `native` fails with no GPU, and nvcc's default runs through the
# JIT on newer GPUs, which spoils start-up figures.

# The compute capabilities of this machine's GPUs, such as 80;90. Empty with no GPU or no driver.
function(cudacost_present_architectures result)
  execute_process(
    COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE output RESULT_VARIABLE status ERROR_QUIET TIMEOUT 60)
  set(present "")
  if(status EQUAL 0)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" present "${output}")
    string(REPLACE "." "" present "${present}")
    list(REMOVE_DUPLICATES present)
  endif()
  set(${result} "${present}" PARENT_SCOPE)
endfunction()

# Those of `wanted` that nvcc can compile for, in ascending order.
function(cudacost_supported_architectures result wanted)
  execute_process(
    COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code
    OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" supported "${output}")
  list(JOIN wanted "|" alternatives)
  list(FILTER supported INCLUDE REGEX "^(${alternatives})$")
  list(REMOVE_DUPLICATES supported)
  list(SORT supported COMPARE NATURAL)
  set(${result} "${supported}" PARENT_SCOPE)
endfunction()

# Whether code built for `built` runs without the JIT on every GPU in `present`. Machine code runs
# on later minor versions of the same major version.
function(cudacost_architectures_cover result built present)
  foreach(architecture IN LISTS built)
    string(REGEX REPLACE "([0-9])$" "[\\1-9]" runs_on "${architecture}")
    list(FILTER present EXCLUDE REGEX "^${runs_on}$")
  endforeach()
  string(COMPARE EQUAL "${present}" "" covered)
  set(${result} ${covered} PARENT_SCOPE)
endfunction()

function(cudacost_choose_architectures result)
  set(common 70 75 80 90 100 120)
  cudacost_present_architectures(present)

  # An earlier choice stands while it fits, so a compute node reuses its login node's build.
  cudacost_supported_architectures(chosen "${CUDACOST_CHOSEN_ARCHITECTURES}")
  cudacost_architectures_cover(covered "${chosen}" "${present}")
  if(NOT chosen OR NOT covered)
    cudacost_supported_architectures(chosen "${present}")
    cudacost_architectures_cover(covered "${chosen}" "${present}")
    if(NOT chosen OR NOT covered)
      cudacost_supported_architectures(chosen "${common};${present}")
    endif()
  endif()
  set(CUDACOST_CHOSEN_ARCHITECTURES "${chosen}" CACHE INTERNAL "")

  cudacost_architectures_cover(covered "${chosen}" "${present}")
  if(NOT covered)
    message(WARNING
      "${CMAKE_CUDA_COMPILER} cannot compile for every GPU here (architectures ${present}). An "
      "older GPU needs an older toolkit. A newer one runs through the JIT, which slows start-up.")
  endif()

  list(GET chosen -1 newest)
  # Before 12.8, compute_90 has only a bulk copy that must not reach sm_120: see row_sum/tile.cuh.
  cudacost_supported_architectures(knows_sm_120 120)
  if(newest EQUAL 90 AND NOT knows_sm_120)
    set(newest 80)
  endif()
  list(TRANSFORM chosen APPEND "-real")
  set(${result} ${chosen} ${newest}-virtual PARENT_SCOPE)
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/FindNvcc.cmake)
if(NOT CMAKE_CUDA_COMPILER)
  message(FATAL_ERROR
    "No CUDA toolkit found. Install CUDA 12.4 or later and put nvcc on PATH, or run "
    "`scripts/bench --build-only`, which downloads one into a checkout of cudacost.")
endif()

# CMake reads CUDAARCHS only in a new build folder.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT "$ENV{CUDAARCHS}" STREQUAL "")
  set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}" CACHE STRING "CUDA architectures")
elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  cudacost_choose_architectures(CMAKE_CUDA_ARCHITECTURES)
  message(STATUS "CUDA architectures: ${CMAKE_CUDA_ARCHITECTURES}")
endif()
