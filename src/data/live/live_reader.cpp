#include "data/live/live_reader.hpp"

namespace andon::data {
namespace {

constexpr double kUsualTolerance = 0.5;  // seconds
constexpr double kGraceSeconds = 1;

double tolerance_for(const Schema& schema, double time_step) {
  if (schema.time && schema.time->pivot_tolerance) return *schema.time->pivot_tolerance;
  return time_step > 0 ? time_step / 2 : kUsualTolerance;
}

std::vector<std::string> column_names(const Schema& schema) { return NameIndex::of(schema.columns).names(); }

}  // namespace

LiveReader::LiveReader(const Schema& schema, bool ordered, double time_step, double lateness, const Context& ctx)
    : messages_(schema, ctx),
      pivot_(tolerance_for(schema, time_step)),
      lateness_(lateness),
      sequencer_(ordered, lateness, pivot_.tolerance()) {}

bool LiveReader::take(std::string_view topic, std::string_view text, double now) {
  std::optional<LiveRow> row = messages_.read(topic, text);
  if (!row) return false;
  if (!row->tag) row->number = ++numbered_;
  if (row->tag && std::isnan(row->time)) row->time = now;
  sequencer_.add(std::move(*row), in_order_);
  gather();
  return true;
}

void LiveReader::rest(double seconds) {
  if (seconds < lateness_ + kGraceSeconds) return;
  sequencer_.flush(in_order_);
  gather();
  if (seconds >= lateness_ + kGraceSeconds + pivot_.tolerance()) add(pivot_.flush());
}

void LiveReader::gather() {
  for (; !in_order_.empty(); in_order_.pop_front()) {
    LiveRow& row = in_order_.front();
    if (row.tag) {
      add(pivot_.add(row.time, *row.tag, row.values[0]));
    } else {
      rows_.push_back(std::move(row));
    }
  }
}

void LiveReader::add(const std::optional<Pivot::Instant>& instant) {
  if (!instant) return;
  rows_.push_back({.number = ++numbered_, .time = instant->time, .values = instant->values});
  rows_.back().values.resize(schema().columns.size(), NAN);
}

void LiveReader::save(Writer out) const {
  out.count("numbered", numbered_);
  out.texts("columns", column_names(schema()));
  messages_.save(out.child("messages"));
  sequencer_.save(out.child("sequencer"));
  pivot_.save(out.child("pivot"));
}

void LiveReader::load(const Reader& in) {
  numbered_ = in.count("numbered");
  messages_.load(in.child("messages"));
  if (in.texts("columns") != column_names(schema())) return;
  sequencer_.load(in.child("sequencer"), schema().columns.size());
  pivot_ = Pivot::load(in.child("pivot"));
}

}  // namespace andon::data
