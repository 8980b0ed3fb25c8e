// Writes the embedding of each line as raw floats, for sentences.py to compare.
#include <iostream>

#include "agents/judge/semantic_judge.hpp"

int main() try {
  std::vector<std::string> lines;
  for (std::string line; std::getline(std::cin, line);) lines.push_back(line);
  const andon::Matrix rows = andon::Embeddings(andon::NeuralOptions()).of(lines, {});
  std::cout.write(reinterpret_cast<const char*>(rows.values().data()), std::ssize(std::as_bytes(rows.values())));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
