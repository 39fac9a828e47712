#include "scale/core/capacity/threshold.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <utility>

#include "base/statistics.hpp"

namespace joulectl::scaling {
namespace {

/// Fewer steps than this, on either side, may be chance.
constexpr int least_margin = 3;
constexpr int many_bouts = 5;

/// The share of steps that miss the SLO at the threshold, and at the ends of its range. It is under
/// a half because slow requests come in bouts: most steps look better than all requests together.
constexpr double missed_at_threshold = 1.0 / 3;
constexpr double missed_at_low = 0.2;
constexpr double missed_at_high = 0.6;

/// Each end is also widened to hold for 95% of the histories that are put together from blocks of
/// this one, drawn at random. Whole blocks are drawn, since neighbouring steps are alike.
constexpr std::size_t resamples = 200;
constexpr std::size_t resampled_blocks = 60;

struct RankedPoint {
  double load = 0;
  double latency = 0;
  bool is_missed = false;
  std::size_t block = 0;
};

struct BestRun {
  std::size_t end = 0;
  double sum = 0;
};

std::vector<RankedPoint> steady_by_load(std::span<const LoadPoint> points) {
  std::vector<RankedPoint> ranked;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const LoadPoint& point = points[i];
    if (point.kind != LoadPoint::Kind::steady) continue;
    ranked.push_back(
        {point.load, point.latency, point.is_missed, i * resampled_blocks / points.size()});
  }
  std::ranges::stable_sort(ranked, {}, &RankedPoint::load);
  return ranked;
}

/// `weights` says how often each block counts. Points of one load are never parted.
BestRun best_run(std::span<const RankedPoint> ranked, std::span<const int> weights,
                 double missed_share) {
  const double of_a_miss = 1 - 1 / missed_share;
  BestRun best;
  double sum = 0;
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    sum += (ranked[i].is_missed ? of_a_miss : 1) * weights[ranked[i].block];
    if (i + 1 < ranked.size() && ranked[i + 1].load == ranked[i].load) continue;
    if (sum > best.sum) best = {i + 1, sum};
    sum = std::max(sum, 0.0);
  }
  return best;
}

double median_along(std::span<const RankedPoint> some, double RankedPoint::* field) {
  std::vector<double> values(some.size());
  std::ranges::transform(some, values.begin(), field);
  return median_of(values);
}

/// The last few below the threshold, and the first few above it.
std::array<std::span<const RankedPoint>, 2> neighbours(std::span<const RankedPoint> ranked,
                                                       std::size_t end) {
  constexpr std::size_t few = 5;
  return {ranked.first(end).last(std::min(few, end)),
          ranked.subspan(end).first(std::min(few, ranked.size() - end))};
}

/// One bout of slowness at the highest load may have had any cause, unless latency rose towards it.
/// Where it rises slowly, most steps above the threshold may still meet the SLO, between many
/// bouts.
bool is_passed(std::span<const LoadPoint> points, std::span<const RankedPoint> below, double slo) {
  int margin = 0;
  int bouts = 0;
  bool is_in_bout = false;
  for (const LoadPoint& point : points) {
    is_in_bout = is_in_bout && point.is_missed;
    if (point.kind == LoadPoint::Kind::starting || point.load <= below.back().load) continue;
    margin += point.is_missed ? 1 : -1;
    if (point.is_missed && !std::exchange(is_in_bout, true)) ++bouts;
  }
  const bool has_risen = median_along(below, &RankedPoint::latency) > slo / 2;
  return margin >= least_margin ? bouts > 1 || has_risen : bouts >= many_bouts && has_risen;
}

/// No step had a load between the two sides, so the logarithm of latency is interpolated there.
double crossing(std::span<const RankedPoint> below, std::span<const RankedPoint> above,
                double slo) {
  const double from = std::log(median_along(below, &RankedPoint::latency) / slo);
  const double to = std::log(median_along(above, &RankedPoint::latency) / slo);
  return std::lerp(below.back().load, above.front().load,
                   from < 0 && to > 0 ? from / (from - to) : 0.5);
}

/// How far each step was from the SLO tells more than whether it met it. So a line is fitted to the
/// logarithm of latency within the range, through the medians of its halves, which outliers do not
/// move. Empty if those steps are too few or show no rise.
std::optional<double> fitted_crossing(std::span<const RankedPoint> ranked, double low, double high,
                                      double slo) {
  constexpr std::size_t fewest_to_fit = 12;
  const std::span within(std::ranges::lower_bound(ranked, low, {}, &RankedPoint::load),
                         std::ranges::upper_bound(ranked, high, {}, &RankedPoint::load));
  if (within.size() < fewest_to_fit) return std::nullopt;
  const auto lower = within.first(within.size() / 2);
  const auto upper = within.last(within.size() / 2);
  const double rise = std::log(median_along(upper, &RankedPoint::latency) /
                               median_along(lower, &RankedPoint::latency));
  const double run =
      median_along(upper, &RankedPoint::load) - median_along(lower, &RankedPoint::load);
  if (rise <= 0 || run <= 0) return std::nullopt;

  // The load at which each step would just have met the SLO.
  std::vector<double> limits(within.size());
  std::ranges::transform(within, limits.begin(), [&](const RankedPoint& one) {
    return one.load - std::log(one.latency / slo) * run / rise;
  });
  std::ranges::sort(limits);
  const auto rank =
      static_cast<std::size_t>(missed_at_threshold * static_cast<double>(limits.size()));
  return std::clamp(limits[rank], low, high);
}

std::pair<double, double> range_of(std::span<const RankedPoint> ranked, std::size_t end) {
  std::vector<double> lows{ranked[end - 1].load};
  std::vector<double> highs{ranked[end].load};
  std::mt19937 random(1);
  for (std::size_t i = 0; i < resamples; ++i) {
    std::vector<int> weights(resampled_blocks);
    for (std::size_t draw = 0; draw < resampled_blocks; ++draw)
      ++weights[random() % resampled_blocks];
    if (const std::size_t low = best_run(ranked, weights, missed_at_low).end; low > 0)
      lows.push_back(ranked[low - 1].load);
    const auto next =
        std::ranges::find_if(ranked.subspan(best_run(ranked, weights, missed_at_high).end),
                             [&](const RankedPoint& one) { return weights[one.block] > 0; });
    highs.push_back(next == ranked.end() ? ranked.back().load : next->load);
  }
  std::ranges::sort(lows);
  std::ranges::sort(highs, std::greater());
  return {std::min(lows[lows.size() / 20], ranked[end - 1].load),
          std::max(highs[highs.size() / 20], ranked[end].load)};
}

}  // namespace

std::optional<Threshold> find_threshold(std::span<const LoadPoint> points, double slo) {
  const std::vector<RankedPoint> ranked = steady_by_load(points);
  const auto [end, margin] =
      best_run(ranked, std::vector(resampled_blocks, 1), missed_at_threshold);
  if (margin < least_margin) return std::nullopt;
  const auto [below, above] = neighbours(ranked, end);
  if (above.empty() || !is_passed(points, below, slo)) {
    const double proven = ranked[end - least_margin].load;  // a stray reading or two prove nothing
    return Threshold{proven, proven, std::nullopt, margin};
  }
  const auto [low, high] = range_of(ranked, end);
  return Threshold{fitted_crossing(ranked, low, high, slo).value_or(crossing(below, above, slo)),
                   low, high, margin};
}

}  // namespace joulectl::scaling
