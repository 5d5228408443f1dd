// A library loaded at run time, so that the program still starts where it is missing.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <sstream>
#include <string>

namespace cudacost {

// Never unloaded: NVIDIA's libraries leave threads and exit handlers behind.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_LAZY)) {}

  bool is_loaded() const { return handle_ != nullptr; }

  // This, or else the one of that name.
  SharedLibrary or_else(const std::string& name) const {
    return is_loaded() ? *this : SharedLibrary(name);
  }

  // This, or else `name` from one of NVIDIA's wheels. The command lists the `nvidia` folders that
  // its Python sees. CUDA 12 has a folder there for each `part`, and later versions have one each.
  SharedLibrary or_from_wheel(int major, const std::string& part, const std::string& name) const {
    const char* const listed = std::getenv("CUDACOST_NVIDIA_WHEELS");
    std::istringstream folders(listed != nullptr ? listed : "");
    const std::string inside =
        "/" + (major == 12 ? part : "cu" + std::to_string(major)) + "/lib/" + name;
    SharedLibrary found = *this;
    for (std::string folder; std::getline(folders, folder, ':');)
      found = found.or_else(folder + inside);
    return found;
  }

  // Null if the library or the function is missing.
  template <class Function>
  Function* find(const char* name) const {
    return is_loaded() ? reinterpret_cast<Function*>(dlsym(handle_, name)) : nullptr;
  }

 private:
  void* handle_;
};

}  // namespace cudacost
