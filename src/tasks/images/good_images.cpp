#include "tasks/images/good_images.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "numeric/neighbours.hpp"
#include "numeric/spans.hpp"
#include "numeric/statistics.hpp"
#include "tasks/images/photo_file.hpp"

namespace andon {
namespace {

constexpr std::size_t kThumbnail = 24;
constexpr std::size_t kRangeSide = 96;  // the range is taken at this size, where a hot pixel hardly counts
constexpr double kHeadroom = 0.15;      // of the good range, on either side
constexpr double kFullRange = 0.5;
constexpr double kLeastAlignment = 0.75;
constexpr double kTroubledShare =
    0.25;  // of a variant's images may be dark or blurred, and still be told from the rest

struct Look {
  PhotoFormat format;
  Picture thumbnail;
  Picture grey;
  double darkest = 0;
  double brightest = 0;
  std::optional<TurnedBox> outline;
};

Picture thumbnail_of(const Photo& photo, const Focus& focus) {
  Picture thumbnail = photo.resized(kThumbnail, kThumbnail);
  focus.hide(thumbnail);
  return thumbnail;
}

Look look_at(const Photo& photo, const Focus& focus) {
  Picture small = photo.resized(kRangeSide, kRangeSide);
  focus.hide(small);
  const auto [darkest, brightest] = std::ranges::minmax(small.values);
  return {photo.format(), thumbnail_of(photo, focus), grey_copy(photo), darkest, brightest, outline_in(photo, focus)};
}

/// Deep images often use a narrow band of their values, which is then stretched. It is the same band for every image,
/// so that a change of brightness still shows.
Exposure exposure_of(std::span<const Look> looks, std::size_t bits) {
  std::vector<double> darkest;
  std::vector<double> brightest;
  for (const Look& look : looks) {
    if (look.format.bits != bits) continue;
    darkest.push_back(look.darkest);
    brightest.push_back(look.brightest);
  }
  const double low = quantile(darkest, 0.1);
  const double high = quantile(brightest, 0.9);
  const bool full = high - low >= kFullRange && low > -kHeadroom && high < 1 + kHeadroom;
  if (bits <= 8 || full) return {};
  const double headroom = std::max(kHeadroom * (high - low), 1e-4 * std::max(1.0, std::abs(high)));
  return {static_cast<float>(low - headroom), static_cast<float>(high + headroom)};
}

ImageSet sampled(const ImageSet& set, const Context& ctx) {
  if (set.files.size() <= kMostGoodImages) return set;
  ImageSet sample{set.name};
  for (std::size_t i = 0; i < kMostGoodImages; ++i)
    sample.files.push_back(set.files[i * set.files.size() / kMostGoodImages]);
  ctx.warn(fmt::format("{} holds {}. Andon learns from {} of them, evenly spread.", set.name,
                       counted(set.files.size(), "image"), kMostGoodImages));
  return sample;
}

/// An image that is alone in its subfolder joins those that are in none. Subfolders that are labels must not reach the
/// fit.
std::vector<std::size_t> variants_of(std::span<const ImageFile> files) {
  std::map<std::filesystem::path, std::vector<std::size_t>> folders;
  const bool are_labels = std::ranges::count(files, 1, &ImageFile::label) > 0;
  for (std::size_t i = 0; i < files.size() && !are_labels; ++i)
    folders[std::filesystem::path(files[i].id).parent_path()].push_back(i);
  std::vector<std::size_t> variants(files.size());
  for (const auto& [folder, images] : folders) {
    for (const std::size_t i : images) variants[i] = images.size() > 1 && !folder.empty() ? images[0] + 1 : 0;
  }
  return variants;
}

std::map<std::size_t, std::vector<std::size_t>> by_variant(std::span<const std::size_t> variants) {
  std::map<std::size_t, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < variants.size(); ++i) groups[variants[i]].push_back(i);
  return groups;
}

/// A black or blurred frame that was learnt would let others like it pass.
void leave_out_troubled(GoodImages& good, const Context& ctx) {
  std::vector<bool> marked(good.files.size());
  std::map<std::string_view, std::vector<std::string>> ids;
  for (const auto& [variant, images] : by_variant(good.variants)) {
    if (images.size() < 3) continue;
    std::vector<PictureMeasures> measures;
    for (const std::size_t i : images) measures.push_back(good.measures[i]);
    const PictureCheck check(measures, kTroubledShare);
    for (const std::size_t i : images) {
      const std::string_view trouble = check.trouble(good.measures[i]);
      marked[i] = !trouble.empty();
      if (marked[i]) ids[trouble].push_back(good.files[i].id);
    }
  }
  if (std::ranges::count(marked, false) == 0) return;
  for (const auto& [trouble, names] : ids)
    ctx.warn(fmt::format("{}: nothing is learnt from a {}: {}.", good.source.name, trouble, quoted_list(names, 20)));
  good.remove(marked);
}

}  // namespace

