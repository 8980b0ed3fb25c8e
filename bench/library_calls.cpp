// andon_library_calls FILE COLUMNS [METHOD]: for each line on standard input, times a run and a scoring of the doubles
// in FILE, which holds one column after another. It prints the two times, and the sum of the scores.
#include <chrono>
#include <fstream>
#include <iostream>

#include "andon/andon.hpp"

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv, argv + argc);
  std::vector<andon::Column> columns(std::stoul(arguments.at(2)));
  std::ifstream file(arguments[1], std::ios::binary);
  for (std::size_t j = 0; j < columns.size(); ++j) {
    std::vector<double> values(std::filesystem::file_size(arguments[1]) / sizeof(double) / columns.size());
    file.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(values.size() * sizeof(double)));
    columns[j] = {"column_" + std::to_string(j + 1), std::move(values)};
  }
  const andon::Data data = std::move(columns);
  andon::Options options;
  options.method = argc > 3 ? arguments[3] : "";
  options.no_memory = true;

  for (std::string line; std::getline(std::cin, line);) {
    const auto start = std::chrono::steady_clock::now();
    const andon::Result fitted = andon::run(data, options);
    const auto middle = std::chrono::steady_clock::now();
    const andon::Result scored = fitted.model->score(data);
    const std::chrono::duration<double> scoring = std::chrono::steady_clock::now() - middle;
    double sum = 0;
    for (const andon::Score& own : scored.scores) sum += own.score;
    std::cout << std::chrono::duration<double>(middle - start).count() << ' ' << scoring.count() << ' ' << sum << '\n'
              << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
