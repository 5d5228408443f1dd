# Sets CMAKE_CUDA_COMPILER and CUDAToolkit_ROOT, or leaves them false where there is no toolkit.

if(NOT CMAKE_CUDA_COMPILER AND NOT "$ENV{CUDACXX}" STREQUAL "")
  set(CMAKE_CUDA_COMPILER "$ENV{CUDACXX}" CACHE FILEPATH "CUDA compiler" FORCE)
endif()
set(cudacost_cuda_home $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda)
list(GET cudacost_cuda_home 0 cudacost_cuda_home)
find_program(CMAKE_CUDA_COMPILER nvcc
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT PATHS ${cudacost_cuda_home}
  PATH_SUFFIXES bin NO_CMAKE_SYSTEM_PATH)

# Left alone, find_package(CUDAToolkit) may take the runtime of another toolkit than this nvcc's.
if(CMAKE_CUDA_COMPILER_TOOLKIT_ROOT)
  set(CUDAToolkit_ROOT ${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT})
elseif(EXISTS "${CMAKE_CUDA_COMPILER}" AND NOT CUDAToolkit_ROOT AND NOT DEFINED ENV{CUDAToolkit_ROOT})
  file(REAL_PATH "${CMAKE_CUDA_COMPILER}" cudacost_nvcc)
  if(cudacost_nvcc MATCHES "^(.+)/bin/nvcc$")
    set(CUDAToolkit_ROOT ${CMAKE_MATCH_1})
  endif()
endif()
