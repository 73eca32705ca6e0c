#include "ingest/formats/survey.h"

#include <bit>

#include "ingest/formats/continuation.h"
#include "ingest/records/ascii.h"

namespace columnar::ingest {

void Survey::Add(std::string_view line) {
  if (Trimmed(line).empty()) return;
  const std::optional<WrittenTime> time = FindTime(line, time_format_, kTimeReach);
  const bool is_leading = time && IsLeadingTime(line, *time);
  if (!is_leading && (Indentation(line) > 0 || IsPartOfTrace(line))) return;
  ++lines_;
  if (!time) return;
  if (first_timed_line_.empty()) first_timed_line_ = line;
  const auto layout = static_cast<size_t>(time->layout);
  ++(is_leading ? leading_times_ : inner_times_[layout]);
  // What comes before a time may look like mere punctuation in some lines, and not in others.
  if (time->begin > 1) ++later_times_[layout];
  // A date in a message may be in another order than the log's own.
  if (time->layout == WrittenTime::Layout::kNumbers && (is_leading || leading_times_ == 0)) {
    orders_ &= time->PossibleOrders();
    ++numeric_dates_;
  }
}

InnerLayouts Survey::inner_layouts() const {
  InnerLayouts layouts;
  for (size_t layout = 0; layout < layouts.size(); ++layout) {
    layouts[layout] =
        lines_ > 0 && 2 * later_times_[layout] >= lines_ && 50 * inner_times_[layout] >= lines_;
  }
  layouts.set(static_cast<size_t>(WrittenTime::Layout::kStated));
  return layouts;
}

bool Survey::is_order_open() const { return numeric_dates_ > 0 && std::popcount(orders_) > 1; }

}  // namespace columnar::ingest
