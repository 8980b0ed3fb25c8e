#include "line/station.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/file.hpp"
#include "core/hash.hpp"
#include "line/versions.hpp"

namespace andon::line {
namespace {

constexpr std::array kOutcomes{"normal", "anomalous", "needs_review", "not_checked"};  // PartVerdict's, and one more
constexpr std::size_t kLatestParts = 200;
constexpr std::size_t kPassedKept = 100;
constexpr std::size_t kPassedPerKept = 20;  // once the sample is full
constexpr std::size_t kLastPartSide = 900;
constexpr int kLastPartQuality = 85;
constexpr std::size_t kQueueShown = 12;
constexpr double kStalledSeconds = 10;

std::filesystem::path passed_file(const StateStore& state_store, const std::string& asset, std::size_t place) {
  return state_store.image_file(fmt::format("passed-{}-{:03}", sha256(asset).substr(0, 16), place));
}

}  // namespace

bool is_for_review(const StoredEvent& event) {
  return event.body.value("verdict", "") == name_of(PartVerdict::needs_review);
}

Json boxes_json(std::span<const Defect> defects) {
  Json boxes = Json::array();
  for (const auto& [box, heat] : defects) boxes.push_back({box.x, box.y, box.width, box.height});
  return boxes;
}

void StationLog::add(const Message& message, PhotoFile file, const JudgedImage& judged) {
  if (state_store_ == nullptr) return;
  const std::size_t outcome = judged.is_of_part() ? static_cast<std::size_t>(judged.verdict) : kOutcomes.size() - 1;
  const std::size_t earlier = counts_.at(outcome)++;
  if (!judged.alarm() && (earlier < kPassedKept || earlier % kPassedPerKept == 0)) {
    const std::size_t place = earlier < kPassedKept ? earlier : earlier / kPassedPerKept % kPassedKept;
    store_file(passed_file(*state_store_, asset_, place), file.bytes);
  }
  recent_.push_back(static_cast<std::uint8_t>(outcome));
  if (recent_.size() > kLatestParts) recent_.erase(recent_.begin());

  const ImageFinding& finding = judged.finding;
  last_ = {{"item", message.topic},
           {"at", utc_text(message.arrival)},
           {"delay", std::round(10 * (now() - message.arrival)) / 10},
           {"outcome", kOutcomes.at(outcome)},
           {"score", judged.seen.score},
           {"text", finding.defects.empty() ? finding.cause : finding_in_words(finding)},
           {"size", {finding.format.width, finding.format.height}},
           {"defects", boxes_json(finding.defects)}};
  if (!judged.fault.empty()) last_["score"] = nullptr;
  photo_ = std::move(file.photo);
}

void StationLog::store() {
  if (last_.is_null()) return;
  Json body{{"last", std::exchange(last_, {})}, {"counts", Json::object()}, {"recent", Json::array()}};
  body["last"]["jpeg"] =
      photo_ ? Json(base64(image_tools().jpeg(fitted(*photo_, kLastPartSide, exposure_), kLastPartQuality))) : Json();
  for (std::size_t outcome = 0; outcome < kOutcomes.size(); ++outcome)
    body["counts"][kOutcomes.at(outcome)] = counts_.at(outcome);
  for (const std::uint8_t outcome : recent_) body["recent"].push_back(kOutcomes.at(outcome));
  state_store_->db().run("INSERT OR REPLACE INTO stations VALUES (?, ?)", {asset_, compact(body)});
}

void StationLog::save(Writer out) const {
  out.array("counts", counts_);
  out.array("recent", recent_);
}

void StationLog::load(const Reader& in) {
  std::ranges::copy(in.array<std::uint64_t>("counts", counts_.size()), counts_.begin());
  recent_ = in.array<std::uint8_t>("recent");
}

Json station_json(const StateStore& state_store, const std::string& asset) {
  constexpr std::string_view kWaiting =
      "events INDEXED BY parts_for_review WHERE asset = ? AND answer = '' AND body ->> 'verdict' = 'needs_review'";
  version_of(state_store, asset);
  const Database& db = state_store.db();
  const auto stored = db.run("SELECT body FROM stations WHERE asset = ?", {asset});
  Json station = stored.empty() ? Json{{"last", nullptr}, {"counts", nullptr}, {"recent", Json::array()}}
                                : Json::parse(stored[0][0]);
  const std::vector<StoredEvent> open = find_events(state_store, {.asset = asset, .only_open = true});
  station["checking"] =
      now() - state_store.sign_of_life(asset).value_or(0) < kStalledSeconds &&
      std::ranges::none_of(open, [](const StoredEvent& event) { return event.body["kind"] == "silence"; });
  station["waiting"] = std::stoull(db.run(fmt::format("SELECT count(*) FROM {}", kWaiting).c_str(), {asset})[0][0]);
  station["queue"] = Json::array();
  for (const Database::Row& row :
       db.run(fmt::format("SELECT id FROM {} ORDER BY ordinal LIMIT {}", kWaiting, kQueueShown).c_str(), {asset}))
    station["queue"].push_back(event_with_id(state_store, row[0]).shown());
  return station;
}

std::vector<ImageFile> passed_parts(const StateStore& state_store, const std::string& asset) {
  std::vector<ImageFile> files;
  for (std::size_t place = 0; place < kPassedKept; ++place) {
    const std::filesystem::path path = passed_file(state_store, asset, place);
    if (std::filesystem::exists(path)) files.push_back({path, fmt::format("passed part {}", place + 1)});
  }
  return files;
}

}  // namespace andon::line
