// Matches a PLC's trigger with the verdict on its picture, whichever comes first. A PLC uses its numbers again, so a
// picture belongs to a part by its number and by the time at which it arrived, however much later it is scored.
#pragma once

#include <cstdint>
#include <deque>
#include <map>

namespace andon::plant {

/// All times are seconds on one clock.
class PartCheck {
 public:
  enum Verdict : std::uint16_t { kPending, kGood, kNotGood, kTooLate };

  /// A picture from before `start` may be of a part that an earlier check was asked about.
  PartCheck(double timeout, double start) : timeout_(timeout), start_(start) {}

  void add_picture(std::uint16_t part, bool is_good, double arrival, double now);
  /// Gives the verdict on the part that the PLC has written last. 0 is no part.
  Verdict verdict_on(std::uint16_t part, double now);

 private:
  /// The last use of a number that has ended, and the number's latest picture.
  struct Use {
    double opened = 0;  // the pictures that arrive from then to its end are its own
    double ended = -1;
    double picture = -1;
  };
  struct Picture {
    std::uint16_t part;
    bool is_good;
    double arrival;
  };

  void settle(double now);
  void apply(const Picture& picture);

  double timeout_;
  double start_;
  std::uint16_t part_ = 0;
  double triggered_ = 0;
  double opened_ = 0;
  Verdict verdict_ = kPending;
  std::map<std::uint16_t, Use> uses_;
  std::deque<Picture> early_;
};

}  // namespace andon::plant
