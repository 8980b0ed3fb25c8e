#include "plant/notifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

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
  if (has_cases && kind == "silence") return {};  // an outage stands for it
  if (kind == "drift" || kind == "silence" || (has_cases && kind == "stuck")) return 0;
  if (kind != line::kAnomaly) return 1;  // Andon has not judged something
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

/// One cause can raise a like event on a thousand assets, and a chat takes only a few messages a minute. So such an
/// event joins the last message that waits, under `others`, and holds up no case.
Json joined_with_last(const line::Outbox& outbox, Json message) {
  const std::optional<line::Outbox::Entry> last = outbox.newest();
  if (!last || message["type"] == "case" || message["kind"] == line::kAnomaly ||
      last->serial == outbox.oldest()->serial)
    return message;
  Json joined = Json::parse(last->body);
  const auto is_same = [&](const char* key) { return joined[key] == message[key]; };
  if (!is_same("type") || !is_same("kind") || !is_same("state") || is_same("asset")) return message;
  if (std::ranges::count(joined["others"], message["asset"]) == 0) joined["others"].push_back(message["asset"]);
  outbox.remove(*last);
  return joined;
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
    wishes.arrivals |= receiver.is_for_cameras && receiver.serves(asset);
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
  const line::Outbox outbox(state_store, queue_of(receiver), false);
  if (routes_.at(receiver).config.audience == Audience::people) message = joined_with_last(outbox, std::move(message));
  const std::string asset = message["asset"];
  message["link"] = message["type"] == "case"    ? fmt::format("{}/#/cases/{}", console_, text_at(message, "/id"))
                    : message.contains("others") ? console_ + '/'
                                                 : fmt::format("{}/#/assets/{}", console_, url_encoded(asset));
  outbox.add(compact(message), asset);
}

void Notifier::post(const line::StateStore& state_store, const AssetConfig& asset, const Json& message,
                    bool has_cases) const {
  const std::shared_lock lock(mutex_);
  for (const auto& [name, route] : routes_) {
    if (route.config.hears_of(asset)) offer(state_store, name, message, has_cases);
  }
}

/// A receiver that has heard of something hears of it to its end.
void Notifier::offer(const line::StateStore& state_store, const std::string& receiver, const Json& message,
                     bool has_cases) const {
  const ReceiverConfig& config = routes_.at(receiver).config;
  const std::optional<std::size_t> severity = severity_of(message, has_cases);
  const bool is_for_programs = config.audience == Audience::programs;
  const bool is_known = was_told(state_store.db(), receiver, message["id"]);
  if (is_known || (!config.escalate_after && severity && *severity >= config.least_severity)) {
    note_told(state_store.db(), receiver, message);
    if (is_known && !is_for_programs && message["state"] == "closed" && !is_over(message)) return;  // it is a part
  } else if (!is_for_programs || config.least_severity > 0 || config.escalate_after) {
    return;
  }
  queue(state_store, receiver, message);
}

void Notifier::tell_of_open(const line::StateStore& state_store) const {
  const std::shared_lock lock(mutex_);
  const Database& db = state_store.db();
  const auto tell = [&](const Json& message, bool has_cases) {
    const auto asset = config_->assets.find(message["asset"]);
    if (asset == config_->assets.end() || !severity_of(message, has_cases)) return;
    for (const auto& [name, route] : routes_) {
      if (route.config.hears_of(*asset->second) && !was_told(db, name, message["id"]))
        offer(state_store, name, message, has_cases);
    }
  };
  db.transaction([&] {
    for (const Database::Row& row :
         db.run("SELECT id FROM cases INDEXED BY followed_cases WHERE followed = 1 AND ongoing = 1 ORDER BY serial")) {
      if (const line::StoredCase stored = case_with_id(state_store, row[0]); !stored.life.is_quiet())
        tell(message_of(stored), true);
    }
    for (const Database::Row& row : db.run(
             "SELECT body, has_cases FROM events INDEXED BY open_events CROSS JOIN standings ON standings.name = asset"
             " WHERE open = 1 AND answer IN ('', 'fault') ORDER BY serial"))
      tell(Json::parse(row[0]), row[1] == "1");
  });
}

void Notifier::tell_of_outages(const line::StateStore& state_store, Outages& outages) const {
  const std::shared_lock lock(mutex_);
  const Database& db = state_store.db();
  update_outages(outages, state_store, *config_);
  std::vector<std::pair<std::string, Json>> news;
  for (const auto& [name, route] : routes_) {
    std::set<std::string> told;
    for (const Database::Row& row : db.run("SELECT asset, body FROM told INDEXED BY told_outages WHERE receiver = ? "
                                           "AND ended = 0 AND body ->> 'kind' = 'outage'",
                                           {name})) {
      told.insert(row[0]);
      const auto asset = config_->assets.find(row[0]);
      // A new service has yet to find out whether the outage of the last one goes on.
      if (asset == config_->assets.end() ||
          (!outages.contains(row[0]) && std::abs(line::now() - started_) >= patience_with(*asset->second)))
        news.emplace_back(name, ended_outage(Json::parse(row[1]), *config_));
    }
    for (const auto& [asset, outage] : outages) {
      const AssetConfig& own = *config_->assets.at(asset);
      if (route.config.hears_of(own) && !told.contains(asset) &&
          outage.seen - outage.since >= patience_with(own) + route.config.escalate_after.value_or(0))
        news.emplace_back(name, outage.event(asset));
    }
  }
  if (news.empty()) return;
  db.transaction([&] {
    for (const auto& [receiver, message] : news) {
      note_told(db, receiver, message);
      queue(state_store, receiver, message);
    }
  });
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
