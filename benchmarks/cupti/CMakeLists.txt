# CUPTI is loaded at run time. Only its headers are needed now, and without them it is left out.
set(cupti_roots ${CUDACOST_CUPTI_ROOT} ${CUDAToolkit_TARGET_DIR} ${CUDAToolkit_BIN_DIR}/..
  ${CUDAToolkit_BIN_DIR}/../extras/CUPTI)
find_path(cupti_headers cupti_activity.h
  HINTS ${cupti_roots} ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES include NO_DEFAULT_PATH NO_CACHE)
find_path(cupti_folder libcupti.so.${CUDAToolkit_VERSION_MAJOR}
  HINTS ${cupti_roots} ${CUDAToolkit_LIBRARY_DIR} PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH NO_CACHE)
if(NOT cupti_headers)
  message(WARNING "The toolkit has no CUPTI, so the kernel timer and the tracer are left out, and "
    "work on other streams goes unnoticed. Install it, or name a copy with -DCUDACOST_CUPTI_ROOT.")
  return()
endif()
if(NOT cupti_folder)
  set(cupti_folder ${CUDAToolkit_LIBRARY_DIR})
endif()

cudacost_forget_if_temporary(cupti_folder)

add_library(cudacost_cupti OBJECT driver_calls.cpp loader.cpp records.cpp subscription.cpp)
target_include_directories(cudacost_cupti PUBLIC ..)
target_include_directories(cudacost_cupti SYSTEM PUBLIC ${cupti_headers})
target_compile_definitions(cudacost_cupti PRIVATE CUDACOST_CUPTI_FOLDER="${cupti_folder}")
target_link_libraries(cudacost_cupti PUBLIC cudacost_cuda_headers ${CMAKE_DL_LIBS})
