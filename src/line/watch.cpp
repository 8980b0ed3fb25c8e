#include "line/watch.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "engine/model_file.hpp"
#include "line/board.hpp"
#include "line/event_delivery.hpp"
#include "line/line_model.hpp"
#include "services/http.hpp"
#include "services/mqtt.hpp"
#include "tasks/task.hpp"

namespace andon::line {
namespace {

constexpr double kPollSeconds = 0.2;
constexpr double kLeastSilence = 60;  // seconds
constexpr double kSilentSteps = 10;
constexpr std::size_t kHeaderLines = 30;
constexpr double kFarewellSeconds = 10;  // without a delivery, at the end of the source

bool exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

std::string whole_name(const std::string& source) {
  return source == "-" || is_mqtt_url(source)
             ? source
             : std::filesystem::weakly_canonical(std::filesystem::absolute(source)).string();
}

void require_watchable(const Model& model) {
  if (model.kind() == Kind::graph) {
    throw Error(ErrorCode::bad_model, "The model is of a graph, which is judged whole and cannot be watched",
                "Use it with `andon score` or `andon serve`");
  }
}

/// The name is the same for the same model and source, so that the same command resumes.
std::string usual_asset_name(const std::string& source, std::string_view model) {
  std::string stem =
      is_mqtt_url(source) ? MqttAddress(source, true).topic : std::filesystem::path(whole_name(source)).stem().string();
  std::ranges::replace_if(stem, [](unsigned char c) { return c > 'z' || std::isalnum(c) == 0; }, ' ');
  stem = replaced(std::string(trim(std::string_view(stem).substr(0, 40))), " ", "-");
  return fmt::format("{}-{}", stem.empty() ? "input" : stem, sha256(sha256(model) + whole_name(source)).substr(0, 6));
}

class Printer final : public Outlet {
 public:
  explicit Printer(const WatchRequest& request)
      : Outlet({.scores = !request.events_only, .events_as_lines = true}), print_(request.print) {}

  void emit(std::string_view lines) override {
    if (!lines.empty()) print_(lines);
  }

 private:
  std::function<void(std::string_view)> print_;
};

/// Sends everything to the request's one receiver.
class Sender final : public Outlet {
 public:
  Sender(const WatchRequest& request, const StateStore& state_store, const std::string& asset, const Context& ctx)
      : Outlet({.scores = !request.events_only && (is_mqtt_url(request.to) || request.post_scores)}),
        delivery(request.receiver, sha256(request.to), state_store.folder(), asset, wishes.scores, ctx),
        asset_(asset) {}

  void emit(std::string_view lines) override { delivery.hand_over(lines); }
  void post(const StateStore& state_store, const Json& message, bool /*has_cases*/) override {
    Outbox(state_store, asset_, false).add(compact(message), asset_);
  }

  EventDelivery delivery;

 private:
  std::string asset_;
};

class Watch final : public HostedWatch {
 public:
  Watch(WatchRequest request, const Context& ctx) : request_(std::move(request)), ctx_(ctx) {
    model_ = at_requested_rate(find_model());
    feed_ = open_feed();
    if (request_.to.empty()) {
      outlet_ = std::make_unique<Printer>(request_);
    } else {
      auto sender = std::make_unique<Sender>(request_, *state_store_, asset_, ctx);
      delivery_ = &sender->delivery;
      outlet_ = std::move(sender);
    }
    begin();
    if (state_store_ == nullptr) return;
    for (const char* part : {kOfWatch, kOfSource}) set_trouble(*state_store_, asset_, part, "");  // a service left them
  }

  Watch(WatchRequest request, WatchHost host, const Context& ctx)
      : request_(std::move(request)),
        ctx_(ctx),
        state_store_(&host.state_store),
        store_seconds_(host.store_seconds),
        has_host_feed_(host.feed != nullptr),
        outlet_(std::move(host.outlet)) {
    model_ = at_requested_rate(find_model());
    if (has_host_feed_ && model_->abilities.watches_folder)
      throw Error(ErrorCode::bad_model, "The model takes files, and its source gives readings", "Give it a folder");
    feed_ = has_host_feed_ ? std::move(host.feed) : open_feed();
    begin();
    store();
  }

  bool advance() override { return step(0) == Progress::more; }
  void suspend() override { store(); }

