# The Sanitizer API is loaded at run time. Only its headers are needed now, and without them
# `cudacost explain` counts no accesses.
set(sanitizer_roots ${CUDACOST_SANITIZER_ROOT} ${CUDAToolkit_BIN_DIR}/../compute-sanitizer
  ${CUDAToolkit_TARGET_DIR} ${CUDAToolkit_BIN_DIR}/..)
find_path(sanitizer_headers sanitizer_patching.h
  HINTS ${sanitizer_roots} PATH_SUFFIXES include NO_DEFAULT_PATH NO_CACHE)
find_path(sanitizer_folder libsanitizer-public.so
  HINTS ${sanitizer_roots} PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH NO_CACHE)
if(NOT sanitizer_headers)
  message(STATUS "The toolkit has no Sanitizer API, so `cudacost explain` will count no accesses. "
    "Install it, or name a copy with -DCUDACOST_SANITIZER_ROOT.")
  add_library(cudacost_patching OBJECT without_sanitizer.cpp)
  target_link_libraries(cudacost_patching PRIVATE cudacost_cuda_headers)
  return()
endif()

# A patch cannot be compiled at run time, so each architecture gets machine code.
string(REGEX MATCHALL "[0-9]+" numbers "${CMAKE_CUDA_ARCHITECTURES}")
list(REMOVE_DUPLICATES numbers)
list(FILTER numbers INCLUDE REGEX "^([7-9].|...)$")  # Earlier ones lack `match`.
list(TRANSFORM numbers REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0" OUTPUT_VARIABLE targets)
if(CMAKE_CUDA_ARCHITECTURES MATCHES "^(native|all|all-major)$")
  set(targets -arch=${CMAKE_CUDA_ARCHITECTURES})
endif()
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/patches.fatbin)
add_custom_command(OUTPUT ${fatbin}
  COMMAND ${CUDACOST_NVCC} --fatbin --compile-as-tools-patch -std=c++17
    ${targets} ${CMAKE_CURRENT_SOURCE_DIR}/patches.cu -o ${fatbin}
  DEPENDS patches.cu access_cost.hpp table.hpp VERBATIM)
file(CONFIGURE OUTPUT patches.cpp @ONLY CONTENT [[
asm(R"(.pushsection .rodata
.balign 16
.globl cudacost_patches
.hidden cudacost_patches
cudacost_patches: .incbin "@fatbin@"
.popsection)");
]])
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/patches.cpp PROPERTIES OBJECT_DEPENDS ${fatbin})

cudacost_forget_if_temporary(sanitizer_folder)
add_library(cudacost_patching OBJECT sanitizer.cpp ${CMAKE_CURRENT_BINARY_DIR}/patches.cpp)
set_target_properties(cudacost_patching PROPERTIES CXX_COMPILER_LAUNCHER "")  # No cache sees .incbin.
target_include_directories(cudacost_patching SYSTEM PRIVATE ${sanitizer_headers})
target_compile_definitions(cudacost_patching PRIVATE CUDACOST_SANITIZER_FOLDER="${sanitizer_folder}")
target_link_libraries(cudacost_patching PRIVATE cudacost_cuda_headers)
