// The test that a new version must pass: it catches every confirmed fault, and alarms no more on healthy data.
#pragma once

#include "monitor/event_store.hpp"
#include "monitor/history.hpp"
#include "monitor/versions.hpp"

namespace andon::monitor {

/// By row: in no confirmed fault or downtime, nor, unless the user `vouches`, in a notable event without an answer.
std::vector<bool> healthy_among(const Home& home, const std::string& asset, const KeptRows& rows, bool vouches);

/// An asset's kept rows, with what the operator has said of them.
struct Dossier {
  struct Fault {
    std::string title;
    KeptRows rows;          // after some that lead up to it
    std::size_t begin = 0;  // of its own
  };

  Dossier(const Home& home, const std::string& asset, const Schema& schema);

  KeptRows history;
  std::vector<bool> healthy;
  std::vector<Fault> faults;
};

/// Copies the event's rows out of the history, which will not keep them. False if it has them no longer.
bool keep_rows_of(const Home& home, const StoredEvent& event, const Schema& schema);

/// From a fresh start.
Judgement replay(const Model& model, const Table& table, const Context& ctx);

struct Trial {
  std::vector<std::pair<std::string, bool>> faults;  // each one's title, and whether it was caught
  std::size_t healthy = 0;
  std::size_t alarms = 0;  // among those
};

Trial try_model(const Home& home, const std::string& asset, const LineModel& model, const Context& ctx);
/// `alarms` are the model's on the history.
Trial try_model(const Dossier& dossier, const Model& model, std::span<const std::uint8_t> alarms, const Context& ctx);

/// Sets `promoted` and `reason`.
Version decided(Version version, const Trial& old, const Trial& young);

/// The asset's version with these bytes. If it has none, they become one, which is promoted if it passes.
Version adopt(const Home& home, const std::string& asset, std::string_view bytes, const std::string& origin,
              const NeuralOptions& options, const Context& ctx);

}  // namespace andon::monitor
