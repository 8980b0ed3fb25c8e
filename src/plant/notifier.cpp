#include "plant/notifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "line/board.hpp"
#include "line/case_store.hpp"
#include "services/http.hpp"

namespace andon::plant {
namespace {

constexpr double kDaySeconds = 86400;
constexpr double kEscalatedSeconds = 7 * kDaySeconds;  // past its due time, after which a case is left alone
constexpr double kToldSeconds = 30 * kDaySeconds;      // for which it is remembered that a receiver has heard of an end
constexpr double kRepeatedEndSeconds = 300;

std::string queue_of(const std::string& receiver) { return '/' + receiver; }

/// Gives a place in kSeverities, or nothing for an event that chance explains or that a case stands for.
std::optional<std::size_t> severity_of(const Json& message, bool has_cases) {
  const std::string kind = text_at(message, "/kind");
  if (message["type"] == "case")
    return std::ranges::find(kSeverities, text_at(message, "/severity")) - kSeverities.begin();
  if (kind == "stop" || kind == "conditions") return {};
  if (kind != line::kAnomaly) return 0;
  if (has_cases || !line::StoredEvent{message}.is_notable()) return {};
  return kSeverities.size() - 1;  // nothing says that it is any less
}

bool was_told(const Database& db, const std::string& receiver, const std::string& id) {
  return !db.run("SELECT 1 FROM told WHERE receiver = ? AND id = ?", {receiver, id}).empty();
}

/// An alert is repeated until it has `ended`.
void note_told(const Database& db, const std::string& receiver, const Json& message) {
  const bool has_ended = message["state"] == "closed" || is_over(message);
  db.run(
      "INSERT INTO told VALUES (?1, ?2, ?3, ?4, -1, ?5) ON CONFLICT (receiver, id) DO UPDATE SET body = ?5,"
      " ended = iif(ended > 0 AND CAST(?4 AS REAL) > 0, ended, ?4)",
      {receiver, text_at(message, "/id"), text_at(message, "/asset"), std::to_string(has_ended ? line::now() : 0),
       compact(message)});
}

Json message_of(const line::StoredCase& stored) {
  Json message = stored.shown();
  message.erase("step");
  return message;
}

std::string without_expected_values(std::string_view lines) {
  std::string scores;
  for (const auto& part : std::views::split(lines, '\n')) {
    const std::string_view own(part.begin(), part.end());
    if (!own.empty() && !own.starts_with(line::kExpectedLine)) scores.append(own).push_back('\n');
  }
  return scores;
}

}  // namespace

Context context_of(const std::string& part, const Context& ctx) {
  Context own = ctx;
  own.on_warning = [part, warn = ctx.on_warning](const std::string& text) {
    if (warn) warn(fmt::format("{}: {}", part, text));
  };
  return own;
}

class Notifier::AssetOutlet final : public line::Outlet {
 public:
  AssetOutlet(const Notifier& notifier, AssetPtr asset, Wishes own)
      : Outlet(own), notifier_(notifier), asset_(std::move(asset)) {}

  void emit(std::string_view lines) override { notifier_.hand_over(*asset_, lines); }
  void post(const line::StateStore& state_store, const Json& message, bool has_cases) override {
    notifier_.post(state_store, *asset_, message, has_cases);
  }

