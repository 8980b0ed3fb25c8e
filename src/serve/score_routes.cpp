#include "report/output_json.hpp"
#include "serve/datasets.hpp"
#include "serve/server_state.hpp"

namespace andon::serve {

void add_score_routes(Handlers& handlers, ServerState& server) {
  handlers["score"] = handlers["scoreWithVersion"] = [&server](const Call& call) {
    constexpr std::size_t kMostScoredBytes = 64 * kMebibytes;
    const line::StateStore state_store = server.state_store();
    const auto found = server.model(call);
    const Upload upload(state_store, call, std::min(kMostScoredBytes, server.most_upload_bytes()));
    return server.in_turn([&](const Context& ctx) {
      const api::Request given = api::with_fields({}, call.fields);
      const RunRequest request = with_dataset(given.run, state_store, upload.id());
      Output output;
      ScoreResult result = as_requested(found.second, given)->score(request.data, request.read, output, ctx);
      for (std::string& warning : result.warnings) warning = without_folders(warning, state_store.folder());
      Json reply{{"model", call.path.at("name")}, {"version", found.first.number},      {"summary", result.summary},
                 {"found", result.verdict.found}, {"clear", result.verdict.is_clear()}, {"warnings", result.warnings}};
      for (const OutputTable& table : output.tables) {
        Json& lines = reply[table.name] = Json::array();
        for (std::size_t i = 0; i < table.size; ++i) lines.push_back(line_json(table, i));
      }
      return reply;
    });
  };
}

}  // namespace andon::serve
