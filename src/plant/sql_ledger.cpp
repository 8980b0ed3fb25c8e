#include "plant/sql_ledger.hpp"

namespace andon::plant {
namespace {

constexpr std::size_t kMostSpans = 32;

}  // namespace

void SqlLedger::Checksum::operator+=(const Checksum& other) {
  lines += other.lines;
  sum += other.sum;
}

SqlLedger::SqlLedger(const Json& stored) {
  for (const Json& span : stored) spans_.push_back({{span[0], span[1]}, {span[2], span[3]}});
}

Json SqlLedger::json() const {
  Json spans = Json::array();
  for (const Span& span : spans_) spans.push_back({span.period.from, span.period.to, span.read.lines, span.read.sum});
  return spans;
}

void SqlLedger::append(const Period& period, const Checksum& checksum) {
  spans_.push_back({period, checksum});
  if (spans_.size() <= kMostSpans) return;
  // It joins the two that are shortest for their age.
  std::size_t best = 0;
  double least = HUGE_VAL;
  double later = 1;
  for (std::size_t i = spans_.size() - 1; i > 0; --i) {
    const double share = static_cast<double>(spans_[i - 1].read.lines + spans_[i].read.lines) / later;
    if (share <= least) std::tie(best, least) = std::pair(i, share);
    later += static_cast<double>(spans_[i].read.lines);
  }
  spans_[best - 1].period.to = spans_[best].period.to;
  spans_[best - 1].read += spans_[best].read;
  spans_.erase(spans_.begin() + static_cast<std::ptrdiff_t>(best));
}

std::optional<SqlLedger::Difference> SqlLedger::audit(SqlTable& table) {
  if (spans_.empty()) return {};
  turn_ = turn_ % spans_.size() + 1;
  Span& span = spans_[spans_.size() - turn_];
  const SqlTable::Page page = table.page_of({span.audited_to, span.period.to});
  for (const SqlTable::Line& own : page.lines) span.found.add(own.digest());
  span.audited_to = page.next.value_or(span.period.from);
  if (page.next) return {};
  const Checksum before = std::exchange(span.read, std::exchange(span.found, {}));
  if (span.read.lines < before.lines || span.read.sum == before.sum) return {};
  return Difference{span.period, span.read.lines - before.lines};
}

}  // namespace andon::plant
