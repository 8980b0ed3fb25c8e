// Fits a model of images again, on the parts that it passed and on those that people called good.
#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "line/answering.hpp"
#include "line/station.hpp"
#include "tasks/images/task.hpp"
#include "tasks/images/teaching.hpp"

namespace andon::line {
namespace {

constexpr std::size_t kLeastRetrained = 16;
constexpr std::size_t kAmpleRetrained = 100;  // suffices however many good images the model had
constexpr std::size_t kMostVouched = 200;
constexpr double kMostBlunter = 3;  // planted sizes are about twice apart, and one step may be chance

std::vector<ImageFile> vouched_parts(const Asset& asset) {
  std::vector<ImageFile> files;
  for (const StoredEvent& event : answered_anomalies(asset.state_store, asset.name, kFalseAlarm))
    files.push_back({asset.state_store.image_file(event.id()), "event " + event.id()});
  files.resize(std::min(files.size(), kMostVouched));
  return files;
}

/// Takes out the images for which `keeps` fails, and those that cannot be read or show no part.
void keep_if(std::vector<ImageFile>& files, const ImageModel& model,
             const std::function<bool(const JudgedImage&)>& keeps, const Context& ctx) {
  parallel_each(ctx, files.size(), [&](std::size_t i) {
    const JudgedImage judged = judge_image(model, read_photo(files[i].path), ctx);
    if (!judged.is_of_part() || !keeps(judged)) files[i].id.clear();
  });
  std::erase_if(files, [](const ImageFile& file) { return file.id.empty(); });
}

/// Says how the new fit would let more through. It is empty if it would not.
std::string laxity(const ImageModel& before, const ImageModel& after) {
  if (!before.known || !after.known) return "";
  const auto escapes = [](const ImageModel& model, const KnownParts& known) {
    return model.limits().count(known.bad, PartVerdict::normal);
  };
  if (escapes(after, *after.known) > escapes(before, *before.known))
    return "It would pass more of the known bad parts.";
  if (after.has_learnt_bad_part(before)) return "It has learnt a part that is like a known bad one.";
  const std::optional<float> first = after.known->first_seen;
  const float young = after.known->smallest_seen(after.limits()).value_or(HUGE_VALF);
  return first && young > kMostBlunter * *first ? "It would miss planted defects far larger than the first fit saw."
                                                : "";
}

}  // namespace

Json FeedbackHandler::retrain_images(Answering& answering, const Retraining& given) const {
  if (!given.healthy.empty() || !given.excluded.empty() || given.machine != MachineOptions())
    throw Error(ErrorCode::bad_usage, "A model of images has neither ranges nor roles", "Retrain it without them");
  const Asset& asset = answering.asset;
  const ImageModel& before = *fitted_in<ImageTaskModel>(*answering.before().model());
  std::vector<ImageFile> passed = passed_parts(state_store, asset.name);
  std::vector<ImageFile> vouched = vouched_parts(asset);
  if (!is_preview) {
    // A fault that was confirmed since a part passed may have lowered the limit.
    keep_if(passed, before, [](const JudgedImage& judged) { return !judged.alarm(); }, ctx);
    keep_if(vouched, before, [](const JudgedImage&) { return true; }, ctx);
  }
  const std::string parts =
      fmt::format("{} that passed and {} that people called good", counted(passed.size(), "part"), vouched.size());
  // The model's own images may have included some that were left out.
  const std::size_t least = std::max(kLeastRetrained, std::min(before.good_images, kAmpleRetrained) * 4 / 5);
  const auto refuse_as_few = [&] {
    return answering.refusal(fmt::format("Andon has kept {}. It needs {} different ones.", parts, least));
  };
  if (passed.size() + vouched.size() < least) return refuse_as_few();
  if (is_preview) {
    return answering.preview(fmt::format(
        "The new fit learns from {}, in place of the model's own {}. It is used only if it stops the known bad parts "
        "and confirmed faults as well. A product variant that is not among these parts will then alarm.",
        parts, counted(before.good_images, "image")));
  }

  ImageSet images{fmt::format("The kept parts of '{}'", asset.name), std::move(passed)};
  images.files.insert(images.files.end(), vouched.begin(), vouched.end());
  const auto after = line_model(ImageTaskModel::of(fitted_again(before, images, neural, ctx)));
  const CarriedOver carried = after->carry_over(asset, *answering.before().model());
  const ImageModel& fitted = *fitted_in<ImageTaskModel>(*after->model());
  if (fitted.good_images < least) return refuse_as_few();
  Version version = answering.tried("Retrained on " + counted(fitted.good_images, "image"), *after, nullptr);
  version.fit.clear();
  if (const std::string lax = laxity(before, fitted); !lax.empty() && std::exchange(version.promoted, false))
    version.reason = lax;
  version.reason += carried.in_words();
  return answering.commit(version.origin + (version.promoted ? "." : ", but not put in use."),
                          "The model was fitted again.", [&](const Step&) { answering.add_version(*after, version); });
}

}  // namespace andon::line
