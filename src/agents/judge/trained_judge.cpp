#include "agents/judge/trained_judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/judge/semantic_judge.hpp"
#include "core/asset.hpp"
#include "core/file.hpp"
#include "core/gzip.hpp"
#include "core/hash.hpp"

namespace andon {

std::span<const Asset> judge_assets();

namespace {

constexpr std::size_t kJudgeFormat = 1;
constexpr std::size_t kMostJudgeBytes = std::size_t{256} << 20U;
constexpr double kGeneratedWeight = 0.1;

/// Unpacks it only when it is asked, which `andon score` and given plans never do.
class ShippedProfileJudge final : public Judge {
 public:
  std::string name() const override { return judge().name(); }
  bool needs_experience() const override { return true; }
  std::vector<Candidate> rank(std::span<const Plan> plans, const Brief& brief, const Context& ctx) const override {
    return judge().rank(plans, brief, ctx);
  }

 private:
  static const Judge& judge() {
    static const TrainedJudgePtr unpacked = shipped_judge(kProfileJudge);
    return *unpacked;
  }
};

}  // namespace

std::string TrainedJudge::name() const {
  const std::string made_of =
      fmt::format("{} {} {}", fmt::join(training_options_.sets, ""), training_options_.width, training_options_.seed);
  return fmt::format("{} judge 2, experience {}", training_options_.sort, sha256(made_of).substr(0, 8));
}

std::string TrainedJudge::serialise() const {
  Writer out;
  out.count("format", kJudgeFormat);
  out.text("judge", training_options_.sort);
  out.count("width", training_options_.width);
  out.count("seed", training_options_.seed);
  out.texts("sets", training_options_.sets);
  save(out.child("learnt"));
  return gzip(out.serialise());
}

std::vector<double> set_weights(const SetList& sets) {
  std::vector<double> weights;
  for (const Experience* set : sets) {
    const auto alike = std::ranges::count_if(sets, [&](const Experience* other) {
      return other->group == set->group && other->generated == set->generated &&
             other->brief.profile.task_type == set->brief.profile.task_type;
    });
    weights.push_back((set->generated ? kGeneratedWeight : 1) / static_cast<double>(alike));
  }
  return weights;
}

TrainedJudgePtr parse_judge(std::string_view bytes, const std::string& name, const NeuralOptions& neural) {
  try {
    const std::string archive = gunzip(bytes, kMostJudgeBytes);
    const Reader in(archive);
    if (in.count("format") <= kJudgeFormat) {
      JudgeTrainingOptions training_options{in.text("judge"), in.count("width", kMostWidth), in.count("seed"),
                                            in.texts("sets")};
      if (training_options.sort == kProfileJudge)
        return load_profile_judge(std::move(training_options), in.child("learnt"));
      Reader::require(training_options.sort == kSemanticJudge, "judge");
      return std::make_shared<SemanticJudge>(std::move(training_options), in.child("learnt"),
                                             std::make_shared<Embeddings>(neural));
    }
  } catch (const std::exception&) {
    throw Error(ErrorCode::bad_model, name + " is damaged, or is not a judge",
                "It was left as it is. Restore it, or move it away and run `andon judge train`");
  }
  throw Error(ErrorCode::bad_model, "A newer Andon wrote the judge " + name, "Upgrade Andon, or move that file away");
}

TrainedJudgePtr read_judge(const std::filesystem::path& file, const NeuralOptions& neural) {
  return parse_judge(read_file(file, kMostJudgeBytes, ErrorCode::bad_model), file, neural);
}

TrainedJudgePtr shipped_judge(std::string_view sort, const NeuralOptions& neural) {
  const std::string name = fmt::format("{}.judge", sort);
  return parse_judge(std::ranges::find(judge_assets(), name, &Asset::name)->bytes, name, neural);
}

std::shared_ptr<const Judge> profile_judge() { return std::make_shared<ShippedProfileJudge>(); }

}  // namespace andon
