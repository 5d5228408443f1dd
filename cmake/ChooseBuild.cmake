# The cudacostConfig.cmake of the release's wheel, which holds a package for each major CUDA.

include(CMakeFindDependencyMacro)
include("${CMAKE_CURRENT_LIST_DIR}/FindNvcc.cmake")
find_dependency(CUDAToolkit)
set(cudacost_build cudacost/builds/cuda${CUDAToolkit_VERSION_MAJOR})
file(GLOB cudacost_packages
  "${CMAKE_CURRENT_LIST_DIR}/../../../lib*/python*/*-packages/${cudacost_build}/lib/cmake/cudacost")
if(NOT cudacost_packages)
  set(cudacost_FOUND FALSE)
  set(cudacost_NOT_FOUND_MESSAGE
    "Its wheel has no build for CUDA ${CUDAToolkit_VERSION}. Install it from source.")
  return()
endif()
list(GET cudacost_packages 0 cudacost_package)
file(REAL_PATH "${cudacost_package}" cudacost_package)
include("${cudacost_package}/cudacostConfig.cmake")
