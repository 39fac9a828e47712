#include "bill/core/tokens/prefill_pods.hpp"

#include <array>
#include <cmath>

namespace joulectl::billing {
namespace {

/// For requests that fail between the two pods, warm a pod up, or straddle the end of a window.
constexpr double unmatched_share = 0.05;

/// One model's pods in one namespace.
struct ModelPods {
  std::vector<TokenSource> of_one_token;
  std::map<std::size_t, FinishedRequests> one_token_requests;
  std::map<std::size_t, FinishedRequests> other_requests;
};

void add(FinishedRequests& sum, const FinishedRequests& more) {
  sum.requests += more.requests;
  sum.input += more.input;
  sum.output += more.output;
}

bool writes_one_token(const std::map<std::size_t, FinishedRequests>& windows) {
  FinishedRequests all;
  for (const auto& [window, finished] : windows) add(all, finished);
  return all.requests > 0 && all.output <= (1 + unmatched_share) * all.requests;
}

/// Only while the pods of one token were at work, since a model may have been split midway.
bool requests_are_repeated(const ModelPods& pods) {
  FinishedRequests first;
  FinishedRequests second;
  for (const auto& [window, finished] : pods.one_token_requests) {
    if (finished.requests == 0) continue;
    add(first, finished);
    if (const auto other = pods.other_requests.find(window); other != pods.other_requests.end())
      add(second, other->second);
  }
  const auto match = [](double one, double other) {
    return std::abs(one - other) <= unmatched_share * one;
  };
  // Some decode pods count no input.
  return match(first.requests, second.requests) &&
         (second.input == 0 || match(first.input, second.input));
}

}  // namespace

std::set<TokenSource> find_prefill_sources(const RequestsBySource& sources) {
  std::map<std::array<std::string_view, 3>, ModelPods> models;
  for (const auto& [source, windows] : sources) {
    ModelPods& pods = models[{source.pod.cluster, source.pod.pod_namespace, source.model}];
    const bool is_of_one_token = writes_one_token(windows);
    if (is_of_one_token) pods.of_one_token.push_back(source);
    auto& sums = is_of_one_token ? pods.one_token_requests : pods.other_requests;
    for (const auto& [window, finished] : windows) add(sums[window], finished);
  }
  std::set<TokenSource> found;
  for (const auto& [model, pods] : models) {
    if (requests_are_repeated(pods))
      found.insert(pods.of_one_token.begin(), pods.of_one_token.end());
  }
  return found;
}

}  // namespace joulectl::billing
