#include "methods/neural/module.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>

#include "core/error.hpp"
#include "data/limits.hpp"

namespace andon {
namespace {

/// Beside the program or library that this code is in, else where that one's installation or the system's has it.
std::filesystem::path module_path() {
  namespace fs = std::filesystem;
  if (const char* given = std::getenv("ANDON_NEURAL_MODULE")) return given;
  static const fs::path own_folder = [] {
    Dl_info symbol{};
    link_map* object = nullptr;
    dladdr1(reinterpret_cast<void*>(&has_neural_module), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
    const bool in_library = object != nullptr && *object->l_name != 0;
    return fs::weakly_canonical(in_library ? object->l_name : "/proc/self/exe").parent_path();
  }();
  constexpr const char* kName = "libandon_neural.so";
  for (const fs::path& folder :
       {own_folder, own_folder / "../lib/andon", own_folder / "andon", fs::path("/usr/lib/andon")}) {
    if (std::error_code ignored; fs::exists(folder / kName, ignored)) return folder / kName;
  }
  return own_folder / kName;
}

const NeuralModule& load() {
  const std::filesystem::path path = module_path();
  constexpr const char* kRemedy =
      "Run `make` in Andon's source folder, which builds it, or install the package andon-neural";
  if (!std::filesystem::exists(path)) {
    throw Error(ErrorCode::unavailable,
                "Images and deep methods need Andon's neural module, and there is no " + path.string(), kRemedy);
  }
  // OpenCV reads its limit as it loads, and then refuses a larger image from the header.
  setenv("OPENCV_IO_MAX_IMAGE_PIXELS", std::to_string(data::kMaxImagePixels).c_str(), 1);
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "andon_neural_module_7");
  if (entry == nullptr)
    throw Error(ErrorCode::unavailable, std::string("The neural module cannot be loaded: ") + dlerror(), kRemedy);
  return *reinterpret_cast<decltype(&andon_neural_module_7)>(entry)();
}

}  // namespace

bool has_neural_module() { return std::filesystem::exists(module_path()); }

const NeuralModule& neural_module() {
  static const NeuralModule& loaded = load();
  return loaded;
}

}  // namespace andon
