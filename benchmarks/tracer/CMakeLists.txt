# The library that `cudacost profile` loads into a user's program.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cudacost-tracer MODULE ${sources} ../harness/code/cubin.cpp ../harness/code/facts.cpp)
target_link_libraries(cudacost-tracer PRIVATE cudacost_cupti)
# It exports two symbols, and is never unloaded, since its thread and its exit handler outlive that.
target_link_options(cudacost-tracer PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:-z,nodelete")
set_target_properties(cudacost-tracer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The program may have loaded an older C++ library, as conda's Python does.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ CUDACOST_HAS_STATIC_LIBSTDCXX)
if(CUDACOST_HAS_STATIC_LIBSTDCXX AND NOT CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  target_link_options(cudacost-tracer PRIVATE -static-libstdc++)
endif()
add_dependencies(cudacost-bench cudacost-tracer)