double GoodImages::alignment() const {
  Matrix patterns(thumbnails.size(), kThumbnail * kThumbnail);
  for (std::size_t i = 0; i < thumbnails.size(); ++i) {
    const std::vector<float>& values = thumbnails[i].values;
    const float mean = sum_of(values) / static_cast<float>(values.size());
    for (std::size_t v = 0; v < values.size(); ++v) patterns(i, v / 3) += values[v] - mean;
  }
  normalise_rows(patterns);
  double correlations = 0;
  double pairs = 0;
  for (const auto& [variant, images] : by_variant(variants)) {
    std::vector<float> sum(patterns.cols());
    for (const std::size_t i : images) std::ranges::transform(sum, patterns.row(i), sum.begin(), std::plus{});
    const auto count = static_cast<double>(images.size());
    correlations += squared_norm(sum) - count;
    pairs += count * (count - 1);
  }
  return pairs > 0 ? correlations / pairs : 1;
}

std::vector<std::size_t> GoodImages::folds() const {
  const std::size_t count = std::min(files.size(), kImageFolds);
  std::vector<std::size_t> folds(files.size());
  std::size_t first = 0;
  for (const auto& [variant, images] : by_variant(variants)) {
    const std::size_t runs = std::min(images.size(), count);
    for (std::size_t i = 0; i < images.size(); ++i) folds[images[i]] = (first + i * runs / images.size()) % count;
    first += runs;
  }
  return folds;
}

bool GoodImages::aligned() const { return alignment() >= kLeastAlignment; }

void GoodImages::remove(const std::vector<bool>& marked) {
  for (std::size_t i = marked.size(); i-- > 0;) {
    if (!marked[i]) continue;
    files.erase(files.begin() + static_cast<std::ptrdiff_t>(i));
    thumbnails.erase(thumbnails.begin() + static_cast<std::ptrdiff_t>(i));
    measures.erase(measures.begin() + static_cast<std::ptrdiff_t>(i));
    outlines.erase(outlines.begin() + static_cast<std::ptrdiff_t>(i));
    variants.erase(variants.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

std::optional<std::size_t> GoodImages::most_like(const Photo& photo, const std::filesystem::path& file) const {
  const Picture thumbnail = thumbnail_of(photo, focus);
  const auto distance = [&](std::size_t i) { return squared_distance(thumbnail.values, thumbnails[i].values); };
  std::optional<std::size_t> nearest;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].path != file && (!nearest || distance(i) < distance(*nearest))) nearest = i;
  }
  return nearest;
}

std::optional<std::size_t> GoodImages::twin_of(const Photo& photo) const {
  const Picture thumbnail = thumbnail_of(photo, focus);
  const float detail = measures_of(grey_copy(photo), exposure, focus).detail;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (thumbnails[i].values == thumbnail.values && measures[i].detail == detail) return i;
  }
  return {};
}

Exposure exposure_of(const Photo& photo) {
  const Look look = look_at(photo, {});
  return exposure_of({&look, 1}, look.format.bits);
}

