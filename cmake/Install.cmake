# The programs, the libraries and their CMake package. The prefix can be moved afterwards.

include(CMakePackageConfigHelpers)

# Not GNUInstallDirs: every platform's CMake searches lib/, and a wheel has one layout.
set(private_dir lib/cudacost)
set(package_dir lib/cmake/cudacost)

# The libraries of NVIDIA's wheels, for a binary that the command has not started.
list(TRANSFORM CUDACOST_WHEEL_LIBRARIES PREPEND "$ORIGIN/../lib/" OUTPUT_VARIABLE from_bin)
set(toolkit_libraries ${CUDAToolkit_LIBRARY_DIR})
cudacost_forget_if_temporary(toolkit_libraries)
list(PREPEND from_bin ${toolkit_libraries})

get_property(probes GLOBAL PROPERTY CUDACOST_PROBES)
install(TARGETS cudacost-bench ${probes} DESTINATION bin)
set_property(TARGET cudacost-bench cudacost-probe-cublas PROPERTY
  INSTALL_RPATH "$ORIGIN/../${private_dir}" ${from_bin})

foreach(module cudacost-tracer cudacost-python)
  if(TARGET ${module})
    install(TARGETS ${module} DESTINATION ${private_dir})
    set_property(TARGET ${module} PROPERTY INSTALL_RPATH "$ORIGIN")
  endif()
endforeach()

# Google Benchmark comes along, so that users of the harness need no copy of that very version.
get_target_property(benchmark_kind benchmark::benchmark TYPE)
string(REPLACE _LIBRARY "" benchmark_kind ${benchmark_kind})
if(benchmark_kind STREQUAL "SHARED")
  set(name $<TARGET_SONAME_FILE_NAME:benchmark::benchmark>)
else()
  set(name $<TARGET_FILE_NAME:benchmark::benchmark>)
endif()
install(FILES $<TARGET_FILE:benchmark::benchmark> DESTINATION ${private_dir} RENAME ${name})

foreach(library harness row_sum copies cuda_headers)
  set_target_properties(cudacost_${library} PROPERTIES EXPORT_NAME ${library})
  install(TARGETS cudacost_${library} EXPORT cudacost DESTINATION lib INCLUDES DESTINATION include)
endforeach()
install(DIRECTORY kernels/include/ benchmarks/harness/include/ DESTINATION include)
set(headers arithmetic arrays axis bench buffer check clock declarations handles harness machine names
  operand pattern run suite units)
list(TRANSFORM headers REPLACE ".+" "benchmarks/harness/\\0.hpp")
install(FILES ${headers} DESTINATION include/cudacost/harness)

configure_package_config_file(cmake/cudacostConfig.cmake.in package/cudacostConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS private_dir NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(package/cudacostConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(FILES cmake/AddBenchmark.cmake cmake/Architectures.cmake cmake/FindNvcc.cmake
  cmake/WriteStamp.cmake DESTINATION ${package_dir})
install(EXPORT cudacost NAMESPACE cudacost:: FILE cudacostTargets.cmake DESTINATION ${package_dir})

# In a wheel, pip installs the command.
if(NOT SKBUILD)
  install(DIRECTORY scripts/cudacost DESTINATION share/cudacost COMPONENT command
    PATTERN __pycache__ EXCLUDE)
  install(FILES pyproject.toml DESTINATION share/cudacost COMPONENT command)
  install(PROGRAMS scripts/installed_command.py DESTINATION bin RENAME cudacost COMPONENT command)
endif()
