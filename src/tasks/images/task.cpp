#include "tasks/images/task.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "data/groups.hpp"
#include "engine/model_file.hpp"
#include "report/json_parts.hpp"
#include "report/sections.hpp"
#include "report/verdict.hpp"
#include "report/words.hpp"

namespace andon {
namespace {

using namespace report;

void write_findings(const FolderFindings& found, OutputSink& sink) {
  sink.write(score_table(found));
  write_defects("", {}, sink);
  for (std::size_t i = 0; i < found.findings.size(); ++i)
    write_defects(found.set.files[i].id, found.findings[i].defects, sink);
}

std::string summary_of(const FolderFindings& found, const ImageModel& model) {
  const PartTally tally = found.tally();
  std::vector<std::string> sentences{tally.counts_in_words()};
  if (!found.worst.empty() && !found.findings[found.worst.front().index].defects.empty()) {
    const std::size_t worst = found.worst.front().index;
    sentences.push_back(fmt::format("The worst is {}: {}.", shortened(found.set.files[worst].id),
                                    finding_in_words(found.findings[worst])));
  }
  sentences.push_back(tally.risks_in_words(&model));
  sentences.push_back(unchecked(found.verdict, {}, Kind::image));
  return joined(sentences, " ");
}

Html verdict_section(const FolderFindings& found, const ImageModel& model, const std::string& task,
                     std::size_t warnings) {
  const PartTally tally = found.tally();
  return verdict_frame(tally.signal(found.verdict.unread, &model), summary_of(found, model), task, warnings,
                       tally.tiles());
}

Html good_images_note(const Profile& profile) {
  const ImageProfile& usual = profile.images;
  return note(html("{} learnt from: {}{} by {} pixels, {}, {} bits a channel.", counted(profile.rows, "image"),
                   usual.mixed_sizes ? "of mixed sizes around " : "", grouped(usual.width), grouped(usual.height),
                   usual.colour ? "in colour" : "grey", grouped(usual.bits)));
}

/// Each image is judged by itself.
class ImageSession final : public Session {
 public:
  explicit ImageSession(const ImageModel& model) : model_(model) {}

  void push_file(const ItemFile& file, OutputSink& sink, const Context& ctx) override {
    const JudgedImage judged =
        judge_image(model_, file.path.empty() ? photo_in(file.bytes) : read_photo(file.path), ctx);
    tally_.add(judged.verdict, kUnlabelled);
    if (judged.alarm()) ++(judged.fault.empty() ? verdict_.alarms : verdict_.unjudged);
    ++verdict_.rows;
    write_findings(findings_of(judged, file.id), sink);
  }

  void conclude(ScoreResult& result, OutputSink& /*sink*/, const Context& /*ctx*/) override {
    verdict_.found = verdict_.alarms > 0;
    verdict_.expected_alarms = std::pow(10, -model_.limits().pass) * static_cast<double>(verdict_.rows);
    if (!model_.is_vouched_for()) verdict_.doubts.emplace_back(kUnvouchedDoubt);
    result.set_verdict(std::exchange(verdict_, {}));
    result.summary = std::exchange(tally_, {}).counts_in_words();
  }

 private:
  const ImageModel& model_;
  Verdict verdict_;
  PartTally tally_;
};

class ImageTaskResult final : public TaskResult {
 public:
  explicit ImageTaskResult(ImageResult images) : own_(std::make_shared<const ImageResult>(std::move(images))) {}

  ModelPtr model(const RunResult& /*run*/) const override {
    return std::make_shared<ImageTaskModel>(std::shared_ptr<const ImageModel>(own_, &own_->model));
  }
  void write(const RunResult& /*run*/, OutputSink& sink) const override { write_findings(own_->scored, sink); }
  std::string summary(const RunResult& /*run*/) const override { return summary_of(own_->scored, own_->model); }

  void complete(const RunResult& run, Json& record) const override {
    const ImageProfile& profile = run.profile.images;
    record["profile"]["images"] = {
        {"width", profile.width},   {"height", profile.height},           {"bits", profile.bits},
        {"colour", profile.colour}, {"mixed_sizes", profile.mixed_sizes}, {"framed", profile.framed}};
    record["verdict"].update(own_->scored.tally().json());
    if (const std::optional<PixelMetrics>& pixels = own_->scored.pixels)
      record["metrics"].update({{"pixel_auroc", pixels->auroc}, {"aupro", pixels->aupro}});
  }

  TaskSections sections(const RunResult& run) const override {
    TaskSections sections{.verdict = verdict_section(own_->scored, own_->model, run.task, run.warnings.size()),
                          .inputs = good_images_note(run.profile),
                          .learnt_as = learnt_as_healthy(run.profile),
                          .source_item = "file"};
    sections.add({{"gallery", "Images"}, {"limits", "Limits"}},
                 html("{}{}", gallery_section(*own_), limits_section(own_->model, own_->scored.scores.score)));
    Html tiles;
    if (const std::optional<PixelMetrics>& pixels = own_->scored.pixels) {
      tiles += tile(fmt::format("{:.3f}", pixels->auroc), "pixel AUROC");
      tiles += tile(fmt::format("{:.3f}", pixels->aupro), "AUPRO, over " + counted(pixels->regions, "marked defect"));
    }
    if (run.metrics) sections.add({{"labels", "Labels"}}, metrics_section(run, tiles));
    return sections;
  }

