#include "line/outbox.hpp"

#include <fmt/core.h>

namespace andon::line {
namespace {

constexpr double kOverdueSeconds = 10;

}  // namespace

void post(const StateStore& state_store, const std::string& asset, const Json& event) {
  Outbox(state_store, asset, false).add(compact(event));
}

std::size_t undelivered(const StateStore& state_store, const std::string& asset) {
  return Outbox(state_store, asset, false).size();
}

bool is_overdue(const StateStore& state_store, const std::string& asset) {
  return !state_store.db()
              .run("SELECT 1 FROM outbox WHERE asset = ? AND scores = 0 AND (refusals > 0 OR queued < ?) LIMIT 1",
                   {asset, std::to_string(now() - kOverdueSeconds)})
              .empty();
}

void Outbox::add(std::string_view body) const {
  db_.run("INSERT INTO outbox (asset, scores, queued, body) VALUES (?, ?, ?, ?)",
          {asset_, scores_, std::to_string(now()), body});
}

std::size_t Outbox::size() const {
  return std::stoull(db_.run("SELECT count(*) FROM outbox WHERE asset = ? AND scores = ?", {asset_, scores_})[0][0]);
}

std::size_t Outbox::bytes() const {
  return std::stoull(
      db_.run("SELECT coalesce(sum(length(CAST(body AS BLOB))), 0) FROM outbox WHERE asset = ? AND scores = ?",
              {asset_, scores_})[0][0]);
}

std::optional<Outbox::Entry> Outbox::first_by(const char* order) const {
  const std::vector<Database::Row> rows = db_.run(
      fmt::format("SELECT serial, body, refusals FROM outbox WHERE asset = ? AND scores = ? ORDER BY {} LIMIT 1", order)
          .c_str(),
      {asset_, scores_});
  if (rows.empty()) return {};
  return Entry{rows[0][0], rows[0][1], std::stoull(rows[0][2])};
}

std::optional<Outbox::Entry> Outbox::oldest() const { return first_by("serial"); }

std::optional<Outbox::Entry> Outbox::least_refused() const { return first_by("refusals, serial"); }

void Outbox::count_refusal(const Entry& entry) const {
  db_.run("UPDATE outbox SET refusals = refusals + 1 WHERE serial = ?", {entry.serial});
}

void Outbox::remove(const Entry& entry) const { db_.run("DELETE FROM outbox WHERE serial = ?", {entry.serial}); }

}  // namespace andon::line
