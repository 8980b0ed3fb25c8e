#include "plant/part_check.hpp"

#include <algorithm>
#include <utility>

namespace andon::plant {
namespace {

constexpr double kOverdueSeconds = 60;  // past the timeout, for which a camera may still save a part's picture

}  // namespace

void PartCheck::add_picture(std::uint16_t part, bool is_good, double arrival, double now) {
  settle(now);
  if (part == 0 || arrival < start_) return;
  Use& last = uses_[part];
  const bool was_owed =
      last.ended >= 0 && last.picture < last.opened && arrival < last.ended + timeout_ + kOverdueSeconds;
  last.picture = std::max(last.picture, arrival);
  // The picture that the number's last part never got may be either part's, so it can reject and cannot pass.
  if (arrival < last.ended || (was_owed && is_good)) return;
  if (part == part_) {
    apply({part, is_good, arrival});
  } else {
    early_.push_back({part, is_good, arrival});
  }
}

PartCheck::Verdict PartCheck::verdict_on(std::uint16_t part, double now) {
  settle(now);
  if (part == part_) return verdict_;
  Use& ending = uses_[std::exchange(part_, part)];
  ending = {opened_, now, ending.picture};
  triggered_ = now;
  opened_ = std::max(now - timeout_, uses_[part].ended);
  verdict_ = kPending;
  for (const Picture& picture : early_) {
    if (picture.part == part) apply(picture);
  }
  std::erase_if(early_, [&](const Picture& picture) { return picture.part == part; });
  return verdict_;
}

void PartCheck::apply(const Picture& picture) {
  if (picture.arrival >= opened_ && (verdict_ == kPending || verdict_ == kGood))
    verdict_ = picture.is_good ? kGood : kNotGood;
}

void PartCheck::settle(double now) {
  if (part_ != 0 && verdict_ == kPending && triggered_ < now - timeout_) verdict_ = kTooLate;
  while (!early_.empty() && early_.front().arrival < now - timeout_) early_.pop_front();
}

}  // namespace andon::plant
