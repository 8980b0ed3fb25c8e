#include "line/versions.hpp"

#include <fmt/core.h>

#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "engine/model_file.hpp"
#include "tasks/task.hpp"

namespace andon::line {
namespace {

Version version_in(const Database::Row& row) {
  return {std::stoull(row[0]), row[1], row[2], row[3], row[4], row[5] == "1", row[6]};
}

void require_asset(const StateStore& state_store, const std::string& asset) {
  if (has_asset(state_store, asset)) return;
  const std::vector<std::string> names = asset_names(state_store);
  throw NotFound(fmt::format("There is no asset '{}'", shortened(asset)),
                 names.empty() ? "`andon watch --asset NAME` makes one" : "There are " + quoted_list(names));
}

}  // namespace

ModelPtr load_version(const StateStore& state_store, const Version& version, const NeuralOptions& options,
                      const Context& ctx) {
  return parse_model(read_model_file(state_store.model_file(version.sha256)), fmt::format("Version {}", version.number),
                     options, ctx);
}

LearntFeedback lessons_in(const StateStore& state_store, const Version& version) {
  LearntFeedback lessons;
  unseal(read_model_file(state_store.model_file(version.sha256)), fmt::format("Version {}", version.number),
         [&](const Reader& in) { lessons = LearntFeedback::load(in, SIZE_MAX, Reader::kAnySize); });
  return lessons;
}

std::vector<std::string> asset_names(const StateStore& state_store) {
  std::vector<std::string> names;
  for (const Database::Row& row : state_store.db().run("SELECT name FROM assets ORDER BY name"))
    names.push_back(row[0]);
  return names;
}

bool has_asset(const StateStore& state_store, const std::string& asset) {
  return !state_store.db().run("SELECT 1 FROM assets WHERE name = ?", {asset}).empty();
}

std::vector<Version> versions_of(const StateStore& state_store, const std::string& asset) {
  require_asset(state_store, asset);
  std::vector<Version> versions;
  for (const Database::Row& row :
       state_store.db().run("SELECT number, sha256, fit, created, origin, promoted, reason FROM "
                            "versions WHERE asset = ? ORDER BY number",
                            {asset}))
    versions.push_back(version_in(row));
  return versions;
}

Version version_of(const StateStore& state_store, const std::string& asset, std::size_t number) {
  const std::vector<Database::Row> rows = state_store.db().run(
      "SELECT number, sha256, fit, created, origin, promoted, reason FROM versions JOIN assets ON asset = name"
      " WHERE asset = ?1 AND number = iif(?2 = '0', version, CAST(?2 AS INTEGER))",
      {asset, std::to_string(number)});
  if (!rows.empty()) return version_in(rows[0]);
  throw NotFound(fmt::format("'{}' has no version {}", asset, number),
                 fmt::format("It has {}", counted(versions_of(state_store, asset).size(), "version")));
}

std::optional<Version> first_with_fit(const StateStore& state_store, const std::string& asset, const std::string& fit) {
  for (Version& version : versions_of(state_store, asset)) {
    if (version.fit == fit) return std::move(version);
  }
  return std::nullopt;
}

void put_in_use(const StateStore& state_store, const std::string& asset, std::size_t number) {
  state_store.db().run("INSERT INTO assets (name, version) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET version = ?2",
                       {asset, std::to_string(number)});
  state_store.db().run("INSERT OR IGNORE INTO standings (name) VALUES (?)", {asset});
}

Version add_version(const StateStore& state_store, const std::string& asset, std::string_view bytes, Version version) {
  version.sha256 = sha256(bytes);
  if (version.fit.empty()) version.fit = version.sha256;
  version.created = utc_text(now());
  store_file(state_store.model_file(version.sha256), bytes);
  const Database& db = state_store.db();
  db.transaction([&] {
    const std::string number = db.run("SELECT count(*) + 1 FROM versions WHERE asset = ?", {asset})[0][0];
    version.number = std::stoull(number);
    db.run("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
           {asset, number, version.sha256, version.fit, version.created, version.origin, version.promoted ? "1" : "0",
            version.reason});
    if (version.promoted) put_in_use(state_store, asset, version.number);
  });
  return version;
}

Json version_json(const Version& version) {
  return {{"version", version.number}, {"sha256", version.sha256},     {"created", version.created},
          {"origin", version.origin},  {"promoted", version.promoted}, {"reason", version.reason}};
}

Json model_json(const StateStore& state_store, const std::string& asset) {
  Json json{{"name", asset}, {"version", version_of(state_store, asset).number}};
  for (const Version& version : versions_of(state_store, asset)) json["versions"].push_back(version_json(version));
  return json;
}

}  // namespace andon::line