  Watched run() && {
    if (state_store_ && request_.on_news)
      request_.on_news(fmt::format("Watching '{}' with version {} of its model.", asset_, version_.number));
    const Tally before = event_log_->tally;
    bool ended = false;
    for (store(); !ended && !(ctx_.cancelled && ctx_.cancelled());) ended = step(kPollSeconds) == Progress::ended;
    if (ended && is_resumed()) {
      scorer_->stop_holding();
      scorer_->settle(Progress::caught_up);
    } else if (ended) {
      scorer_->settle(Progress::ended);
      scorer_->interrupt();
      event_log_->close("silence", event_log_->last());
    }
    store();
    if (ended && delivery_) await_delivery();

    const Tally& after = event_log_->tally;
    // A file that a timer reads may hold only its header so far.
    if (ended && after.rows == 0 && after.malformed == 0 && (!is_resumed() || messages_ > kHeaderLines))
      throw Error(ErrorCode::bad_data, "The source holds nothing that the model can score",
                  "Check that it has the model's columns, and rows under them");
    return {{after.rows - before.rows, after.alarms - before.alarms, after.events - before.events,
             after.malformed - before.malformed, after.late - std::min(after.late, before.late),
             after.repeated - before.repeated},
            delivery_ ? delivery_->waiting(*state_store_) : 0};
  }

 private:
  /// Says whether the end of the source is only as far as a named asset's file has come.
  bool is_resumed() const { return request_.source != "-" && (!request_.asset.empty() || asset_ == request_.model); }

  void begin() {
    event_log_.emplace(asset_, outlet_->wishes.scores, outlet_->wishes.events_as_lines, ctx_);
    event_log_->prints_expected_values = outlet_->wishes.expected_values;
    if (state_store_)
      event_log_->is_dismissed = [this](const std::string& id) { return is_dismissed(*state_store_, id); };
    start(state_store_ ? stored_state() : "", true);
    heard_ = now();
  }

  void open_state_store() {
    if (state_store_ == nullptr) state_store_ = &own_state_store_.emplace(request_.state, ctx_);
  }

  std::unique_ptr<LineModel> at_requested_rate(const ModelPtr& model) const {
    return line_model(request_.false_alarm_rate ? model->at_rate(*request_.false_alarm_rate) : model);
  }

  ModelPtr find_model() {
    std::error_code ignored;
    const bool is_file = exists(request_.model) && !std::filesystem::is_directory(request_.model, ignored);
    const bool is_hosted = state_store_ != nullptr;
    const bool by_name = request_.model.find('/') == std::string::npos &&
                         (is_hosted || (!is_file && !request_.model.ends_with(".andon")));
    std::string bytes;
    if (by_name) {
      open_state_store();
      bytes = read_model_file(state_store_->model_file(version_of(*state_store_, request_.model).sha256));
    } else {
      bytes = read_model_file(request_.model);
    }
    ModelPtr given = parse_model(bytes, request_.model, request_.neural, ctx_);
    require_watchable(*given);
    asset_ = request_.asset;
    if (asset_.empty()) asset_ = by_name ? request_.model : usual_asset_name(request_.source, bytes);
    require_asset_name(asset_);
    if (!by_name && request_.source == "-" && request_.asset.empty() && request_.area.empty() && request_.to.empty() &&
        request_.state.empty())
      return given;

    if (!has_host_feed_ && !is_mqtt_url(request_.source) && request_.source != "-" && !exists(request_.source))
      throw Error(ErrorCode::bad_data, "There is no file or folder " + without_credentials(request_.source),
                  "Check the path");
    open_state_store();
    claim_ = state_store_->claim_watch(asset_);
    const Version own = adopt(*state_store_, asset_, bytes, "Given to the watch", request_.neural, ctx_);
    if (!request_.area.empty()) set_area(*state_store_, asset_, request_.area);
    version_ = version_of(*state_store_, asset_);
    if (version_.sha256 == sha256(bytes)) return given;
    if (!own.promoted && own.fit != version_.fit)
      ctx_.warn(
          fmt::format("This model is version {} of '{}', and was not promoted. {} `andon feedback restore` puts it in "
                      "use all the same.",
                      own.number, asset_, own.reason));
    return load_version(*state_store_, version_, request_.neural, ctx_);
  }

  std::unique_ptr<Feed> open_feed() const {
    const std::string& source = request_.source;
    if (model_->abilities.watches_folder)
      return folder_feed(source, !request_.once,
                         [source, model = model_->model()] { return model->files_in(source, {}); });
    if (std::error_code ignored; std::filesystem::is_directory(source, ignored))
      return daily_files_feed(source, request_.read.encoding, !request_.once, is_resumed(), ctx_);
    if (!is_mqtt_url(source)) return line_feed(source, request_.read.encoding, !request_.once, is_resumed(), ctx_);
    if (request_.once) throw Error(ErrorCode::bad_usage, "A topic has no end", "Leave out --once");
    return mqtt_feed(source, *state_store_, asset_, ctx_);
  }

