#include "tasks/images/task.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "agents/judge/shortlist.hpp"
#include "agents/phases.hpp"
#include "core/text.hpp"
#include "engine/image_plan.hpp"
#include "methods/catalogue.hpp"
#include "tasks/images/photo_file.hpp"
#include "tasks/images/planted_defects.hpp"
#include "tasks/images/teaching.hpp"

namespace andon {
namespace {

constexpr double kSecondsPerImage = 3;
constexpr double kMostReduction = 3;  // of a side, without a warning
constexpr std::array kTiledSizes{1600.0, 1220.0, 830.0};

class ImageRun final : public Phases, public PlanTrial {
 public:
  using Phases::Phases;

  TrialSetup begin() override {
    study();
    if (unsupervised_) {
      throw Error(ErrorCode::bad_usage, "Experience of images needs good ones to learn from",
                  "Give them as DATA, and the labelled images with --test");
    }
    return {brief_, {good_.source}, labels_of(scored_)};
  }

  TrialScores try_plan(const Plan& plan) override {
    result_.candidates = {{.plan = plan, .chosen = true}};
    fit_ = fit();
    const std::size_t count = scored_.files.size();
    TrialScores trial{{std::vector<float>(count, NAN), std::vector<std::uint8_t>(count, 1)}, Matrix(count, 1)};
    parallel_task(ctx_, "Inspecting", count, [&](std::size_t i) {
      const ImageMember& member = fit_.model.members[0];
      const ImageScore image_score =
          member.detector->judge(trainer_.patches(member.plan.features, scored_.files[i]), ctx_);
      trial.scores.score[i] = fit_.model.calibration(trial.to_average(i, 0) = member.calibration(image_score.score));
      trial.scores.alarm[i] = trial.scores.score[i] < threshold_for(request_.alarm_rate()) ? 0 : 1;
    });
    return trial;
  }

 private:
  static std::vector<std::int8_t> labels_of(const ImageSet& set) {
    std::vector<std::int8_t> labels(set.files.size());
    std::ranges::transform(set.files, labels.begin(), &ImageFile::label);
    if (std::ranges::count(labels, kUnlabelled) == std::ssize(labels)) labels.clear();
    return labels;
  }

  void read() override {
    const std::optional<MvtecFolders> layout = mvtec_layout(request_.data);
    history_ = list_images(layout ? layout->train : request_.data, ctx_);
    std::optional<std::string> test = request_.test;
    if (const auto own = test ? mvtec_layout(*test) : layout; own && own->test && !request_.healthy) test = own->test;
    unsupervised_ = !test && !request_.healthy;
    if (test) {
      scored_ = list_images(*test, ctx_);
      keep_good(history_, ctx_);
    } else if (request_.healthy) {
      split_history(fmt::format("{}", fmt::join(request_.healthy.texts, ", ")));
    } else {
      if (request_.pictures.bad) keep_good(history_, ctx_);
      scored_ = history_;
    }
    leave_out_mask(request_.pictures, history_);
    leave_out_mask(request_.pictures, scored_);
  }

  void split_history(std::string_view healthy) {
    std::size_t count = 0;
    const char* end = std::from_chars(healthy.begin(), healthy.end(), count).ptr;
    if (end != healthy.end() || count == 0 || count >= history_.files.size()) {
      throw Error(ErrorCode::bad_usage,
                  fmt::format("--healthy is '{}', and {} holds {}", healthy, history_.name,
                              counted(history_.files.size(), "image")),
                  "Give how many of the first, by name, are good, and leave some to score");
    }
    scored_ = {history_.name,
               {history_.files.begin() + static_cast<std::ptrdiff_t>(count), history_.files.end()},
               history_.unread_files};
    history_.files.resize(count);
    if (const auto faulty = std::ranges::find(history_.files, 1, &ImageFile::label); faulty != history_.files.end()) {
      throw Error(ErrorCode::bad_usage,
                  fmt::format("--healthy takes in '{}', which lies outside the subfolder of good images", faulty->id),
                  "Give that subfolder as DATA, and the images to judge with --test");
    }
  }