 private:
  const Notifier& notifier_;
  AssetPtr asset_;
};

void Notifier::apply(const std::shared_ptr<const Config>& config) {
  Routes routes;
  for (const auto& [name, receiver] : config->receivers) {
    if (const auto old = routes_.find(name); old != routes_.end() && old->second.config.digest == receiver.digest) {
      routes.insert(*old);
    } else {
      routes[name] = {receiver, std::make_shared<line::EventDelivery>(
                                    receiver.receiver, queue_of(name) + receiver.digest, state_, queue_of(name),
                                    receiver.takes_scores, context_of("receiver " + name, ctx_))};
    }
  }
  const std::scoped_lock lock(mutex_);
  config_ = config;
  routes_.swap(routes);  // the old deliveries end after the lock is given up, since they may wait for a watch
}

line::Outlet::Wishes Notifier::wishes_for(const AssetConfig& asset, const Config& config) {
  line::Outlet::Wishes wishes;
  for (const ReceiverConfig& receiver : std::views::values(config.receivers)) {
    wishes.scores |= receiver.takes_scores && receiver.serves(asset);
    wishes.expected_values |= receiver.takes_expected_values && receiver.serves(asset);
  }
  return wishes;
}

std::unique_ptr<line::Outlet> Notifier::outlet(AssetPtr asset, line::Outlet::Wishes wishes) {
  return std::make_unique<AssetOutlet>(*this, std::move(asset), wishes);
}

void Notifier::hand_over(const AssetConfig& asset, std::string_view lines) const {
  const std::shared_lock lock(mutex_);
  for (const auto& [receiver, delivery] : std::views::values(routes_)) {
    if (!receiver.serves(asset) || !(lines.empty() || receiver.takes_scores)) continue;
    delivery->hand_over(receiver.takes_expected_values ? std::string(lines) : without_expected_values(lines));
  }
}

void Notifier::queue(const line::StateStore& state_store, const std::string& receiver, Json message) const {
  const std::string asset = message["asset"];
  message["link"] = message["type"] == "case" ? fmt::format("{}/#/cases/{}", console_, text_at(message, "/id"))
                                              : fmt::format("{}/#/assets/{}", console_, url_encoded(asset));
  line::Outbox(state_store, queue_of(receiver), false).add(compact(message), asset);
}

/// A receiver that has heard of something hears of it to its end.
void Notifier::post(const line::StateStore& state_store, const AssetConfig& asset, const Json& message,
                    bool has_cases) const {
  const std::shared_lock lock(mutex_);
  const std::optional<std::size_t> severity = severity_of(message, has_cases);
  for (const auto& [name, route] : routes_) {
    const ReceiverConfig& receiver = route.config;
    if (receiver.audience == Audience::scores || !receiver.serves(asset)) continue;
    const bool is_for_programs = receiver.audience == Audience::programs;
    if (!is_for_programs || receiver.least_severity > 0 || receiver.escalate_after) {
      const bool is_known = was_told(state_store.db(), name, message["id"]);
      if (!is_known && (receiver.escalate_after || !severity || *severity < receiver.least_severity)) continue;
      note_told(state_store.db(), name, message);
      if (is_known && !is_for_programs && message["state"] == "closed" && !is_over(message)) continue;  // it is a part
    }
    queue(state_store, name, message);
  }
}

void Notifier::escalate(const line::StateStore& state_store) const {
  const std::shared_lock lock(mutex_);
  const Database& db = state_store.db();
  for (const auto& [name, route] : routes_) {
    const ReceiverConfig& receiver = route.config;
    if (!receiver.escalate_after) continue;
    const double due = line::now() - *receiver.escalate_after;
    const Json severities = std::span(kSeverities).subspan(receiver.least_severity);
    // A case that has reopened is new since its latest step.
    for (const Database::Row& row :
         db.run("SELECT id, asset, max(raised, coalesce((SELECT at FROM steps WHERE number = step), 0)) AS since FROM "
                "cases"
                " INDEXED BY needy_cases WHERE attention > 0 AND status = 'new' AND since BETWEEN CAST(?1 AS REAL) AND"
                " CAST(?2 AS REAL) AND NOT EXISTS (SELECT 1 FROM told WHERE receiver = ?3 AND told.id = cases.id AND"
                " escalated = step) AND body ->> 'severity' IN (SELECT value FROM json_each(?4)) ORDER BY serial",
                {std::to_string(due - kEscalatedSeconds), std::to_string(due), name, compact(severities)})) {
      const auto asset = config_->assets.find(row[1]);
      if (asset == config_->assets.end() || !receiver.serves(*asset->second)) continue;
      db.transaction([&, &to = name] {
        const line::StoredCase stored = case_with_id(state_store, row[0]);
        if (stored.life.status != line::kNew) return;
        Json message = message_of(stored);
        note_told(db, to, message);
        db.run("UPDATE told SET escalated = ? WHERE receiver = ? AND id = ?",
               {std::to_string(stored.step), to, row[0]});
        message["unanswered_minutes"] = static_cast<std::size_t>((line::now() - std::stod(row[2])) / 60);
        queue(state_store, to, std::move(message));
      });
    }
  }
}

void Notifier::show_troubles(const line::StateStore& state_store, std::map<std::string, std::string>& shown) const {
  const std::shared_lock lock(mutex_);
  std::map<std::string, std::string> troubles;
  for (const auto& [name, route] : routes_) {
    const std::string trouble = route.config.audience == Audience::scores ? route.delivery->trouble() : "";
    if (trouble.empty()) continue;
    for (const auto& [asset_name, asset] : config_->assets) {
      if (route.config.serves(*asset)) troubles[asset_name] = fmt::format("The receiver '{}' fails. {}", name, trouble);
    }
  }
  if (troubles == shown) return;
  state_store.db().transaction([&] {
    state_store.db().run("DELETE FROM troubles WHERE part = ?", {line::kOfReceiver});
    for (const auto& [asset, text] : troubles) line::set_trouble(state_store, asset, line::kOfReceiver, text);
  });
  shown = std::move(troubles);
}

void Notifier::repeat_alerts(const line::StateStore& state_store, bool is_due) const {
  const std::shared_lock lock(mutex_);
  const Database& db = state_store.db();
  if (is_due) db.run("DELETE FROM told WHERE ended > 0 AND ended < ?", {std::to_string(line::now() - kToldSeconds)});
  for (const auto& [name, route] : routes_) {
    if (route.config.audience != Audience::alerts || line::Outbox(state_store, queue_of(name), false).oldest())
      continue;
    const auto alerts = [&, &to = name] {
      return is_due ? db.run("SELECT id, body FROM told WHERE receiver = ? AND (ended = 0 OR ended > ?)",
                             {to, std::to_string(line::now() - kRepeatedEndSeconds)})
                    : db.run(
                          "SELECT id, told.body FROM told JOIN cases USING (id) WHERE receiver = ? AND ended = 0 AND"
                          " (status IN ('shelved', 'no_fault') OR cases.body ->> 'state' = 'closed')",
                          {to});
    };
    if (alerts().empty()) continue;
    db.transaction([&, &to = name] {
      for (const Database::Row& row : alerts()) {
        const std::optional<line::StoredCase> stored = find_case(state_store, row[0]);
        const Json message = stored ? message_of(*stored) : Json::parse(row[1]);
        note_told(db, to, message);
        queue(state_store, to, message);
      }
    });
  }
}

}  // namespace andon::plant
