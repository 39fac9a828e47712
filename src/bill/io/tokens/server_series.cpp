#include "bill/io/tokens/server_series.hpp"

#include <algorithm>
#include <cmath>

namespace joulectl::billing {
namespace {

/// Far more than a counter of tokens reaches, and still exact.
constexpr double largest_server_count = 9e15;

bool is_server_count(double value) { return value >= 0 && value < largest_server_count; }

/// As the Prometheus Operator, a scrape by annotations and OpenTelemetry's collector name them.
std::string first_label(const SeriesLabels& labels, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (std::string value = label_of(labels, name); !value.empty()) return value;
  }
  return "";
}

/// SGLang, llm-d, KServe and Dynamo each have their own label for it. TGI's `method` is a phase.
bool has_prefill_role(const SeriesLabels& labels) {
  return std::ranges::any_of(labels, [](const auto& label) {
    return label.second == "prefill" && label.first != "method";
  });
}

SeriesLabels but_for_name(SeriesLabels labels) {
  labels.erase("__name__");
  return labels;
}

}  // namespace

ServerSeries::ServerSeries(PrometheusClient& client, const LedgerQuery& query, char colon)
    : query_(query), colon_(colon), reader_(client, query.now) {
  using namespace std::chrono_literals;
  const Steps hours{query.steps.range, 1h, query.steps.zone};
  const WallTime start = hours.range.start;
  windows_ = {{start - 24h, start - 10min}, {start - 10min, start}};
  while (windows_.back().end < hours.range.end)
    windows_.push_back(hours.around(windows_.back().end));
}

std::string ServerSeries::selector(const LlmMetric& metric, std::string_view more) const {
  std::string name(metric.name);
  std::ranges::replace(name, ':', colon_);
  return selector_of(name, {metric.matcher, query_.selector, more});
}

ServerProcess ServerSeries::process_of(const SeriesLabels& labels) const {
  ServerProcess process{
      {query_.cluster.node_of(labels).first,
       first_label(labels, {"namespace", "kubernetes_namespace", "k8s_namespace_name"}),
       first_label(labels, {"pod", "kubernetes_pod_name", "k8s_pod_name", "pod_name", "instance"})},
      label_of(labels, "instance"),
      label_of(labels, "container")};
  if (process.pod.pod.empty()) process.pod.pod = "(no pod)";
  return process;
}

CounterName ServerSeries::name_of(const SeriesLabels& labels) const {
  CounterName name{process_of(labels),
                   first_label(labels, {"exported_model_name", "model_name", "model"})};
  const auto custom = custom_labels_.find(name.process);
  for (const auto& [label, value] : labels) {
    if (std::ranges::count(llm_counter_labels, label) > 0 ||
        (custom != custom_labels_.end() && custom->second.contains(label)))
      name.own_labels.push_back(fmt::format("{}={}", label, value));
  }
  return name;
}

// SGLang lets a request name labels for its counters. A scrape's labels are on the gauge as well.
void ServerSeries::find_custom_labels(const Readings& counters) {
  for (const auto& [labels, of_series] : counters) {
    const ServerProcess process = process_of(labels);
    const auto of_gauge = gauge_labels_.find({process, label_of(labels, "job")});
    if (of_gauge == gauge_labels_.end()) continue;
    for (const auto& [label, value] : labels) {
      if (!of_gauge->second.contains(label)) custom_labels_[process].insert(label);
    }
  }
}

ServerCounters ServerSeries::joined(const Readings& readings) const {
  ServerCounters counters;
  for (const auto& [labels, of_series] : readings) {
    ServerCounter& counter = counters[name_of(labels)];
    counter.job = label_of(labels, "job");
    counter.is_prefill |= has_prefill_role(labels);
    for (const auto& [window, reading] : of_series) counter.readings[window].push_back(reading);
  }
  return counters;
}

