#include "tasks/images/image_trainer.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "core/error.hpp"
#include "engine/image_plan.hpp"
#include "methods/catalogue.hpp"
#include "numeric/spans.hpp"
#include "numeric/statistics.hpp"
#include "tasks/images/photo_file.hpp"

namespace andon {
namespace {

constexpr float kMostCount = 32767;

[[noreturn]] void refuse() {
  throw Error(ErrorCode::bad_output, "The good images' features cannot be kept in the folder for temporary files",
              "Free some space there, or name another folder in $TMPDIR");
}

int nameless_file() {
  std::error_code missing;
  std::string name = std::filesystem::temp_directory_path(missing) / "andon-XXXXXX";
  const int file = missing ? -1 : mkstemp(name.data());
  if (file < 0) refuse();
  unlink(name.c_str());
  return file;
}

constexpr double kQuietShare = 0.95;  // of the good images stay below the heat limit

void set_heat_scale(ImageMember& member, std::span<const ImageScore> held_out) {
  std::vector<double> peaks;
  std::vector<double> medians;
  for (const ImageScore& image_score : held_out) {
    std::vector<double> values(image_score.map.values.begin(), image_score.map.values.end());
    peaks.push_back(std::ranges::max(values));
    medians.push_back(quantile(values, 0.5));
  }
  member.usual_heat = static_cast<float>(quantile(medians, 0.5));
  member.heat_limit = std::max(static_cast<float>(quantile(peaks, kQuietShare)), 1.01F * member.usual_heat + 1e-6F);
}

}  // namespace

PatchSpool::PatchSpool() : file_(nameless_file()) {}

PatchSpool::~PatchSpool() { close(file_); }

PatchSpool::Entry PatchSpool::store(const PatchGrid& grid) {
  const std::span<const float> values = grid.patches.values();
  float largest = 1e-30F;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < values.size(); ++i)  // NOLINT(modernize-loop-convert): GCC's simd needs an index
    largest = std::abs(values[i]) > largest ? std::abs(values[i]) : largest;
  Entry entry{grid.width, grid.height, grid.channels(), largest / kMostCount};
  std::vector<std::int16_t> counts(values.size());
  const float scale = kMostCount / largest;
#pragma omp simd
  for (std::size_t i = 0; i < values.size(); ++i)
    counts[i] = static_cast<std::int16_t>(values[i] * scale + std::copysign(0.49F, values[i]));

  const auto bytes = std::as_bytes(std::span(counts));
  {
    const std::scoped_lock lock(mutex_);
    entry.offset = std::exchange(end_, end_ + bytes.size());
  }
  if (pwrite(file_, bytes.data(), bytes.size(), static_cast<off_t>(entry.offset)) != std::ssize(bytes)) refuse();
  return entry;
}

PatchGrid PatchSpool::get(const Key& key, const std::function<PatchGrid()>& extract) {
  std::unique_lock lock(mutex_);
  if (!entries_.contains(key)) {
    lock.unlock();
    const Entry stored = store(extract());
    lock.lock();
    entries_.emplace(key, stored);
  }
  const Entry entry = entries_.at(key);
  lock.unlock();

  PatchGrid grid(entry.width, entry.height, entry.channels);
  const std::span<float> values = grid.patches.values();
  std::vector<std::int16_t> counts(values.size());
  const auto bytes = std::as_writable_bytes(std::span(counts));
  if (pread(file_, bytes.data(), bytes.size(), static_cast<off_t>(entry.offset)) != std::ssize(bytes)) refuse();
#pragma omp simd
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = entry.step * static_cast<float>(counts[i]);
  return grid;
}

ImageTrainer::Store::Store(const GoodImages& good, const Step& features, const NeuralOptions& options,
                           const Context& ctx)
    : step(features),
      extractor(std::make_shared<Extractor>(method_named(features.method), features.params, "", options, ctx)),
      good_(good) {}

PatchGrid ImageTrainer::Store::patches(const ImageFile& file, const Warp& warp) const {
  return spool_.get({file.path, warp}, [&] {
    const std::unique_ptr<const Photo> photo = reread_photo(file.path);
    return FocusedPhoto(good_.focus, *photo).patches(*extractor, good_.exposure, warp);
  });
}

PatchGrid ImageTrainer::patches(const Step& features, const ImageFile& file) const {
  return std::ranges::find(stores_, features, &Store::step)->patches(file, {});
}

const ImageTrainer::Store& ImageTrainer::store_for(const Step& features, const Context& ctx) {
  const auto known = std::ranges::find(stores_, features, &Store::step);
  return known != stores_.end() ? *known : stores_.emplace_back(good_, features, options_, ctx);
}

void ImageTrainer::add(const Plan& plan, const Context& ctx) {
  const Store& store = store_for(plan.features, ctx);
  parallel_task(ctx, "Learning the good images", store.images(), [&](std::size_t image) { store.patches({image}); });
  FittedDetector fitted = fit_detector(plan, store, ctx);

  std::vector<float> scores(fitted.held_out.size());
  std::ranges::transform(fitted.held_out, scores.begin(), &ImageScore::score);
  if (!std::ranges::all_of(scores, [](float score) { return std::isfinite(score); })) {
    throw Error(ErrorCode::fit_failed, "It gave good images scores that are not finite", "");
  }
  set_heat_scale(members_.emplace_back(plan, store.extractor, fitted.detector,
                                       Calibration(scores, static_cast<double>(store.images()))),
                 fitted.held_out);
  // Moved copies stand in for other parts only where there is no other.
  members_.back().raw_limits =
      raw_limits(std::span(fitted.held_out).first(store.images() > 1 ? store.images() : scores.size()), store.images(),
                 detection_of(plan).local);
  held_out_.resize(scores.size());
  for (std::size_t probe = 0; probe < scores.size(); ++probe)
    held_out_[probe].push_back(std::move(fitted.held_out[probe]));
}

PictureCheck ImageTrainer::picture_check(const Step& features) const {
  Matrix means;
  double squares = 0;
  for (const ImageFile& file : good_.files) {
    const PatchGrid grid = patches(features, file);
    means.append(pooled(grid, 1, 1).patches);
    squares += squared_norm(grid.patches.values()) / static_cast<double>(grid.patches.rows() * good_.files.size());
  }
  PictureCheck check(good_.measures);
  check.learn_product(std::move(means), std::sqrt(squares));
  return check;
}

ImageFit ImageTrainer::finish(double false_alarm_rate) {
  const std::size_t images = good_.files.size();
  ImageFit fit{{.exposure = good_.exposure,
                .usual = good_.usual,
                .members = std::exchange(members_, {}),
                .false_alarm_rate = false_alarm_rate,
                .good_images = images,
                .focus = good_.focus},
               std::exchange(held_out_, {})};
  std::vector<float> joint(fit.held_out.size());
  std::ranges::transform(fit.held_out, joint.begin(),
                         [&](const auto& image_scores) { return fit.model.joint_score(image_scores); });
  fit.model.calibration = Calibration(joint, static_cast<double>(images));
  fit.held_out.resize(images > 1 ? images : 0);
  fit.model.check = picture_check(fit.model.members[0].plan.features);
  KnownParts& known = fit.model.known.emplace();
  for (const std::vector<ImageScore>& image_scores : fit.held_out)
    known.good.push_back(fit.model.conclude(image_scores).part());
  return fit;
}

}  // namespace andon