 private:
  std::shared_ptr<const ImageResult> own_;
};

Json describe_images(const RunRequest& request, const Context& ctx) {
  const std::optional<MvtecFolders> layout = request.test ? std::nullopt : mvtec_layout(request.data);
  const std::optional<std::string> test = layout ? layout->test : request.test;
  const ImageSet good = list_images(layout ? layout->train : request.data, ctx);
  const PhotoFile first = read_photo(good.files[0].path);
  return {{"kind", "image"},
          {"kind_reason", "The files are images."},
          {"rows", good.files.size()},
          {"image_size", first.photo ? Json{first.photo->format().width, first.photo->format().height} : Json()},
          {"test_rows", test ? Json(list_images(*test, ctx).files.size()) : Json()}};
}

bool is_of_images(const RunRequest& request) {
  if (request.kind) return request.kind == Kind::image;
  return !request.read.store_of(request.data) && holds_images(request.data) && !holds_tables(request.data);
}

}  // namespace

Json detectors_json(const ImageModel* model, double false_alarm_rate) {
  const std::span<const ImageMember> members = model != nullptr ? model->members : std::span<const ImageMember>();
  Json json = settings_json(Kind::image, false_alarm_rate,
                            list(members, [](const ImageMember& member) { return Json(member.plan); }));
  json["limits"] = model != nullptr ? limits_json(*model) : Json();
  json["weights"] = Json::object();
  for (const ImageMember& member : members) {
    if (!member.extractor->sha256().empty()) json["weights"][member.plan.features.method] = member.extractor->sha256();
  }
  return json;
}

OutputTable score_table(const FolderFindings& found) {
  OutputTable scores = image_table("scores", found.set.files);
  scores.add("score", OutputColumn::Type::number, [&](std::size_t i) { return found.scores.score[i]; });
  scores.add("alarm", OutputColumn::Type::flag, [&](std::size_t i) { return found.scores.alarm[i]; });
  scores.add_texts("cause", [&](std::size_t i) { return found.findings[i].cause; });
  scores.add_texts("verdict", [&](std::size_t i) { return name_of(found.verdicts[i]); });
  return scores;
}

void write_defects(const std::string& id, std::span<const Defect> defects, OutputSink& sink) {
  OutputTable table{"defects", defects.size()};
  table.add_texts("id", [&](std::size_t /*i*/) { return id; });
  for (const auto& [name, member] :
       {std::pair{"x", &Box::x}, {"y", &Box::y}, {"width", &Box::width}, {"height", &Box::height}})
    table.add(name, OutputColumn::Type::count, [&, side = member](std::size_t i) { return defects[i].box.*side; });
  table.add("heat", OutputColumn::Type::number, [&](std::size_t i) { return defects[i].heat; }).digits = -3;
  sink.write(table);
}

const Schema& ImageTaskModel::inputs() const {
  static const Schema none;
  return none;
}

Output ImageTaskModel::outputs() const {
  Output output;
  write_findings({}, output);
  return output;
}

Json ImageTaskModel::settings() const { return detectors_json(&fitted(), fitted().false_alarm_rate); }

std::unique_ptr<Session> ImageTaskModel::start() const { return std::make_unique<ImageSession>(fitted()); }

/// The images of a folder are judged side by side.
void ImageTaskModel::score_source(const std::string& path, const ReadOptions& /*options*/, OutputSink& sink,
                                  ScoreResult& result, const Context& ctx) const {
  const std::optional<MvtecFolders> layout = mvtec_layout(path);
  ImageSet set = list_images(layout ? layout->test.value_or(path) : path, ctx);
  for (ImageFile& file : set.files) file.masks.clear();
  fitted().check_rate(ctx);
  const FolderFindings found = inspect_folder(fitted(), std::move(set), {}, sink.heat_maps(), ctx);
  write_findings(found, sink);
  result.sources = {found.source};
  result.verdict = found.verdict;
  result.summary = summary_of(found, fitted());
  TaskSections sections{.verdict = verdict_section(found, fitted(), "", result.warnings.size())};
  if (fitted().known) sections.add({{"limits", "Limits"}}, limits_section(fitted(), found.scores.score));
  result.sections = std::make_shared<TaskSections>(std::move(sections));
}

std::shared_ptr<const TaskResult> task_result(ImageResult images) {
  return std::make_shared<ImageTaskResult>(std::move(images));
}

const Task& images_task() {
  static const Task task{
      .name = "images",
      .subject = "images",
      .advice = "Leave it out. For metrics, sort the test images into a subfolder 'good' and others",
      .kind = Kind::image,
      .takes = is_of_images,
      .run = run_images,
      .trial = image_plan_trial,
      .saved = [](const Reader& in) { return saved_kind(in) == Kind::image; },
      .load = [](const Reader& in, const NeuralOptions& options,
                 const Context& ctx) { return ImageTaskModel::of(image_model_in(in, options, ctx)); },
      .loads_weights = true,
      .describe = describe_images};
  return task;
}

}  // namespace andon