Result<> ServerSeries::read_windows(const WindowReader::Query& query, std::size_t first,
                                    const PointVisitor& visit) {
  for (std::size_t end = first; first < windows_.size(); first = end) {
    const Duration length = windows_[first].length();
    while (end < windows_.size() && windows_[end].length() == length) ++end;
    const TimeGrid grid{windows_[first].end, length, end - first};
    const auto read = reader_.read(query, grid, [&](const RangeSeries& series) {
      const SeriesLabels labels = but_for_name(series.labels);
      for (const auto& [time, value] : series.points) {
        if (is_server_count(value))
          visit(labels, first + static_cast<std::size_t>((time - grid.start) / length), value);
      }
    });
    if (!read) return read;
  }
  return {};
}

Result<ServerSeries::Readings> ServerSeries::read_last_values(const LlmMetric& metric) {
  Readings readings;
  if (!metric.exists()) return readings;
  return read_windows(last_values(selector(metric)), 0,
                      [&](const SeriesLabels& labels, std::size_t window, double value) {
                        readings[labels][window] = {value, value};
                      })
      .map([&] { return std::move(readings); });
}

Result<std::vector<RangeSeries>> ServerSeries::samples_of(const std::string& selector,
                                                          std::size_t window) {
  std::map<SeriesLabels, std::vector<RangeSeries::Point>> points;
  const auto read =
      reader_.read_samples(selector, windows_[window], [&](const RangeSeries& series) {
        std::ranges::copy_if(series.points, std::back_inserter(points[but_for_name(series.labels)]),
                             is_server_count, &RangeSeries::Point::value);
      });
  return read.map([&] {
    std::vector<RangeSeries> all;
    for (auto& [labels, some] : points) {
      if (!some.empty()) all.push_back({labels, std::move(some)});
    }
    return all;
  });
}

Result<ServerCounters> ServerSeries::read_gauge(const LlmMetric& metric) {
  return read_last_values(metric).map([&](const Readings& readings) {
    for (const auto& [labels, of_series] : readings) {
      auto& known = gauge_labels_[{process_of(labels), label_of(labels, "job")}];
      for (const auto& [label, value] : labels) known.insert(label);
    }
    return joined(readings);
  });
}

Result<ServerCounters> ServerSeries::read_counter(const LlmMetric& metric) {
  auto readings = read_last_values(metric);
  if (!readings) return fail(readings.error());
  if (readings->empty()) return ServerCounters();
  find_custom_labels(*readings);

  // Where a counter did not fall, its least value is its first. Elsewhere each sample is needed.
  const std::string all = selector(metric);
  std::map<std::size_t, LabelValues> restarted;
  const auto note_first = [&](const SeriesLabels& labels, std::size_t window, double value) {
    auto& of_series = (*readings)[labels];
    if (const auto known = of_series.find(window); known != of_series.end())
      known->second.first = std::min(value, known->second.last);
  };
  const auto note_restart = [&](const SeriesLabels& labels, std::size_t window, double) {
    restarted[window].insert(label_of(labels, "instance"));
  };
  const auto read =
      read_windows([&](auto window) { return fmt::format("min_over_time({}{})", all, window); },
                   windows_before, note_first)
          .and_then([&] {
            return read_windows(
                [&](auto window) { return fmt::format("resets({}{}) > 0", all, window); },
                windows_before, note_restart);
          });
  if (!read) return fail(read.error());

  for (const auto& [window, instances] : restarted) {
    const auto samples = samples_of(selector(metric, any_of("instance", instances)), window);
    if (!samples) return fail(samples.error());
    for (const RangeSeries& series : *samples) {
      std::vector<double> values(series.points.size());
      std::ranges::transform(series.points, values.begin(), &RangeSeries::Point::value);
      (*readings)[series.labels][window] = WindowReading::of_samples(values);
    }
  }
  return joined(*readings);
}

Result<std::vector<std::pair<CounterName, RangeSeries>>> ServerSeries::read_samples(
    const LlmMetric& metric, std::size_t window) {
  return samples_of(selector(metric), window).map([&](std::vector<RangeSeries> all) {
    std::vector<std::pair<CounterName, RangeSeries>> named;
    named.reserve(all.size());
    for (RangeSeries& series : all) named.emplace_back(name_of(series.labels), std::move(series));
    return named;
  });
}

}  // namespace joulectl::billing
