#include "methods/neural/module.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "core/error.hpp"
#include "data/limits.hpp"

namespace andon {
namespace {

std::filesystem::path module_path() {
  if (const char* given = std::getenv("ANDON_NEURAL_MODULE")) return given;
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("libandon_neural.so");
}

const NeuralModule& load() {
  const std::filesystem::path path = module_path();
  constexpr const char* kRemedy =
      "Run `make` in Andon's source folder, which installs libtorch and OpenCV and builds it";
  if (!std::filesystem::exists(path)) {
    throw Error(ErrorCode::unavailable,
                "Images and deep methods need Andon's neural module, and there is no " + path.string(), kRemedy);
  }
  // OpenCV reads its limit as it loads, and then refuses a larger image from the header.
  setenv("OPENCV_IO_MAX_IMAGE_PIXELS", std::to_string(data::kMaxImagePixels).c_str(), 1);
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "andon_neural_module_4");
  if (entry == nullptr)
    throw Error(ErrorCode::unavailable, std::string("The neural module cannot be loaded: ") + dlerror(), kRemedy);
  return *reinterpret_cast<decltype(&andon_neural_module_4)>(entry)();
}

}  // namespace

bool has_neural_module() { return std::filesystem::exists(module_path()); }

const NeuralModule& neural_module() {
  static const NeuralModule& loaded = load();
  return loaded;
}

}  // namespace andon
