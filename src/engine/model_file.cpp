#include "engine/model_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "baseline/baseline.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/parsing.hpp"
#include "core/version.hpp"

namespace andon {
namespace {

constexpr std::string_view kSignature = "andon-model ";
constexpr std::size_t kMostBytes = std::size_t{4} << 30U;

/// For a model from before its schema said which columns hold their value or are sparse.
void derive_reporting(DetectorModel& model) {
  constexpr std::size_t kHoldingRows = 10;
  for (std::size_t input = 0; input < model.encoder.size(); ++input) {
    const Encoder::InputStatistics& statistics = model.encoder.statistics(input);
    ColumnSpec& spec = model.schema.columns[model.encoder.column(input)];
    spec.sparse = statistics.gap_share > 0.5;
    spec.holds = model.kind == Kind::series && statistics.gap_share < 0.01 && spec.type != ColumnType::counter &&
                 (statistics.longest_still == 0 || statistics.longest_still >= kHoldingRows);
  }
}

}  // namespace

Kind saved_kind(const Reader& in) {
  const std::optional<Kind> kind = kind_named(in.text("kind"));
  Reader::require(kind.has_value(), "kind");
  return *kind;
}

DetectorModel detector_model_in(const Reader& in) {
  const Schema schema = Schema::load(in.child("schema"));
  DetectorModel model{.kind = saved_kind(in),
                      .schema = schema,
                      .encoder = Encoder(in.child("encoder"), schema),
                      .longest_pause = in.number("longest_pause"),
                      .calibration = Calibration::load(in.child("calibration")),
                      .false_alarm_rate = in.number("false_alarm_rate"),
                      .correlation_rows = in.number("correlation_rows"),
                      .independent_rows = in.number("independent_rows"),
                      .lessons = LearntFeedback::load(in, schema.columns.size(), 2 * schema.columns.size())};
  if (!in.child("schema").list("columns").front().has("holds")) derive_reporting(model);
  if (model.kind == Kind::graph) model.nodes.emplace(in.child("nodes"), schema);
  if (in.has("calendar")) model.calendar = Calendar(in.child("calendar"), schema.columns.size());
  if (model.kind == Kind::series) {
    model.baseline =
        std::make_shared<const Baseline>(in.has("baseline") ? Baseline::load(in.child("baseline"), schema)
                                                            : Baseline::bare(schema, model.encoder.time_step()));
  }
  model.switches = Switches(in.child("switches"), model.encoder.size());
  for (const Reader& member : in.list("members")) {
    model.members.push_back(Member::load(member, model.kind, model.encoder.size()));
  }
  Reader::require(!model.members.empty(), "members");
  require_valid_rate(model.false_alarm_rate);
  for (const double rows : {model.correlation_rows, model.independent_rows}) {
    Reader::require(rows >= 1 && rows < 1e9, "independent_rows");
  }
  return model;
}

Writer model_archive(Kind kind) {
  Writer out;
  out.text("andon", version());
  out.text("kind", name_of(kind));
  return out;
}

Writer model_archive(Kind kind, const Schema& schema, const Encoder& encoder) {
  Writer out = model_archive(kind);
  schema.save(out.child("schema"));
  encoder.save(out.child("encoder"));
  return out;
}

std::string serialise(const DetectorModel& model) {
  Writer out = model_archive(model.kind, model.schema, model.encoder);
  if (model.nodes) model.nodes->save(out.child("nodes"));
  out.number("longest_pause", model.longest_pause);
  if (!model.calendar.empty()) model.calendar.save(out.child("calendar"));
  model.switches.save(out.child("switches"));
  for (const Member& member : model.members) member.save(out.append("members"));
  model.calibration.save(out.child("calibration"));
  out.number("false_alarm_rate", model.false_alarm_rate);
  out.number("correlation_rows", model.correlation_rows);
  out.number("independent_rows", model.independent_rows);
  model.lessons.save(out);
  if (model.baseline) model.baseline->save(out.child("baseline"));
  return sealed(out);
}

std::string sealed(const Writer& out) {
  const std::string archive = out.serialise();
  return fmt::format("{}{} {}\n", kSignature, kModelFormat, sha256(archive)) + archive;
}

void unseal(std::string_view bytes, const std::string& name, const std::function<void(const Reader&)>& read) {
  if (!bytes.starts_with(kSignature)) {
    throw Error(ErrorCode::bad_model, name + " is not an Andon model", "Give the model.andon that `andon run` wrote");
  }
  const std::string_view header = bytes.substr(0, bytes.find('\n'));
  int format = 0;
  std::from_chars(header.data() + kSignature.size(), header.data() + header.size(), format);
  if (format > kModelFormat) {
    throw Error(ErrorCode::bad_model,
                fmt::format("{} has format {}, which is newer than this Andon's {}", name, format, kModelFormat),
                "Upgrade Andon, or fit the model again with this version");
  }
  const std::string_view archive = bytes.substr(std::min(header.size() + 1, bytes.size()));
  if (format < 1 || header != fmt::format("{}{} {}", kSignature, format, sha256(archive))) {
    throw Error(ErrorCode::bad_model, name + " is damaged: its checksum does not match",
                "Copy it again, or fit the model again with `andon run`");
  }
  try {
    read(Reader(archive));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::unavailable) throw error.in(name);
    throw Error(ErrorCode::bad_model, name + " cannot be loaded",
                fmt::format("{} Upgrade Andon if a newer one wrote it, or fit the model again", error.what()));
  }
}

std::string read_model_file(const std::string& path) { return read_file(path, kMostBytes, ErrorCode::bad_model); }

}  // namespace andon
