// What all of a FeedbackHandler's calls share: one step, stored whole or not at all, and the reply that tells of it.
#pragma once

#include "line/feedback.hpp"

namespace andon::line {

/// What an answer keeps from being raised.
struct Silenced {
  std::vector<std::string> sentences;
  std::vector<Json> earlier;  // the stored cases or events that it would have kept quiet

  void add(const StoredCase& stored);
  /// Adds the notable events, but for that of id `own`, in which only the old version alarms.
  void add_events(const Asset& asset, const PromotionTest& old, const PromotionTest& young, const std::string& own);
};

class Answering {
 public:
  /// Throws NotFound for the asset, and ErrorCode::bad_usage for the note or the handler's `by`.
  Answering(const FeedbackHandler& handler, const std::string& asset_name, std::string_view action,
            const std::string& note);

  /// These two give the version in use. The first call waits for any other change of the asset's versions.
  const Version& in_use();
  const LineModel& before();
  /// Whether the version in use has the fit that raised the event.
  bool has_fit_of(const StoredEvent& event);
  /// Gives the version that `after` would be, with whether it passes the promotion test. It notes what that silences.
  Version tried(std::string origin, const LineModel& after, const StoredEvent* pending);

  Json preview(const std::string& text) const;
  Json refusal(const std::string& reason);
  /// Stores a step that says `record`, with whatever `work` stores. The reply's text starts with `outcome`.
  Json commit(const std::string& record, const std::string& outcome, const std::function<void(const Step&)>& work);
  /// Call these two inside `work`, after the answers are stored, since the model is taught those too.
  std::size_t add_version(LineModel& after, Version version);
  void add_version_if_changed(LineModel& after, const std::string& origin);

  const Asset asset;
  Silenced silenced;

 private:
  Json reply(Json json, const std::string& text) const;
  void teach_stored(LineModel& after, const std::string& fit) const;

  const FeedbackHandler& handler_;
  Step step_;
  Descriptor claim_;
  std::optional<Version> in_use_;
  std::unique_ptr<LineModel> before_;
  std::optional<Version> added_;
};

/// Throws ErrorCode::bad_usage.
void require_short(const char* field, const std::string& text, std::size_t most);

// These give a case's life after a person's step.

CaseLife answered(const StoredCase& stored, const Step& step, std::string_view status);
/// It reopens if it gets worse, or lasts for more than `most_rows`.
CaseLife dismissed(const StoredCase& stored, const Step& step, std::size_t most_rows);
CaseLife confirmed(const StoredCase& stored, const Step& step, const std::string& name);

/// Reopens the silenced cases that neither these lessons keep quiet, nor a retraining has learnt as normal.
void reopen_unsilenced(const StateStore& state_store, const Step& step, const LearntFeedback& lessons);

}  // namespace andon::line
