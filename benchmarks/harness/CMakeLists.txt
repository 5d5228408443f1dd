# The host half is apart so that tests can link it with a fake runtime. That also stands in for the
# kernels, for CUPTI and the Sanitizer API, for the probe of the CPU's core and for Linux.
file(GLOB host_sources CONFIGURE_DEPENDS *.cpp ceilings/*.cpp code/*.cpp collectors/*.cpp
  patching/accesses.cpp runner/*.cpp system/*.cpp timing/*.cpp verification/*.cpp)
list(FILTER host_sources EXCLUDE REGEX "/(core_probe|cupti|without_cupti|linux)[.]cpp$")
add_library(cudacost_harness_host OBJECT ${host_sources})
target_include_directories(cudacost_harness_host PUBLIC ..)
target_compile_definitions(cudacost_harness_host PRIVATE CUDACOST_VERSION="${PROJECT_VERSION}")
target_link_libraries(cudacost_harness_host PUBLIC benchmark::benchmark cudacost_cuda_headers ${CMAKE_DL_LIBS})

# The command reads the same list of the variables that a result file records.
set(variables_file ${PROJECT_SOURCE_DIR}/scripts/cudacost/model/variables.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${variables_file})
file(STRINGS ${variables_file} variables REGEX "^[A-Z]")
list(JOIN variables "," variables)
set_source_files_properties(runner/run_context.cpp PROPERTIES
  COMPILE_DEFINITIONS CUDACOST_VARIABLES="${variables}")

add_subdirectory(patching)

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS *.cu)
list(FILTER kernel_sources EXCLUDE REGEX "/patches[.]cu$")
add_library(cudacost_harness STATIC ${kernel_sources} system/linux.cpp timing/core_probe.cpp
  $<TARGET_OBJECTS:cudacost_harness_host> $<TARGET_OBJECTS:cudacost_patching>)
add_library(cudacost::harness ALIAS cudacost_harness)
target_include_directories(cudacost_harness PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/benchmarks;${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_compile_features(cudacost_harness PUBLIC cxx_std_17 cuda_std_17)
target_link_libraries(cudacost_harness
  PUBLIC CUDA::cudart_static PRIVATE $<BUILD_INTERFACE:benchmark::benchmark> ${CMAKE_DL_LIBS})

if(TARGET cudacost_cupti)
  target_sources(cudacost_harness PRIVATE timing/cupti.cpp $<TARGET_OBJECTS:cudacost_cupti>)
  target_include_directories(cudacost_harness SYSTEM PRIVATE
    $<TARGET_PROPERTY:cudacost_cupti,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
else()
  target_sources(cudacost_harness PRIVATE timing/without_cupti.cpp)
endif()