  void measure() override {
    good_ = survey(history_, request_.pictures, ctx_);
    bad_ = survey_bad(request_.pictures, history_, good_, ctx_);
    if (unsupervised_ && good_.files.size() <= (bad_.source ? 1 : kFewShots)) {
      throw Error(ErrorCode::bad_data,
                  fmt::format("{} has {}, too few to tell which stand out", history_.name,
                              counted(good_.files.size(), "different image")),
                  "Give the good images as DATA, and those to judge with --test");
    }
    Profile& profile =
        brief_.profile = {.kind = Kind::image, .kind_reason = "the files are images", .rows = good_.files.size()};
    profile.task_type = unsupervised_ ? kUnsupervised : kOneClass;
    profile.images = {good_.usual.width,
                      good_.usual.height,
                      good_.usual.bits,
                      good_.usual.colour,
                      good_.mixed_sizes,
                      good_.alignment(),
                      good_.focus.framing.has_value()};
    profile.figures = {{"pixels", std::log10(static_cast<double>(good_.usual.width * good_.usual.height))},
                       {"colour", good_.usual.colour ? 1 : 0},
                       {"mixed_sizes", good_.mixed_sizes ? 1 : 0},
                       {"alignment", profile.images.alignment}};
    const bool aligned = good_.aligned();
    if (aligned) profile.traits.emplace_back("aligned");
    if (good_.mixed_sizes) profile.traits.emplace_back("mixed_sizes");

    brief_.task = request_.task;
    brief_.fitting.rows = static_cast<double>(profile.rows);
    brief_.scored_rows =
        static_cast<double>(scored_.files.size() + bad_.files.size() + kPlantedSizes * kPlantedOfEachSize);
    brief_.budget_seconds =
        request_.budget_seconds.value_or(60 + kSecondsPerImage * (brief_.fitting.rows + brief_.scored_rows));
    brief_.shortlist = request_.top.value_or(aligned ? 2 : 1);  // the second compares place with place
  }

  /// Says why the weights of a chosen plan cannot be had. It is empty if all can.
  std::string load_weights() try {
    for (const Candidate& candidate : result_.candidates) {
      if (candidate.chosen) trainer_.prepare(candidate.plan.features, ctx_);
    }
    return "";
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unavailable || plans_given()) throw;
    return error.what();
  }

  void plan_with_weights_at_hand(const std::string& trouble) {
    NeuralOptions local = request_.neural;
    local.offline = true;
    for (const Method& method : image_methods()) {
      if (method.image_features == nullptr || method.image_features->repository.empty()) continue;
      try {
        neural_module().weights(method.image_features->repository, "", local, ctx_);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::unavailable) throw;
        brief_.unusable.emplace_back(method.name);
      }
    }
    plan();
    const std::string& instead = std::ranges::find(result_.candidates, true, &Candidate::chosen)->plan.features.method;
    const bool weight_free = method_named(instead).image_features->repository.empty();
    ctx_.warn(fmt::format(
        "Andon uses {} instead of the features that it chose. {} {}", instead,
        weight_free ? "It needs no weights, but misses many more defects." : "Its weights are at hand.", trouble));
  }

  void warn_of_reduction() const {
    const double reduction = fit_.model.side() / fit_.model.resolution();
    if (reduction <= kMostReduction || plans_given()) return;
    ctx_.warn(
        fmt::format("The images are reduced {:.0f} times, so a defect under about {:.0f} pixels across may not show. A "
                    "higher --budget adds a closer look, in tiles.",
                    reduction, 4 * reduction));
  }

