#include "tasks/images/picture_check.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "numeric/neighbours.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kMeasuredSide = 192;
constexpr double kFineBlur = 1;
constexpr double kCoarseBlur = 4;
constexpr float kWhite = 0.97F;
constexpr float kBlack = 0.02F;

// These are multiples of the good images' own extremes.
constexpr float kDark = 0.5F;
constexpr float kBright = 1.6F;
constexpr float kFlat = 0.35F;
constexpr float kSmooth = 0.6F;
constexpr float kSoft = 0.75F;
constexpr float kMoreClipped = 0.15F;  // of the picture
constexpr double kOtherLook = 0.15;    // of a patch's length, beyond the most that good images differ by
constexpr std::size_t kLeastForProduct = 4;

constexpr std::array kMeasures{&PictureMeasures::mean,     &PictureMeasures::shadows,  &PictureMeasures::highlights,
                               &PictureMeasures::clipped,  &PictureMeasures::contrast, &PictureMeasures::detail,
                               &PictureMeasures::sharpness};

/// Gives the distance to the nearest row but `skipped`.
double distance_to(const Matrix& rows, std::span<const float> row, std::size_t skipped = SIZE_MAX) {
  float least = HUGE_VALF;
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    if (i != skipped) least = std::min(least, squared_distance(rows.row(i), row));
  }
  return std::sqrt(least);
}

}  // namespace

Picture grey_copy(const Photo& photo) {
  const Picture colour = photo.resized(kMeasuredSide, kMeasuredSide);
  Picture grey(kMeasuredSide, kMeasuredSide);
  for (std::size_t i = 0; i < colour.values.size(); ++i) grey.values[i / 3] += colour.values[i] / 3;
  return grey;
}

PictureMeasures measures_of(Picture grey, Exposure exposure, const Focus& focus) {
  grey = exposed(std::move(grey), exposure);
  focus.hide(grey);
  const Picture fine = image_tools().blurred(grey, kFineBlur);
  const Picture coarse = image_tools().blurred(grey, kCoarseBlur);
  const Picture ignored = focus.ignored(grey.width, grey.height, kCoarseBlur);  // the paint's edge is always sharp
  std::vector<double> levels;
  std::vector<double> shapes;
  double clipped = 0;
  double fine_squares = 0;
  double middle_squares = 0;
  for (std::size_t p = 0; p < grey.values.size(); ++p) {
    if (ignored.values[p] != 0) continue;
    levels.push_back(fine.values[p]);
    shapes.push_back(coarse.values[p]);
    clipped += grey.values[p] > kWhite ? 1 : 0;
    fine_squares += std::pow(grey.values[p] - fine.values[p], 2);
    middle_squares += std::pow(fine.values[p] - coarse.values[p], 2);
  }
  if (levels.empty()) return {};
  const auto count = static_cast<double>(levels.size());
  const auto [mean, deviation] = moments(shapes);
  const double light = std::max(mean, 0.0) + kBlack / 4;
  return {.mean = static_cast<float>(mean),
          .shadows = static_cast<float>(quantile(levels, 0.1)),
          .highlights = static_cast<float>(quantile(levels, 0.98)),
          .clipped = static_cast<float>(clipped / count),
          .contrast = static_cast<float>(deviation / light),
          .detail = static_cast<float>(std::sqrt(fine_squares / count) / light),
          .sharpness = static_cast<float>(std::sqrt(fine_squares / (middle_squares + 1e-9 * count)))};
}

PictureCheck::PictureCheck(std::span<const PictureMeasures> good, double trimmed) {
  std::vector<float> values(good.size());
  const auto skipped = static_cast<std::size_t>(std::ceil(trimmed * static_cast<double>(good.size() - 1)));
  for (const auto measure : kMeasures) {
    std::ranges::transform(good, values.begin(), measure);
    std::ranges::sort(values);
    least_.*measure = values[skipped];
    most_.*measure = values[values.size() - 1 - skipped];
  }
}

void PictureCheck::learn_product(Matrix means, double length) {
  if (means.rows() < kLeastForProduct) return;
  products_ = std::move(means);
  double furthest = 0;
  for (std::size_t i = 0; i < products_.rows(); ++i)
    furthest = std::max(furthest, distance_to(products_, products_.row(i), i));
  product_limit_ = furthest + kOtherLook * length;
}

std::string_view PictureCheck::trouble(const PictureMeasures& measures) const {
  if (measures.clipped > most_.clipped + kMoreClipped) return "picture with glare";
  // An empty fixture may be dark too, but no darker than it is around a part.
  if (measures.contrast < kFlat * least_.contrast && measures.mean >= std::max(kBlack, kDark * least_.shadows))
    return "picture without a part";
  if (least_.highlights > kBlack && measures.highlights < kDark * least_.highlights) return "picture too dark";
  if (measures.contrast < kFlat * least_.contrast) return "picture without a part";
  if (measures.mean > kBright * most_.mean + kBlack && measures.highlights > kWhite) return "picture with glare";
  // A stain on a plain surface also lowers the sharpness, but takes no detail away.
  if (measures.detail < kSmooth * least_.detail && measures.sharpness < kSoft * least_.sharpness)
    return "picture blurred";
  return "";
}

bool PictureCheck::shows_other_product(const PatchGrid& grid) const {
  return products_.rows() > 0 && distance_to(products_, pooled(grid, 1, 1).patches.row(0)) > product_limit_;
}

void PictureCheck::save(Writer out) const {
  std::vector<float> extremes;
  for (const auto measure : kMeasures) extremes.insert(extremes.end(), {least_.*measure, most_.*measure});
  out.array("extremes", extremes);
  if (products_.rows() == 0) return;
  products_.save(out, "products");
  out.number("product_limit", product_limit_);
}

PictureCheck::PictureCheck(const Reader& in, std::size_t channels) {
  const std::vector<float> extremes = in.array<float>("extremes", 2 * kMeasures.size());
  for (std::size_t m = 0; m < kMeasures.size(); ++m) {
    least_.*kMeasures.at(m) = extremes[2 * m];
    most_.*kMeasures.at(m) = extremes[2 * m + 1];
  }
  if (!in.has("product_limit")) return;
  products_ = Matrix::load(in, "products", channels);
  product_limit_ = in.number("product_limit");
}

}  // namespace andon
