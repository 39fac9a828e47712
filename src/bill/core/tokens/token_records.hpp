// What each pod's LLM server counted, step by step.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/core/period.hpp"

namespace joulectl::billing {

struct TokenCounts {
  std::int64_t input = 0;  ///< With the cached ones.
  std::int64_t output = 0;
  std::optional<std::int64_t> cached;
  std::optional<double> prefill_seconds;
  std::optional<double> decode_seconds;

  [[nodiscard]] std::int64_t tokens() const { return input + output; }
  [[nodiscard]] bool is_timed() const { return prefill_seconds && decode_seconds; }

  /// What lies between two shares of it, from 0 to 1. Parts that adjoin sum to the whole exactly.
  [[nodiscard]] TokenCounts part(double from, double to) const;

  bool operator==(const TokenCounts&) const = default;
};

struct ClusterPod {
  std::string cluster;
  std::string pod_namespace;
  std::string pod;

  auto operator<=>(const ClusterPod&) const = default;
};

/// One model in one pod, with all its engines.
struct TokenSource {
  ClusterPod pod;
  std::string model;        ///< Empty if the server does not say. It is then named as its workload.
  bool is_prefill = false;  ///< It reads prompts, which other pods then answer.

  auto operator<=>(const TokenSource&) const = default;
};

struct TokenStep {
  Period period;
  TokenCounts counts;  ///< A server that was up and idle has a step of zeros.

  bool operator==(const TokenStep&) const = default;
};

class TokenRecords {
 public:
  /// Each source's steps are in order of time, and do not overlap.
  using BySource = std::map<TokenSource, std::vector<TokenStep>>;

  /// If the source has a step for any of that time, that one stays and is returned. Otherwise null.
  const TokenStep* add(const TokenSource& source, const TokenStep& step);

  /// Adds those of `more` that are for other times, and says whether there were any. A pod's role
  /// is told from its counts, so two readings of one time may differ in it.
  bool fill_from(const TokenRecords& more);

  /// A step that is partly inside is cut in proportion to time.
  [[nodiscard]] TokenRecords within(const Period& range) const;

  [[nodiscard]] const BySource& by_source() const { return by_source_; }
  [[nodiscard]] bool empty() const { return by_source_.empty(); }

  std::vector<std::string> remarks;  ///< On where they came from. They name no pod and no model.

 private:
  BySource by_source_;
};

}  // namespace joulectl::billing
