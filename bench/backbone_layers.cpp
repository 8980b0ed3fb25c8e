// Writes a backbone's layers for one picture, both as raw floats, for backbones.py to compare. For siglip it writes the
// embeddings of the picture and of each line of text that follows it.
#include <fmt/core.h>

#include <filesystem>
#include <iostream>

#include "methods/catalogue.hpp"
#include "methods/image/image_method.hpp"

namespace {

void print(std::span<const float> values) {
  std::cout.write(reinterpret_cast<const char*>(values.data()), std::ssize(std::as_bytes(values)));
}

}  // namespace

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
  const std::string_view name = argv[1];
  if (name == "siglip") {
    const auto encoder =
        neural_module().siglip({argv[2]}, {std::filesystem::path(argv[2]).replace_filename("spiece.model")}, options);
    print(encoder->embed(picture));
    for (std::string line; std::getline(std::cin, line);) print(encoder->embed(line));
  } else {
    const auto backbone =
        neural_module().backbone(method_named(name).image_features->architecture, {argv[2]}, options, {});
    for (const PatchGrid& layer : backbone->layers(picture, 1, std::stoul(argv[5]))) print(layer.patches.values());
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
