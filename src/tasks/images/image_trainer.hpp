#pragma once

#include <list>
#include <map>
#include <mutex>
#include <string>

#include "methods/neural/module.hpp"
#include "tasks/images/good_images.hpp"
#include "tasks/images/image_model.hpp"

namespace andon {

/// Keeps grids in a nameless file in $TMPDIR, at 16 bits a value, for any thread.
class PatchSpool {
 public:
  using Key = std::pair<std::string, Warp>;

  PatchSpool();
  PatchSpool(const PatchSpool&) = delete;
  ~PatchSpool();

  /// Calls `extract` unless the grid is already kept.
  PatchGrid get(const Key& key, const std::function<PatchGrid()>& extract);

 private:
  struct Entry {
    std::size_t width;
    std::size_t height;
    std::size_t channels;
    float step;  // the value of one count
    std::size_t offset;
  };

  Entry store(const PatchGrid& grid);

  int file_;
  std::mutex mutex_;
  std::size_t end_ = 0;
  std::map<Key, Entry> entries_;
};

struct ImageFit {
  ImageModel model;
  /// It has a score for each good image, if there are several, and for each member.
  std::vector<std::vector<ImageScore>> held_out;
};

/// Plans with the same features share their extraction, also between one fit and the next.
class ImageTrainer final : public PlanFitter {
 public:
  /// `good` may lose images, or have other variants, after a `finish`.
  ImageTrainer(const GoodImages& good, NeuralOptions options) : good_(good), options_(std::move(options)) {}

  /// Loads the weights, as `add` would.
  void prepare(const Step& features, const Context& ctx) { store_for(features, ctx); }
  void add(const Plan& plan, const Context& ctx) override;
  /// Needs at least one plan, and leaves the trainer without any.
  ImageFit finish(double false_alarm_rate);
  /// Gives the patches of an image to be scored, and keeps them for the next plan with these features. Call `prepare`
  /// first.
  PatchGrid patches(const Step& features, const ImageFile& file) const;

 private:
  class Store final : public GoodPatches {
   public:
    Store(const GoodImages& good, const Step& features, const NeuralOptions& options, const Context& ctx);
    std::size_t images() const override { return good_.files.size(); }
    std::size_t fold_of(std::size_t image) const override { return good_.folds()[image]; }
    PatchGrid patches(const View& view) const override { return patches(good_.files[view.image], view.warp); }
    PatchGrid patches(const ImageFile& file, const Warp& warp) const;

    Step step;
    std::shared_ptr<const Extractor> extractor;

   private:
    const GoodImages& good_;
    mutable PatchSpool spool_;
  };

  const Store& store_for(const Step& features, const Context& ctx);
  PictureCheck picture_check(const Step& features) const;

  const GoodImages& good_;
  NeuralOptions options_;
  std::list<Store> stores_;
  std::vector<ImageMember> members_;
  std::vector<std::vector<ImageScore>> held_out_;  // per probe and member
};

}  // namespace andon
