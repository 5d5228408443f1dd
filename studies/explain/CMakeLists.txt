cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The pairs are sized for an H100, and need sm_80")
project(explain_pairs LANGUAGES CXX)

find_package(cudacost REQUIRED)
cudacost_add_benchmark(pairs-bench main.cu)
target_compile_options(pairs-bench PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
