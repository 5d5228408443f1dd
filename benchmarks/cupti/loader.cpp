#include "loader.hpp"

namespace cudacost {

// The major version alone fixes the layout of all that we read: later ones only add fields.
std::string cupti_file_name() { return "libcupti.so." + std::to_string(CUDA_VERSION / 1000); }

const SharedLibrary& cupti_library() {
  // By its name first, which finds a copy that a framework has loaded already.
  static const SharedLibrary library =
      SharedLibrary(cupti_file_name())
          .or_else(CUDACOST_CUPTI_FOLDER "/" + cupti_file_name())
          .or_from_wheel(CUDA_VERSION / 1000, "cuda_cupti", cupti_file_name());
  return library;
}

std::string cupti_error_name(CUptiResult result) {
  const char* name = "an unknown error";
  CUPTI(cuptiGetResultString)(result, &name);
  return name;
}

}  // namespace cudacost