  std::string stored_state() const {
    return state_store_->db().run("SELECT state FROM assets WHERE name = ?", {asset_})[0][0];
  }

  void start(const std::string& state, bool is_first) {
    const bool is_broker = is_mqtt_url(request_.source);
    std::error_code ignored;
    const LiveScorerOptions options{
        .lateness = request_.lateness,
        .batch = request_.batch,
        .source = is_broker                ? "the topic"
                  : request_.source == "-" ? "standard input"
                                           : request_.source,
        .read = request_.read,
        .is_file = !has_host_feed_ && std::filesystem::is_regular_file(request_.source, ignored),
        .topic = is_broker ? MqttAddress(request_.source, true).topic : request_.topic,
        .state_store = state_store_};
    const Json threshold = model_->model()->settings()["threshold"];
    threshold_ = threshold.is_number() ? threshold.get<double>() : threshold_for(kUsualFalseAlarmRate);
    scorer_ = model_->live_scorer(options, *event_log_, ctx_);
    event_log_->version = version_.number;
    if (!state.empty()) resume(Reader(state), is_first);
    scorer_->follow_answers();
  }

  void resume(const Reader& in, bool is_first) {
    if (is_first) event_log_->load(in.child("ledger"));
    const bool afresh = is_first && request_.afresh;
    const bool same_fit = in.text("fit") == version_.fit && !afresh;
    if (!same_fit) event_log_->close_all();
    if (!afresh) scorer_->load(in.child("station"), same_fit);
    if (is_first && !afresh) feed_->load(in.child("feed"));
    // Alarms that go beyond what was dismissed must open an event of their own.
    if (const StoredEvent* open = event_log_->find(std::string(kAnomaly));
        open != nullptr && is_dismissed(*state_store_, open->id()))
      scorer_->end_anomaly();
  }

  std::string state() const {
    Writer out;
    out.text("fit", version_.fit);
    event_log_->save(out.child("ledger"));
    scorer_->save(out.child("station"));
    Writer feed = out.child("feed");
    feed_->save(feed);
    return out.serialise();
  }

  Progress step(double seconds) {
    bool any = false;
    Progress progress = Progress::caught_up;
    try {
      progress = feed_->poll(seconds, [&](const Message& message) {
        any = true;
        ++messages_;
        if (message.gap > 0) return event_log_->gap(message.gap, std::string(message.text));
        if (outlet_->wishes.arrivals)
          event_log_->arrival = message.is_backlog ? std::nullopt : std::optional(message.arrival);
        scorer_->take(message);
      });
    } catch (const Error& error) {
      if (error.code() != ErrorCode::cancelled) throw;
    }
    const std::size_t rows = event_log_->tally.rows;
    const bool readings = scorer_->settle(progress == Progress::ended ? Progress::more : progress);
    if (readings || (any && scorer_->is_holding())) heard_ = now();
    notice_silence(now() - heard_);
    unstored_ |= any || event_log_->tally.rows > rows;

    const bool due = now() - stored_at_ >= store_seconds_ && !scorer_->is_holding();
    if (!event_log_->announced.empty() || (unstored_ && (due || feed_->forgets()))) {
      store(progress == Progress::more && !feed_->forgets());
    } else {
      emit();
    }
    feed_->acknowledge();
    if (state_store_ && now() - looked_at_ >= kPollSeconds * store_seconds_) {
      take_new_version();
      scorer_->follow_answers();
    }
    return progress;
  }

  void notice_silence(double idle) {
    const double limit = request_.silence.value_or(std::max(kLeastSilence, kSilentSteps * scorer_->usual_step()));
    if (limit == 0 || idle < limit) return;
    event_log_->raise("silence", fmt::format("The source has sent no readings for {:g} s.", limit),
                      std::to_string(event_log_->tally.events));
  }

  void emit() {
    if (event_log_->lines.empty()) return;
    outlet_->emit(event_log_->lines);
    event_log_->lines.clear();
  }

