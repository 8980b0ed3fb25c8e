#include "numeric/random.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace andon {

Random::Random(std::uint64_t seed, std::uint64_t stream) : state_(seed) {
  state_ = next() + stream;
  state_ = next();
}

std::uint64_t Random::next() {
  std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

std::vector<std::size_t> Random::sample(std::size_t population, std::size_t count) {
  count = std::min(count, population);
  std::vector<std::size_t> indices;
  if (count < population / 4) {
    std::vector<bool> taken(population);
    while (indices.size() < count) {
      const std::size_t index = below(population);
      if (!taken[index]) indices.push_back(index);
      taken[index] = true;
    }
    return indices;
  }
  indices.resize(population);
  std::iota(indices.begin(), indices.end(), 0);
  for (std::size_t i = 0; i < count; ++i) std::swap(indices[i], indices[i + below(population - i)]);
  indices.resize(count);
  return indices;
}

}  // namespace andon
