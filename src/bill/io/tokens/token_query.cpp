#include "bill/io/tokens/token_query.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "bill/core/tokens/prefill_pods.hpp"
#include "bill/io/tokens/server_starts.hpp"

namespace joulectl::billing {
namespace {

/// What a model's counters in one pod grew by in one window. Empty: the pod has no such counter.
struct CounterSums {
  using Field = std::optional<double> CounterSums::*;

  std::optional<double> input;
  std::optional<double> output;
  std::optional<double> cached;
  std::optional<double> cache_hits;
  std::optional<double> cache_queries;
  std::optional<double> prefill_seconds;
  std::optional<double> decode_seconds;
  std::optional<double> requests;

  /// The first window that this growth may be from, after some that had no samples.
  std::size_t since = SIZE_MAX;

  [[nodiscard]] TokenCounts counts(const LlmServerMetrics& server) const {
    std::optional<double> from_cache = cached ? cached : cache_hits;
    if (!cached && cache_hits && cache_queries > 0)
      from_cache = input.value_or(0) * *cache_hits / cache_queries.value_or(1);
    TokenCounts result{std::llround(input.value_or(0)), std::llround(output.value_or(0)),
                       std::nullopt, prefill_seconds, decode_seconds};
    if (server.input_leaves_out_cached) result.input += std::llround(from_cache.value_or(0));
    if (from_cache) result.cached = std::min<std::int64_t>(std::llround(*from_cache), result.input);
    return result;
  }
};

class ServerReader {
 public:
  ServerReader(ServerSeries& series, const LlmServerMetrics& server)
      : series_(series), server_(server) {}

  /// Returns how many processes were running before they were scraped.
  Result<std::size_t> add_to(TokenRecords& records) {
    // Some servers have no counter until their first request.
    const auto waiting = series_.read_gauge(server_.waiting);
    if (!waiting) return fail(waiting.error());
    const auto input = series_.read_counter(server_.input_tokens);
    if (!input) return fail(input.error());
    if (input->empty() && waiting->empty()) return 0;
    auto older = find_older_processes(series_, server_.input_tokens, {&*input, &*waiting});
    if (!older) return fail(older.error());
    older_ = std::move(*older);

    add(*waiting, nullptr);
    add(*input, &CounterSums::input);
    for (const auto& [metrics, field] : other_counters()) {
      if (auto added = read_renamed(metrics, field); !added) return fail(added.error());
    }
    mark_prefill_pods(records.remarks);
    for (const auto& [key, windows] : sums_) add_steps(key, windows, records);
    if (server_.input_leaves_out_cached && std::ranges::any_of(sums_, lacks_cached)) {
      records.remarks.push_back(fmt::format(
          "Older versions of {} count no input that came from their cache, so their clients were "
          "told of more.",
          server_.server));
    }
    return older_.size();
  }

 private:
  using PodModel = std::pair<ClusterPod, std::string>;
  using SumsByPod = std::map<PodModel, std::map<std::size_t, CounterSums>>;

  static bool lacks_cached(const SumsByPod::value_type& pod) {
    return !pod.second.begin()->second.cached;
  }

  [[nodiscard]] std::vector<std::pair<RenamedLlmMetric, CounterSums::Field>> other_counters()
      const {
    return {{{server_.output_tokens}, &CounterSums::output},
            {{server_.cached_tokens}, &CounterSums::cached},
            {server_.cache_hits, &CounterSums::cache_hits},
            {server_.cache_queries, &CounterSums::cache_queries},
            {{server_.prefill_seconds}, &CounterSums::prefill_seconds},
            {{server_.decode_seconds}, &CounterSums::decode_seconds},
            {{server_.finished_requests}, &CounterSums::requests}};
  }

  /// For some versions, a server has a counter under both of its names.
  Result<> read_renamed(const RenamedLlmMetric& names, CounterSums::Field field) {
    ServerCounters all;
    for (const LlmMetric& metric : names) {
      auto counters = series_.read_counter(metric);
      if (!counters) return fail(counters.error());
      all.merge(*counters);
    }
    add(all, field);
    return {};
  }

  void add(const ServerCounters& counters, CounterSums::Field field) {
    for (const auto& [name, counter] : counters) {
      if (counter.readings.empty()) continue;
      if (counter.is_prefill) prefill_pods_.insert(name.process.pod);
      const std::size_t first = counter.readings.begin()->first;
      const auto older = older_.find(name.process);
      const bool starts_at_zero = older == older_.end() || first > older->second;
      std::size_t since = first;
      for (const auto& [window, growth] : growth_of(counter.readings, starts_at_zero)) {
        const std::size_t from = std::exchange(since, window + 1);
        if (window < ServerSeries::windows_before) continue;
        CounterSums& sums = sums_[{name.process.pod, name.model}][window];
        if (field == nullptr) continue;
        sums.*field = (sums.*field).value_or(0) + growth;
        if (growth > 0) sums.since = std::min(sums.since, from);
      }
    }
  }

  void mark_prefill_pods(std::vector<std::string>& remarks) {
    RequestsBySource finished;
    for (const auto& [key, windows] : sums_) {
      auto& of_source = finished[{key.first, key.second}];
      for (const auto& [window, sums] : windows) {
        of_source[window] = {sums.requests.value_or(0), sums.input.value_or(0),
                             sums.output.value_or(0)};
      }
    }
    const std::size_t labelled = prefill_pods_.size();
    for (const TokenSource& source : find_prefill_sources(finished))
      prefill_pods_.insert(source.pod);
    if (prefill_pods_.size() == labelled) return;
    remarks.push_back(fmt::format(
        "Some {} pods wrote one token for each request, and other pods of their model got the same "
        "requests. The first count as prefill pods.",
        server_.server));
  }

  void add_steps(const PodModel& key, const std::map<std::size_t, CounterSums>& windows,
                 TokenRecords& records) const {
    const TokenSource source{key.first, key.second, prefill_pods_.contains(key.first)};
    std::size_t free = ServerSeries::windows_before;
    for (const auto& [window, sums] : windows) {
      const std::size_t first = std::clamp(sums.since, std::exchange(free, window + 1), window);
      records.add(source, {{series_.windows()[first].start, series_.windows()[window].end},
                           sums.counts(server_)});
    }
  }

  ServerSeries& series_;
  const LlmServerMetrics& server_;
  std::map<ServerProcess, std::size_t> older_;
  std::set<ClusterPod> prefill_pods_;
  SumsByPod sums_;
};

}  // namespace

Result<TokenRecords> query_tokens(PrometheusClient& client, const LedgerQuery& query) {
  TokenRecords records;
  std::size_t older = 0;
  for (const char colon : {':', '_'}) {
    ServerSeries series(client, query, colon);
    for (const LlmServerMetrics& server : llm_servers) {
      if (colon != ':' && !contains(server.input_tokens.name, ":")) continue;
      const auto added = ServerReader(series, server).add_to(records);
      if (!added) return fail(added.error());
      older += *added;
    }
  }
  if (older > 0) {
    records.remarks.emplace_back(
        "Some servers had been running for long when Prometheus first scraped them. Their tokens "
        "count from that scrape.");
  }
  return records;
}

}  // namespace joulectl::billing
