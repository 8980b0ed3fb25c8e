#include "line/outbox.hpp"

#include <fmt/core.h>

namespace andon::line {

std::size_t undelivered(const StateStore& state_store, const std::string& asset) {
  return std::stoull(state_store.db().run("SELECT count(*) FROM outbox WHERE asset = ? AND scores = 0", {asset})[0][0]);
}

void Outbox::add(std::string_view body, std::string_view asset) const {
  db_.run("INSERT INTO outbox (asset, queue, scores, queued, body) VALUES (?, ?, ?, ?, ?)",
          {asset, queue_, scores_, std::to_string(now()), body});
}

bool Outbox::remove_older(double seconds) const {
  return !db_.run("DELETE FROM outbox WHERE queue = ? AND scores = ? AND queued < ? RETURNING 1",
                  {queue_, scores_, std::to_string(now() - seconds)})
              .empty();
}

std::size_t Outbox::size() const {
  return std::stoull(db_.run("SELECT count(*) FROM outbox WHERE queue = ? AND scores = ?", {queue_, scores_})[0][0]);
}

std::size_t Outbox::bytes() const {
  return std::stoull(
      db_.run("SELECT coalesce(sum(length(CAST(body AS BLOB))), 0) FROM outbox WHERE queue = ? AND scores = ?",
              {queue_, scores_})[0][0]);
}

std::optional<Outbox::Entry> Outbox::first_by(const char* order) const {
  const std::vector<Database::Row> rows = db_.run(
      fmt::format("SELECT serial, body, refusals FROM outbox WHERE queue = ? AND scores = ? ORDER BY {} LIMIT 1", order)
          .c_str(),
      {queue_, scores_});
  if (rows.empty()) return {};
  return Entry{rows[0][0], rows[0][1], std::stoull(rows[0][2])};
}

std::optional<Outbox::Entry> Outbox::oldest() const { return first_by("serial"); }

std::optional<Outbox::Entry> Outbox::newest() const { return first_by("serial DESC"); }

std::optional<Outbox::Entry> Outbox::least_refused() const { return first_by("refusals, serial"); }

void Outbox::count_refusal(const Entry& entry) const {
  db_.run("UPDATE outbox SET refusals = refusals + 1 WHERE serial = ?", {entry.serial});
}

void Outbox::remove(const Entry& entry) const { db_.run("DELETE FROM outbox WHERE serial = ?", {entry.serial}); }

}  // namespace andon::line