  /// Spends what a given budget has left on the leading plan in tiles. It comes on top of the others, since tiles lose
  /// sight of the whole part, and a bank holds a smaller share of them.
  void add_closer_look() {
    std::vector<Candidate>& candidates = result_.candidates;
    const auto leads = [](const Candidate& candidate) { return candidate.chosen && can_lead(candidate.plan); };
    const auto leader = std::ranges::find_if(candidates, leads);
    const auto chosen = static_cast<std::size_t>(std::ranges::count(candidates, true, &Candidate::chosen));
    if (!request_.budget_seconds || plans_given() || leader == candidates.end() || request_.top == chosen) return;
    double left = brief_.budget_seconds;
    for (std::size_t c = 0; c < candidates.size(); ++c) {
      if (candidates[c].chosen)
        left -= candidates[c].estimated_seconds -
                shared_seconds(candidates[c].plan, std::span(candidates).first(c), brief_);
    }
    for (const double size : kTiledSizes) {
      Plan plan = leader->plan;
      plan.features.params.values["size"] = size;
      const double seconds = estimated_seconds(plan, brief_.fitting, brief_.scored_rows);
      if (seconds > left || size > 1.1 * std::sqrt(static_cast<double>(good_.usual.width * good_.usual.height)))
        continue;
      const Candidate closer{.plan = plan,
                             .utility = leader->utility,
                             .estimated_seconds = seconds,
                             .chosen = true,
                             .why = "The budget also allows a closer look, in tiles, for smaller defects."};
      candidates.insert(std::ranges::find(candidates.rbegin(), candidates.rend(), true, &Candidate::chosen).base(),
                        closer);
      return;
    }
  }

  ImageFit fit() {
    result_.attempts = executor().execute(result_.candidates, brief_, trainer_, ctx_);
    return trainer_.finish(request_.alarm_rate());
  }

  void control() override {
    if (const std::string trouble = load_weights(); !trouble.empty()) plan_with_weights_at_hand(trouble);
    add_closer_look();
    std::vector<std::string> left_out;
    fit_ = fit_without_odd(good_, [&] { return fit(); }, left_out, ctx_);
    const bool is_vouched_for = !unsupervised_ || bad_.source || is_named_good(history_);
    if (!is_vouched_for) {
      ctx_.warn(
          fmt::format("No images were named good, so Andon set aside {} that stood out, and passes none of the rest. "
                      "Put good parts in a folder named `good`, and give those to judge with --test.",
                      counted(left_out.size(), "image")));
    } else {
      warn_of_left_out(good_, left_out, ctx_);
    }
    score_known_parts(fit_.model, good_, bad_, ctx_);
    fit_.model.known->is_vouched_for = is_vouched_for;
    fit_.model.check_rate(ctx_);
    warn_of_reduction();
  }

  void score() override {
    std::map<std::string, std::vector<ImageScore>> known;
    for (std::size_t i = 0; unsupervised_ && i < fit_.held_out.size(); ++i)
      known[good_.files[i].id] = std::move(fit_.held_out[i]);
    FolderFindings found = inspect_folder(fit_.model, std::move(scored_), known,
                                          request_.heat_maps ? request_.heat_maps() : HeatMapSink(), ctx_);

    unlabel_taught(found.set, found.hashes, bad_.hashes, "known bad", ctx_);

    if (!unsupervised_) result_.sources.push_back(good_.source);
    if (bad_.source) result_.sources.push_back(*bad_.source);
    result_.sources.push_back(found.source);
    result_.scores = found.scores;
    result_.verdict = found.verdict;
    compare_with_labels(labels_of(found.set), found.member_scores);

    std::vector<std::optional<ImageFile>> nearest(found.worst.size());
    parallel_each(ctx_, nearest.size(), [&](std::size_t w) {
      const std::filesystem::path& path = found.set.files[found.worst[w].index].path;
      const PhotoFile file = read_photo(path);
      if (const auto index = file.photo ? good_.most_like(*file.photo, path) : std::nullopt)
        nearest[w] = good_.files[*index];
    });
    result_.of_task = task_result({std::move(fit_.model), std::move(found), std::move(nearest)});
  }

  ImageSet history_;
  ImageSet scored_;
  bool unsupervised_ = false;
  GoodImages good_;
  BadImages bad_;
  ImageTrainer trainer_{good_, request_.neural};
  ImageFit fit_;
};

}  // namespace

std::unique_ptr<PlanTrial> image_plan_trial(const RunRequest& request, const Context& ctx) {
  return std::make_unique<ImageRun>(request, ctx);
}

RunResult run_images(const RunRequest& request, const Context& ctx) { return ImageRun(request, ctx).perform(); }

}  // namespace andon
