#include "baseline/peers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/linalg.hpp"

namespace andon {
namespace {

constexpr std::size_t kPeers = 8;
constexpr float kPeerClip = 3;  // deviations
constexpr double kTwins = 0.9;  // correlations
constexpr double kRelated = 0.6;
constexpr double kPeerRidge = 0.05;
constexpr double kChanceErrors = 4;  // standard errors that a correlation needs, since the best of many is chosen
constexpr std::size_t kMostPeerRows = 8192;
constexpr std::size_t kNeighbourColumns = 512;  // in a wider file, peers come from a sensor's own part of it

float clipped(float residual) { return std::isnan(residual) ? 0 : std::clamp(residual, -kPeerClip, kPeerClip); }

std::vector<double> peer_weights(const Dense& covariance, std::size_t sensor, std::span<const std::size_t> peers) {
  if (peers.empty()) return {};
  Dense gram(peers.size(), peers.size());
  Dense shared(1, peers.size());
  for (std::size_t a = 0; a < peers.size(); ++a) {
    for (std::size_t b = 0; b < peers.size(); ++b) gram(a, b) = covariance(peers[a], peers[b]);
    gram(a, a) *= 1 + kPeerRidge;
    shared(0, a) = covariance(sensor, peers[a]);
  }
  return product(shared, inverse(gram)).values;
}

}  // namespace

Peers::Peers(MatrixView residuals) : peers_(kPeers * residuals.cols), weights_(peers_.size()), related_(peers_.size()) {
  const std::size_t stride = 1 + residuals.rows / kMostPeerRows;
  for (std::size_t first = 0; first < residuals.cols; first += kNeighbourColumns) {
    const std::size_t count = std::min(kNeighbourColumns, residuals.cols - first);
    Matrix sample({residuals.data + first, residuals.rows / stride, count, residuals.stride * stride});
    for (float& value : sample.values()) value = clipped(value);
    const Dense covariance = scatter_of(sample).covariance();
    const double chance = kChanceErrors / std::sqrt(static_cast<double>(sample.rows()));
    for (std::size_t j = 0; j < count; ++j) {
      const auto link = [&](std::size_t i) {
        const double scale = covariance(i, i) * covariance(j, j);
        return i == j || scale < 1e-8 ? 0 : std::abs(covariance(i, j)) / std::sqrt(scale);
      };
      std::vector<std::size_t> order(count);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, std::greater{}, link);
      const std::size_t slot = (first + j) * kPeers;
      for (std::size_t p = 0; p < kPeers; ++p)
        related_[slot + p] = first + (p < count && link(order[p]) > std::max(kRelated, chance) ? order[p] : j);
      std::erase_if(order, [&](std::size_t i) { return link(i) > kTwins || link(i) < chance; });
      order.resize(std::min(order.size(), kPeers));
      const std::vector<double> weights = peer_weights(covariance, j, order);
      for (std::size_t p = 0; p < order.size(); ++p) {
        peers_[slot + p] = first + order[p];
        weights_[slot + p] = static_cast<float>(weights[p]);
      }
    }
  }
}

void Peers::explain(std::span<const float> residuals, std::span<const float> weights,
                    std::span<float> explained) const {
  thread_local std::vector<std::pair<float, float>> parts;  // each sensor's residual, and how far that may be off
  parts.resize(residuals.size());
  for (std::size_t j = 0; j < parts.size(); ++j)
    parts[j] = std::abs(residuals[j]) < kPeerClip ? std::pair(weights[j] * residuals[j], kPeerClip * (1 - weights[j]))
                                                  : std::pair(0.0F, kPeerClip);
  for (std::size_t j = 0; j < residuals.size(); ++j) {
    float sum = 0;
    float slack = 0;
    for (std::size_t p = j * kPeers; p < (j + 1) * kPeers; ++p) {
      const auto [part, doubt] = parts[peers_[p]];
      sum += weights_[p] * part;
      slack += std::abs(weights_[p]) * doubt;
    }
    explained[j] = std::isnan(residuals[j]) ? sum : std::clamp(residuals[j], sum - slack, sum + slack);
  }
}

bool Peers::are_related(std::size_t one, std::size_t other) const {
  return std::ranges::count(std::span(related_).subspan(one * kPeers, kPeers), other) > 0;
}

void Peers::save(Writer out) const {
  out.array("peers", peers_);
  out.array("weights", weights_);
  out.array("related", related_);
}

Peers::Peers(const Reader& in, std::size_t sensors)
    : peers_(in.array<std::uint32_t>("peers", kPeers * sensors)),
      weights_(in.array<float>("weights", kPeers * sensors)),
      related_(in.array<std::uint32_t>("related", kPeers * sensors)) {
  Reader::require(std::ranges::all_of(peers_, [&](std::uint32_t peer) { return peer < sensors; }), "peers");
}

}  // namespace andon