  /// It prints first: after a kill in between, a line comes twice, and never not at all.
  void store(bool is_catching_up = false) {
    emit();
    const std::vector<StoredEvent> announced = std::exchange(event_log_->announced, {});
    stored_at_ = now();
    unstored_ = is_catching_up;
    if (!state_store_) return;
    const bool has_receiver = !outlet_->wishes.events_as_lines;
    Json status = event_log_->status();
    status.update({{"source", without_credentials(request_.source)},
                   {"has_receiver", has_receiver},
                   {"threshold", threshold_},
                   {"images", model_->model()->kind() == Kind::image},
                   {"item", item_of(model_->model()->kind())},
                   {"retrains", model_->abilities.retrains},
                   {"has_cases", model_->abilities.has_cases},
                   {"stored", utc_text(stored_at_)}});
    state_store_->db().transaction([&] {
      for (const StoredEvent& event : announced) {
        if (event.body["type"] == "event") put_event(*state_store_, event);
        outlet_->post(*state_store_, event.body, model_->abilities.has_cases);
      }
      for (const auto& [key, event] : event_log_->open_events()) put_event(*state_store_, event);
      if (!announced.empty()) prune_events(*state_store_, asset_, model_->abilities.kept_events);
      scorer_->store(asset_, is_catching_up);
      feed_->store();
      state_store_->db().run("UPDATE assets SET status = ?, state = CAST(? AS BLOB) WHERE name = ?",
                             {compact(status), state(), asset_});
      const auto flag = [](bool is_set) { return is_set ? "1" : "0"; };
      state_store_->db().run(
          "UPDATE standings SET rows = ?, is_broker = ?, has_receiver = ?, has_cases = ? WHERE name = ?",
          {std::to_string(event_log_->tally.rows), flag(is_mqtt_url(request_.source)), flag(has_receiver),
           flag(model_->abilities.has_cases), asset_});
    });
    if (!announced.empty()) outlet_->emit("");
  }

  void take_new_version() {
    looked_at_ = now();
    ::futimens(claim_.get(), nullptr);  // its sign of life
    const Version latest = version_of(*state_store_, asset_);
    if (latest.number == version_.number || latest.number == refused_) return;
    std::unique_ptr<LineModel> model;
    try {
      model = at_requested_rate(load_version(*state_store_, latest, request_.neural, ctx_));
      require_watchable(*model->model());
      if (model->abilities.watches_folder != model_->abilities.watches_folder)
        throw Error(ErrorCode::bad_model, "It is for another kind of source", "");
    } catch (const Error& error) {
      refused_ = latest.number;
      return ctx_.warn(fmt::format("The watch stays with version {}. {}", version_.number, error.what()));
    }
    if (latest.fit != version_.fit) scorer_->interrupt();
    store();
    const std::string carried = state();
    version_ = latest;
    model_ = std::move(model);
    start(carried, false);
    store();
    if (request_.on_news) request_.on_news(fmt::format("Version {} is now in use.", version_.number));
  }

  void await_delivery() const {
    std::size_t left = SIZE_MAX;
    for (double deadline = HUGE_VAL; now() < deadline && !(ctx_.cancelled && ctx_.cancelled()); pause(0.02)) {
      const std::size_t before = std::exchange(left, delivery_->waiting(*state_store_));
      if (left == 0) return;
      if (left < before) deadline = now() + kFarewellSeconds;
    }
  }

  const WatchRequest request_;
  const Context& ctx_;
  std::optional<StateStore> own_state_store_;
  const StateStore* state_store_ = nullptr;  // none for a plain pipe
  double store_seconds_ = 1;
  bool has_host_feed_ = false;
  std::string asset_;
  Descriptor claim_;
  Version version_;
  std::size_t refused_ = 0;  // a version that could not be loaded
  std::unique_ptr<LineModel> model_;
  double threshold_ = 0;
  std::unique_ptr<Feed> feed_;
  std::optional<EventLog> event_log_;
  std::unique_ptr<LiveScorer> scorer_;
  std::unique_ptr<Outlet> outlet_;
  const EventDelivery* delivery_ = nullptr;  // that of the outlet, if it is the watch's own

  double heard_ = 0;  // these three are clock times: of the last readings, store and look for a new version
  double stored_at_ = 0;
  double looked_at_ = 0;
  bool unstored_ = false;
  std::size_t messages_ = 0;
};

}  // namespace

Watched watch(const WatchRequest& request, const Context& ctx) { return Watch(request, ctx).run(); }

std::unique_ptr<HostedWatch> hosted_watch(WatchRequest request, WatchHost host, const Context& ctx) {
  return std::make_unique<Watch>(std::move(request), std::move(host), ctx);
}

}  // namespace andon::line
