#include "api/collect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <chrono>

#include "agents/judge/experience_store.hpp"
#include "agents/plan_trial.hpp"
#include "api/options.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "numeric/random.hpp"
#include "tasks/task.hpp"

namespace andon {
namespace {

namespace fs = std::filesystem;

constexpr int kMostCombined = 3;
constexpr double kBudgetShare = 0.03;  // of a sampled plan, unless a candidate is dearer

void require_both_classes(std::span<const std::int8_t> labels, const RunRequest& request) {
  if (std::ranges::count(labels, 0) > 0 && std::ranges::count(labels, 1) > 0) return;
  throw Error(ErrorCode::bad_data,
              fmt::format("Experience needs items labelled healthy and faulty, and {} has {}",
                          request.test.value_or(request.data), labels.empty() ? "no labels" : "only one of the two"),
              "Name the column with --label, or sort the test images into a subfolder 'good' and others");
}

void require_file_name(const std::string& name) {
  if (!name.starts_with('.') && name.find('/') == std::string::npos) return;
  throw Error(ErrorCode::bad_usage, fmt::format("'{}' cannot name a file", name),
              "Give a name without a slash or a leading dot");
}

std::unique_ptr<PlanTrial> trial_of(const RunRequest& request, const Context& ctx) {
  const Task& task = task_for(request);
  api::require_suitable(request, task);
  return task.trial(request, ctx);
}

class Collector {
 public:
  Collector(const RunRequest& request, const Collection& collection, const Context& ctx)
      : ctx_(ctx), plan_trial_(trial_of(request, quiet())), setting_(plan_trial_->begin()) {
    trying_ = true;
    require_both_classes(setting_.labels, request);
    experience_ = {.generated = collection.generated,
                   .inputs = inputs_digest(setting_.sources, setting_.brief.profile, setting_.labels),
                   .seed = ctx.seed,
                   .false_alarm_rate = request.alarm_rate(),
                   .brief = setting_.brief};
    experience_.name = collection.name.empty() ? default_name(request.data, experience_) : collection.name;
    experience_.group = collection.group.empty() ? experience_.name : collection.group;
    path_ = collection.folder / (experience_.name + std::string(kExperienceEnding));
    const std::vector<Plan> candidates = request.agents.strategist->propose(setting_.brief, ctx);
    experience_.brief.candidates = candidates.size();
    resume(candidates, collection);
    try_others(collection.plans);
  }

  Collected result() && { return {std::move(experience_), new_records_}; }

 private:
  /// What single plans warn of is in their records.
  Context quiet() const {
    Context quiet = ctx_;
    quiet.on_warning = [this](const std::string& text) {
      if (!trying_) ctx_.warn(text);
    };
    return quiet;
  }

  Experience earlier() const {
    if (!fs::exists(path_)) return {};
    Experience saved = read_experience(path_, ctx_);
    if (saved.inputs != experience_.inputs || saved.seed != experience_.seed ||
        saved.false_alarm_rate != experience_.false_alarm_rate) {
      throw Error(ErrorCode::bad_usage,
                  fmt::format("{} holds the experience of other data, or of another seed or rate", path_.string()),
                  "Give another --name, or remove that file");
    }
    return saved;
  }

  /// Averages need the candidates' scores, so a change in the candidates runs them all again.
  void resume(const std::vector<Plan>& candidates, const Collection& collection) {
    Experience saved = earlier();
    if (experience_.brief.task.empty() && !saved.brief.task.empty()) {
      throw Error(ErrorCode::bad_usage,
                  fmt::format("{} was collected with the task '{}'", path_.string(), shortened(saved.brief.task)),
                  "Give that --task again, or another");
    }
    if (collection.group.empty() && !saved.group.empty()) experience_.group = saved.group;
    experience_.generated = experience_.generated || saved.generated;
    const auto proposed = std::span(saved.records).first(saved.records.empty() ? 0 : saved.brief.candidates);
    if (std::ranges::equal(proposed, candidates, {}, &Record::plan)) {
      experience_.averages = std::move(saved.averages);
    } else {
      try_candidates(candidates);
    }
    for (Record& record : saved.records) {
      if (!experience_.has(record.plan)) experience_.records.push_back(std::move(record));
    }
    experience_.skipped = std::move(saved.skipped);
    save();
  }

  void try_candidates(const std::vector<Plan>& candidates) {
    std::vector<TrialScores> trials;
    std::uint32_t fitted = 0;  // sets of candidates are bits
    for (const Plan& plan : candidates) {
      trials.push_back(try_plan(plan));
      if (!experience_.records.back().failed) fitted |= 1U << (trials.size() - 1);
    }
    std::vector<Average>& averages = experience_.averages;
    for (std::uint32_t set = 1; set <= fitted; ++set) {
      const int size = std::popcount(set);
      if ((set & ~fitted) != 0 || size < 2 || (size > kMostCombined && set != fitted)) continue;
      std::vector<std::size_t>& members = averages.emplace_back().records;
      for (std::size_t m = 0; m < trials.size(); ++m) {
        if ((set >> m & 1U) != 0) members.push_back(m);
      }
    }
    parallel_each(ctx_, averages.size(), [&](std::size_t a) {
      Scores sums = trials[averages[a].records[0]].scores;
      for (std::size_t i = 0; i < sums.size(); ++i) {
        if (!sums.judged(i)) continue;
        sums.score[i] = 0;
        for (const std::size_t member : averages[a].records) sums.score[i] += trials[member].to_average(i, 0);
      }
      averages[a].auroc = measure(sums, setting_.labels).auroc.value_or(0.5);
    });
  }

  void try_others(std::size_t wanted) {
    const Brief& brief = setting_.brief;
    const std::vector<Plan> pool = plan_pool(brief);
    double most_seconds = kBudgetShare * brief.budget_seconds;
    for (const Record& record : std::span(experience_.records).first(brief.candidates))
      most_seconds = std::max(most_seconds, std::min(record.estimated_seconds, brief.budget_seconds));
    // Each set draws another sample, so that together they cover the pool.
    Random random(ctx_.seed, std::stoull(experience_.inputs, nullptr, 16));
    for (const std::size_t index : random.sample(pool.size(), pool.size())) {
      if (experience_.records.size() >= wanted) break;
      const Plan& plan = pool[index];
      if (experience_.has(plan) || estimated_seconds(plan, brief.fitting, brief.scored_rows) > most_seconds) continue;
      try_plan(plan);
      save();
    }
  }

  TrialScores try_plan(const Plan& plan) {
    const Brief& brief = setting_.brief;
    const auto start = std::chrono::steady_clock::now();
    TrialScores trial;
    try {
      trial = plan_trial_->try_plan(plan);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::fit_failed) throw;
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    Record record = record_of(plan, measure(trial.scores, setting_.labels), brief);
    record.seconds = taken.count();
    experience_.records.push_back(std::move(record));
    ++new_records_;
    return trial;
  }

  void save() const { replace_file(path_, serialise(experience_)); }

  const Context& ctx_;
  bool trying_ = false;
  std::unique_ptr<PlanTrial> plan_trial_;
  TrialSetup setting_;
  fs::path path_;
  Experience experience_;
  std::size_t new_records_ = 0;
};

}  // namespace

Collected collect(const RunRequest& request, const Collection& collection, const Context& ctx) {
  require_file_name(collection.name);
  return Collector(request, collection, ctx).result();
}

}  // namespace andon
