// cuBLAS is not linked, because it would load the driver before main, and be needed to start at
// all.
#pragma once

#include <cublas_v2.h>

#include "../check.hpp"
#include "shared_library.hpp"

namespace cudacost {

constexpr const char* cublas_not_found =
    CUBLAS_VER_MAJOR == 12
        ? "cuBLAS was not found; pip install nvidia-cublas-cu12, or add its folder to "
          "LD_LIBRARY_PATH"
        : "cuBLAS was not found; pip install nvidia-cublas, or add its folder to LD_LIBRARY_PATH";

// Of the major version whose declarations were compiled in.
inline SharedLibrary load_cublas(const std::string& part = "cublas") {
  const std::string name = "lib" + part + ".so." + std::to_string(CUBLAS_VER_MAJOR);
  return SharedLibrary(name).or_from_wheel(CUBLAS_VER_MAJOR, "cublas", name);
}

// Skips the case if it is missing.
template <class Function>
Function* find_in_cublas(const char* part, const char* name) {
  Function* const function = load_cublas(part).find<Function>(name);
  if (function == nullptr) throw Skip(cublas_not_found);
  return function;
}

inline void check_cublas(cublasStatus_t status, const char* name) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory();
  if (status == CUBLAS_STATUS_NOT_SUPPORTED)
    throw Skip("cuBLAS does not support the shape or the type on this GPU");
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(name + (" returned status " + std::to_string(status)));
}

}  // namespace cudacost

// CUBLAS("cublasLt", cublasLtCreate) is that function, which is looked up once.
#define CUBLAS(part, function)                                           \
  ([] {                                                                  \
    static auto* const in_cublas =                                       \
        ::cudacost::find_in_cublas<decltype(function)>(part, #function); \
    return in_cublas;                                                    \
  }())