void keep_good(ImageSet& set, const Context& ctx) {
  const auto is_faulty = [](const ImageFile& file) { return file.label == 1; };
  if (std::ranges::all_of(set.files, is_faulty)) {
    throw Error(ErrorCode::bad_data, set.name + " has a subfolder for good images, and it is empty",
                "Put the good images there");
  }
  if (const std::size_t faulty = std::erase_if(set.files, is_faulty); faulty > 0) {
    ctx.warn(fmt::format("{} has a subfolder of good images, so nothing is learnt from the {} in its others.", set.name,
                         counted(faulty, "image")));
  }
}

void warn_of_unreadable(const ImageSet& set, std::span<const std::string> faults, std::string_view consequence,
                        const Context& ctx) {
  std::map<std::string, std::vector<std::string>> by_fault;
  for (std::size_t i = 0; i < faults.size(); ++i) {
    if (!faults[i].empty()) by_fault[faults[i]].push_back(set.files[i].id);
  }
  for (const auto& [fault, ids] : by_fault) {
    ctx.warn(fmt::format("{}: cannot read {}. {}. {}.", set.name, quoted_list(ids, 20), fault, consequence));
  }
}

GoodImages survey_like(const ImageSet& set, const Focus& focus, std::optional<Exposure> exposure, const Context& ctx) {
  GoodImages good{.focus = focus};
  const ImageSet sample = sampled(set, ctx);
  std::vector<Look> looks(sample.files.size());
  std::vector<std::string> hashes(looks.size());
  std::vector<std::string> faults(looks.size());
  parallel_task(ctx, "Reading the good images", looks.size(), [&](std::size_t i) {
    const PhotoFile file = read_photo(sample.files[i].path);
    hashes[i] = file.sha256;
    faults[i] = file.fault;
    if (file.photo) looks[i] = look_at(*file.photo, good.focus);
  });
  warn_of_unreadable(sample, faults, "Nothing is learnt from such a file", ctx);

  good.source = source_of(sample, hashes);
  std::vector<Look> kept;
  std::vector<std::string> copies;
  for (std::size_t i = 0; i < looks.size(); ++i) {
    if (!faults[i].empty()) continue;
    if (!good.hashes.insert(hashes[i]).second) {
      copies.push_back(sample.files[i].id);
      continue;
    }
    good.files.push_back(sample.files[i]);
    good.thumbnails.push_back(std::move(kept.emplace_back(std::move(looks[i])).thumbnail));
  }
  if (kept.empty())
    throw Error(ErrorCode::bad_data, "No image in " + set.name + " can be read", "Give PNG, JPEG, TIFF or BMP images");
  if (!copies.empty())
    ctx.warn(fmt::format("{}: copies of other images are learnt once: {}.", set.name, quoted_list(copies, 5)));

  std::vector<PhotoFormat> formats(kept.size());
  std::ranges::transform(kept, formats.begin(), &Look::format);
  std::ranges::stable_sort(formats, {}, [](const PhotoFormat& format) { return format.width * format.height; });
  good.usual = formats[formats.size() / 2];
  good.mixed_sizes = std::ranges::any_of(kept, [&](const Look& look) {
    return look.format.width != good.usual.width || look.format.height != good.usual.height;
  });
  good.exposure = exposure ? *exposure : exposure_of(kept, good.usual.bits);
  good.measures.resize(kept.size());
  parallel_each(ctx, kept.size(), [&](std::size_t i) {
    good.measures[i] = measures_of(std::move(kept[i].grey), good.exposure, good.focus);
  });
  good.variants = variants_of(good.files);
  good.outlines.resize(kept.size());
  std::ranges::transform(kept, good.outlines.begin(), &Look::outline);
  leave_out_troubled(good, ctx);
  return good;
}

GoodImages survey(const ImageSet& set, const PictureOptions& options, const Context& ctx) {
  GoodImages good = survey_like(set, focus_of(options), {}, ctx);
  require_fitting(options, good.usual);
  if (const PhotoFile first = options.mask ? read_photo(set.files[0].path) : PhotoFile(); first.photo)
    warn_of_hidden_part(good.focus, *first.photo, *options.mask, ctx);
  if (!good.aligned()) good.focus.framing = framing_for(good.outlines);
  return good;
}

}  // namespace andon
