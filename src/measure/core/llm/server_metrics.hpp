// The metrics of LLM servers, as each one's source declares them.
#pragma once

#include <array>
#include <string_view>

namespace joulectl {

/// An empty name is a metric that the server does not have.
struct LlmMetric {
  std::string_view name;
  std::string_view matcher;

  [[nodiscard]] constexpr bool exists() const { return !name.empty(); }
};

/// The name of today, and then the one that older versions have.
using RenamedLlmMetric = std::array<LlmMetric, 2>;

struct LlmServerMetrics {
  std::string_view server;

  // Counters.
  LlmMetric input_tokens;
  LlmMetric output_tokens;
  LlmMetric cached_tokens;
  bool input_leaves_out_cached = false;
  RenamedLlmMetric cache_hits;  ///< In tokens or in blocks, as is the next. Their ratio is sound.
  RenamedLlmMetric cache_queries;
  LlmMetric prefill_seconds;
  LlmMetric decode_seconds;
  LlmMetric finished_requests;

  // Gauges, in requests.
  LlmMetric waiting;

  // Histograms, in seconds, without `_bucket`.
  LlmMetric time_to_first_token;
  RenamedLlmMetric inter_token_latency;
};

inline constexpr auto llm_servers = std::to_array<LlmServerMetrics>({
    {.server = "vllm",
     .input_tokens = {"vllm:prompt_tokens_total"},
     .output_tokens = {"vllm:generation_tokens_total"},
     .cached_tokens = {"vllm:prompt_tokens_cached_total"},
     .cache_hits = {{{"vllm:prefix_cache_hits_total"}, {"vllm:gpu_prefix_cache_hits_total"}}},
     .cache_queries = {{{"vllm:prefix_cache_queries_total"},
                        {"vllm:gpu_prefix_cache_queries_total"}}},
     .prefill_seconds = {"vllm:request_prefill_time_seconds_sum"},
     .decode_seconds = {"vllm:request_decode_time_seconds_sum"},
     .finished_requests = {"vllm:request_success_total"},
     .waiting = {"vllm:num_requests_waiting"},
     .time_to_first_token = {"vllm:time_to_first_token_seconds"},
     .inter_token_latency = {{{"vllm:inter_token_latency_seconds"},
                              {"vllm:time_per_output_token_seconds"}}}},
    {.server = "sglang",
     .input_tokens = {"sglang:prompt_tokens_total"},
     .output_tokens = {"sglang:generation_tokens_total"},
     .cached_tokens = {"sglang:cached_tokens_total"},
     .finished_requests = {"sglang:num_requests_total"},
     .waiting = {"sglang:num_queue_reqs"},
     .time_to_first_token = {"sglang:time_to_first_token_seconds"},
     .inter_token_latency = {{{"sglang:inter_token_latency_seconds"},
                              {"sglang:time_per_output_token_seconds"}}}},
    {.server = "tgi",
     .input_tokens = {"tgi_request_input_length_sum"},
     .output_tokens = {"tgi_request_generated_tokens_sum"},
     .prefill_seconds = {"tgi_batch_inference_duration_sum", R"(method="prefill")"},
     .decode_seconds = {"tgi_batch_inference_duration_sum", R"(method="decode")"},
     .finished_requests = {"tgi_request_success"},
     .waiting = {"tgi_queue_size"},
     .inter_token_latency = {{{"tgi_request_mean_time_per_token_duration"}}}},
    {.server = "llama.cpp",
     .input_tokens = {"llamacpp:prompt_tokens_total"},
     .output_tokens = {"llamacpp:tokens_predicted_total"},
     .cached_tokens = {"llamacpp:prompt_tokens_cached_total"},
     .input_leaves_out_cached = true,
     .prefill_seconds = {"llamacpp:prompt_seconds_total"},
     .decode_seconds = {"llamacpp:tokens_predicted_seconds_total"},
     .waiting = {"llamacpp:requests_deferred"}},
});

/// The servers' own labels, but for the model, that tell apart the counters of one process.
inline constexpr auto llm_counter_labels =
    std::to_array<std::string_view>({"engine", "engine_type", "dp_rank", "priority", "is_streaming",
                                     "cache_source", "finished_reason"});

}  // namespace joulectl
