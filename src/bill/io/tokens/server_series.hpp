// Reads the counters of LLM servers, hour by hour, with each restart that falls between two
// samples.
#pragma once

#include <set>

#include "bill/core/tokens/counter_growth.hpp"
#include "bill/core/tokens/token_records.hpp"
#include "bill/io/prometheus/ledger_query.hpp"
#include "bill/io/prometheus/window_reader.hpp"
#include "measure/core/llm/server_metrics.hpp"

namespace joulectl::billing {

/// A server's process. A pod may have several, on different ports.
struct ServerProcess {
  ClusterPod pod;
  std::string instance;
  std::string container;

  auto operator<=>(const ServerProcess&) const = default;
};

/// A counter, whichever Prometheus servers and jobs scraped it.
struct CounterName {
  ServerProcess process;
  std::string model;
  std::vector<std::string> own_labels;  ///< Those that the server gave it, as `name=value`.

  auto operator<=>(const CounterName&) const = default;
};

struct ServerCounter {
  WindowReadings readings;
  std::string job;
  bool is_prefill = false;
};

using ServerCounters = std::map<CounterName, ServerCounter>;

class ServerSeries {
 public:
  /// The windows before the range, which only tell where each counter stood at its start.
  static constexpr std::size_t windows_before = 2;

  /// The client and the query must outlive it. Some libraries and collectors write the colon in a
  /// metric's name as an underscore, which `colon` then is.
  ServerSeries(PrometheusClient& client, const LedgerQuery& query, char colon);

  /// Those before the range, and then each hour of it.
  [[nodiscard]] const std::vector<Period>& windows() const { return windows_; }

  Result<ServerCounters> read_counter(const LlmMetric& metric);

  /// Its readings tell only in which windows there was a sample. Read it before the counters: its
  /// labels tell which of theirs came from the scrape.
  Result<ServerCounters> read_gauge(const LlmMetric& metric);

  /// Each counter's samples in one window. A counter that several jobs scrape comes several times.
  Result<std::vector<std::pair<CounterName, RangeSeries>>> read_samples(const LlmMetric& metric,
                                                                        std::size_t window);

 private:
  using Readings = std::map<SeriesLabels, std::map<std::size_t, WindowReading>>;
  using PointVisitor = std::function<void(const SeriesLabels&, std::size_t window, double value)>;

  [[nodiscard]] std::string selector(const LlmMetric& metric, std::string_view more = {}) const;
  [[nodiscard]] ServerProcess process_of(const SeriesLabels& labels) const;
  [[nodiscard]] CounterName name_of(const SeriesLabels& labels) const;
  void find_custom_labels(const Readings& counters);
  [[nodiscard]] ServerCounters joined(const Readings& readings) const;
  Result<> read_windows(const WindowReader::Query& query, std::size_t first,
                        const PointVisitor& visit);
  Result<Readings> read_last_values(const LlmMetric& metric);
  Result<std::vector<RangeSeries>> samples_of(const std::string& selector, std::size_t window);

  const LedgerQuery& query_;
  char colon_;
  WindowReader reader_;
  std::vector<Period> windows_;
  std::map<std::pair<ServerProcess, std::string>, std::set<std::string>>
      gauge_labels_;  ///< By job.
  std::map<ServerProcess, std::set<std::string>> custom_labels_;
};

}  // namespace joulectl::billing
