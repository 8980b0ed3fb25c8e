#include "engine/model.hpp"

namespace andon {

void ScoreResult::set_verdict(Verdict of_rows) {
  verdict = std::move(of_rows);
  for (const Source& source : sources) verdict.add_unread(source.unread_rows);
}

void Session::push(const Table& /*rows*/, OutputSink& /*sink*/, const Context& /*ctx*/) {
  throw Error(ErrorCode::bad_data, "The model does not take rows", "");
}

void Session::push_file(const ItemFile& /*file*/, OutputSink& /*sink*/, const Context& /*ctx*/) {
  throw Error(ErrorCode::bad_data, "The model takes rows, and no images or recordings", "");
}

std::vector<float> Model::plain_scores(const Frame& /*frame*/, const Context& /*ctx*/) const {
  throw Error(ErrorCode::bad_usage, "The model does not score plain rows", "");
}

ScoreResult Model::score(const std::string& path, const ReadOptions& options, OutputSink& sink,
                         const Context& caller) const {
  if (options.edges && kind() != Kind::graph)
    throw Error(ErrorCode::bad_usage, "The model was not fitted on a graph", "Leave out --edges");
  ScoreResult result;
  score_source(path, options, sink, result, recording_warnings(caller, result.warnings));
  return result;
}

void Model::score_source(const std::string& path, const ReadOptions& options, OutputSink& sink, ScoreResult& result,
                         const Context& ctx) const {
  TableStream stream(path, inputs(), options, ctx);
  const std::unique_ptr<Session> session = start();
  while (const std::optional<Table> part = stream.next()) session->push(*part, sink, ctx);
  session->flush(Lull::input_ended, sink, ctx);
  result.sources = {stream.source()};
  session->conclude(result, sink, ctx);
}

}  // namespace andon
