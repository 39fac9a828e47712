#include "bill/core/tokens/token_records.hpp"

#include <algorithm>
#include <cmath>

namespace joulectl::billing {
namespace {

auto first_ending_after(const std::vector<TokenStep>& steps, WallTime time) {
  return std::ranges::partition_point(steps,
                                      [&](const TokenStep& one) { return one.period.end <= time; });
}

const TokenStep* overlapping(const std::vector<TokenStep>& steps, const Period& period) {
  const auto next = first_ending_after(steps, period.start);
  return next != steps.end() && next->period.start < period.end ? &*next : nullptr;
}

}  // namespace

TokenCounts TokenCounts::part(double from, double to) const {
  const auto of_count = [&](std::int64_t count) -> std::int64_t {
    const auto whole = static_cast<double>(count);
    return std::llround(whole * to) - std::llround(whole * from);
  };
  TokenCounts result{of_count(input), of_count(output)};
  if (cached) result.cached = of_count(*cached);
  if (prefill_seconds) result.prefill_seconds = *prefill_seconds * (to - from);
  if (decode_seconds) result.decode_seconds = *decode_seconds * (to - from);
  return result;
}

const TokenStep* TokenRecords::add(const TokenSource& source, const TokenStep& step) {
  std::vector<TokenStep>& steps = by_source_[source];
  if (const TokenStep* known = overlapping(steps, step.period)) return known;
  steps.insert(first_ending_after(steps, step.period.start), step);
  return nullptr;
}

bool TokenRecords::fill_from(const TokenRecords& more) {
  bool has_grown = false;
  for (const auto& [source, steps] : more.by_source_) {
    const auto in_other_role = by_source_.find({source.pod, source.model, !source.is_prefill});
    for (const TokenStep& step : steps) {
      if (in_other_role != by_source_.end() &&
          overlapping(in_other_role->second, step.period) != nullptr)
        continue;
      has_grown = add(source, step) == nullptr || has_grown;
    }
  }
  return has_grown;
}

TokenRecords TokenRecords::within(const Period& range) const {
  TokenRecords inside;
  inside.remarks = remarks;
  for (const auto& [source, steps] : by_source_) {
    for (const auto& [period, counts] : steps) {
      const Period kept = period.within(range);
      if (kept.empty()) continue;
      const auto share = [&whole = period](WallTime time) {
        return to_seconds(time - whole.start) / to_seconds(whole.length());
      };
      inside.add(source, {kept, counts.part(share(kept.start), share(kept.end))});
    }
  }
  return inside;
}

}  // namespace joulectl::billing
