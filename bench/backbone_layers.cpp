// Writes a backbone's layers for one picture, both as raw floats, for backbones.py to compare.
#include <fmt/core.h>

#include <iostream>

#include "methods/catalogue.hpp"
#include "methods/image/image_method.hpp"

int main(int argc, char** argv) try {
  using namespace andon;
  if (argc != 7) {
    fmt::print(stderr,
               "Usage: andon_backbone_layers BACKBONE WEIGHTS WIDTH HEIGHT LAYERS own|torch <picture >layers\n");
    return 2;
  }
  Picture picture(std::stoul(argv[3]), std::stoul(argv[4]), 3);
  std::cin.read(reinterpret_cast<char*>(picture.values.data()), std::ssize(std::as_bytes(std::span(picture.values))));
  const NeuralOptions options{.own_kernels = std::string_view(argv[6]) == "own"};
  const auto backbone =
      neural_module().backbone(method_named(argv[1]).image_features->architecture, {argv[2]}, options, {});
  for (const PatchGrid& layer : backbone->layers(picture, 1, std::stoul(argv[5]))) {
    std::cout.write(reinterpret_cast<const char*>(layer.patches.values().data()),
                    std::ssize(std::as_bytes(layer.patches.values())));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
