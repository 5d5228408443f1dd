cmake_minimum_required(VERSION 3.25)

set(version_file ${CMAKE_CURRENT_SOURCE_DIR}/scripts/cudacost/model/version.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_file})
file(STRINGS ${version_file} version REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(cudacost VERSION ${version} LANGUAGES NONE)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(CUDACOST_WERROR "Treat warnings as errors" OFF)

enable_language(CXX)
include(cmake/Architectures.cmake)
enable_language(CUDA)
include(cmake/FindNvcc.cmake)  # Again, since CMake has now asked nvcc for its toolkit.
find_package(CUDAToolkit 12.4 REQUIRED)
include(cmake/CompilerCache.cmake)
include(cmake/Dependencies.cmake)
include(cmake/AddBenchmark.cmake)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)  # Each target names its runtime, so that tests can name a fake.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${CUDACOST_WERROR})
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")

# GCC 12 sees overlapping copies in every std::string (its bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12[.]")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()

# For machine code that CMake has no kind of target for.
set(CUDACOST_NVCC ${CMAKE_CUDA_COMPILER})
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND CUDACOST_NVCC -ccbin=${CMAKE_CUDA_HOST_COMPILER})
endif()

add_library(cudacost_cuda_headers INTERFACE)
target_include_directories(cudacost_cuda_headers SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${CUDAToolkit_INCLUDE_DIRS}>")

# pip deletes the wheels that it builds with, and a portable build leaves its toolkit behind.
# Nothing may be loaded from there, where anyone could then put a library.
function(cudacost_forget_if_temporary folder)
  if(CUDACOST_PORTABLE OR (SKBUILD AND ${folder} MATCHES "-packages/nvidia/"))
    set(${folder} "" PARENT_SCOPE)
  endif()
endfunction()

add_subdirectory(kernels)
add_subdirectory(benchmarks)
include(cmake/Install.cmake)
if(CUDACOST_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/UnityBuild.cmake)
