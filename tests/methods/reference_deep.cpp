// How the deep detectors score, given their trained networks. Those have references in cli/reference_networks.py.
#include "methods/deep/network.hpp"
#include "methods/fitting.hpp"
#include "methods/reference.hpp"

namespace andon::testing {
namespace {

class Trained {
 public:
  Trained(const Problem& p, std::string_view name) : p_(p), saved_(saved_form(p, name)) {}

  Row operator()(Blueprint blueprint, const Row& example) const {
    blueprint.width = p_.settings.contains("width") ? static_cast<std::int64_t>(p_["width"]) : 16;
    blueprint.layers = 2;
    const Matrix outputs =
        methods::Network(blueprint, saved_)(matrix_of(1, example.size(), [&](auto, auto j) { return example[j]; }), {});
    return {outputs.values().begin(), outputs.values().end()};
  }

  Row within_range(const Row& row) const {
    return row_of(row.size(), [&](std::size_t j) {
      const auto [low, high] = std::ranges::minmax(column(p_.healthy, j));
      return std::clamp(row[j], low, high);
    });
  }

 private:
  static Reader saved_form(const Problem& p, std::string_view name) {
    Params params{p.settings};
    if (method_named(name).series_only) params.values.erase("steps");
    Writer out;
    fitted(method_named(name), p.training, params)->save(out);
    return Reader(out.serialise());
  }

  const Problem& p_;
  Reader saved_;
};

Row difference(const Row& a, const Row& b) {
  return row_of(a.size(), [&](std::size_t j) { return a[j] - b[j]; });
}

Rows reconstruction(const Problem& p, std::string_view name, Design design) {
  const Trained network(p, name);
  return rows_of(p.scored.size(), [&](std::size_t i) {
    const Row errors =
        squares(difference(p.scored[i], network({design, kSensors, kSensors}, network.within_range(p.scored[i]))));
    return evidence(std::sqrt(sum(errors)), errors);
  });
}

Rows graph_reconstruction(const Problem& p) {
  const Trained network(p, "graph_autoencoder");
  const GraphColumns counts = p.training.graph;
  const std::size_t own = p.cols() - counts.convolved;
  const std::size_t first = counts.convolved > 0 ? own : 0;
  const std::size_t features = counts.links + counts.contrasts + counts.surpluses;
  const Blueprint blueprint{Design::autoencoder, static_cast<std::int64_t>(p.cols() - first),
                            static_cast<std::int64_t>(own)};
  return rows_of(p.scored.size(), [&](std::size_t i) {
    const Row held = network.within_range(p.scored[i]);
    const Row rebuilt = network(blueprint, row_of(p.cols() - first, [&](std::size_t j) {
                                  const Row healthy = column(p.healthy, first + j);
                                  return (held[first + j] - mean(healthy)) / deviation(healthy);
                                }));
    const Row errors = row_of(own, [&](std::size_t j) {
      return square(p.scored[i][j] - rebuilt[j]) *
             (j < features ? p["structure"] / features : (1 - p["structure"]) / (own - features));
    });
    return evidence(std::sqrt(sum(errors)), errors);
  });
}

TEST(GraphAutoencoder, RebuildsANodeFromItsConvolvedColumnsAlone) {
  if (!has_neural_module()) GTEST_SKIP() << "this build has no neural module";
  const Method& method = method_named("graph_autoencoder");
  Training training = plant(method, 300, 1);
  training.graph = {.links = 1, .convolved = 3};
  const Matrix rows = plant(method, 40, 2).rows;
  const auto doubles = [](const Matrix& matrix) {
    return rows_of(matrix.rows(), [&](std::size_t i) { return Row(matrix.row(i).begin(), matrix.row(i).end()); });
  };
  const Settings settings{{"structure", 0.8}, {"width", 64}};
  const Rows expected = graph_reconstruction({training, doubles(training.rows), {}, doubles(rows), settings});
  EXPECT_TRUE(agree(run(fitted(method, training, {settings}), rows),
                    matrix_of(40, 4, [&](auto i, auto j) { return expected[i][j]; }), 2e-4, 1));
}

Rows sphere(const Problem& p) {
  const Trained network(p, "deep_svdd");
  const Blueprint blueprint{Design::deep_svdd, 2 * kSensors, 32, 64, 2};
  const auto signs = [](const Row& row) {
    return row_of(2 * row.size(),
                  [&](std::size_t j) { return std::exp(std::asinh(j % 2 == 0 ? row[j / 2] : -row[j / 2])) / 2; });
  };
  const Matrix first = methods::Network(blueprint)(
      matrix_of(p.healthy.size(), 2 * kSensors, [&](auto i, auto j) { return signs(p.healthy[i])[j]; }), {});
  const Row centre = row_of(32, [&](std::size_t k) {
    const double middle = mean(column_of(first, k));
    return std::abs(middle) < 0.1 ? std::copysign(0.1, middle) : middle;
  });
  return rows_of(p.scored.size(), [&](std::size_t i) {
    return evidence(std::sqrt(sum(squares(difference(network(blueprint, signs(p.scored[i])), centre)))),
                    squares(p.scored[i]));
  });
}

Rows prediction_errors(const Problem& p, std::string_view name, Design design) {
  const Trained network(p, name);
  const auto window = static_cast<std::size_t>(p["window"]);
  const auto errors = [&](const Rows& rows) {
    const Rows held = rows_of(rows.size(), [&](std::size_t i) { return network.within_range(rows[i]); });
    return rows_of(rows.size() - window, [&](std::size_t i) {
      const Row past = row_of(window * kSensors, [&](std::size_t n) { return held[i + n / kSensors][n % kSensors]; });
      const Blueprint blueprint{design, kSensors, kSensors, 0, 0, static_cast<std::int64_t>(window)};
      return difference(rows[i + window], network(blueprint, past));
    });
  };
  const Rows healthy = over_stretches(p, errors);
  return residual_evidence(p, window, healthy, centred(errors(p.scored), healthy), p.healthy);
}

}  // namespace

std::map<std::string, Reference> deep_references() {
  std::map<std::string, Reference> all{
      {"autoencoder", {[](const Problem& p) { return reconstruction(p, "autoencoder", Design::autoencoder); }}},
      {"vae", {[](const Problem& p) { return reconstruction(p, "vae", Design::vae); }}},
      {"graph_autoencoder", {graph_reconstruction}},
      {"deep_svdd", {sphere}}};
  auto design = static_cast<int>(Design::dlinear);
  for (const char* name : {"dlinear", "patchtst", "itransformer", "timexer", "timemixer", "timesnet", "informer",
                           "autoformer", "fedformer"}) {
    all[name] = {
        [name, own = static_cast<Design>(design++)](const Problem& p) { return prediction_errors(p, name, own); }};
  }
  return all;
}

}  // namespace andon::testing
