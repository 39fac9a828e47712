"""The series that LLM servers would have served, for loading into Prometheus.

Names and labels follow vLLM's v1/metrics/loggers.py, SGLang's metrics collector, TGI's router and
backend, and llama.cpp's server.
"""

from datetime import timedelta

from fakes.ledger import series_name

SCRAPE = timedelta(minutes=1)

# What each counter grows by for each unit of load: 100 tokens in, of which 25 are cached, and 10
# out, in 1 s of prefill and 3 s of decode.
VLLM_TIMES = {"vllm:request_prefill_time_seconds_sum": 1, "vllm:request_decode_time_seconds_sum": 3}
VLLM_V0 = {"vllm:prompt_tokens_total": 100, "vllm:generation_tokens_total": 10, **VLLM_TIMES}
VLLM_V0 |= {f"vllm:time_to_first_token_seconds_bucket le={le}": 1 for le in ("0.25", "+Inf")}
VLLM_V0 |= {"vllm:request_success_total finished_reason=stop": 1}
SERVERS = {
    "vllm": {**VLLM_V0, "vllm:prompt_tokens_cached_total": 25, "vllm:prefix_cache_hits_total": 30},
    "vllm 0.8": {  # it counts the cache in blocks
        **VLLM_V0,
        "vllm:gpu_prefix_cache_queries_total": 8,
        "vllm:gpu_prefix_cache_hits_total": 2,
    },
    "vllm 0.10": {
        **VLLM_V0,
        **{f"vllm:{old}prefix_cache_queries_total": 100 for old in ("", "gpu_")},
        **{f"vllm:{old}prefix_cache_hits_total": 25 for old in ("", "gpu_")},
    },
    "vllm v0": VLLM_V0,
    "sglang": {
        "sglang:prompt_tokens_total": 100,
        "sglang:generation_tokens_total": 10,
        "sglang:cached_tokens_total": 25,
        "sglang:num_requests_total": 1,
    },
    "sglang with underscores": {
        "sglang_prompt_tokens_total": 100,
        "sglang_generation_tokens_total": 10,
    },
    "tgi": {
        "tgi_request_input_length_sum": 100,
        "tgi_request_generated_tokens_sum": 10,
        "tgi_batch_inference_duration_sum method=prefill": 1,
        "tgi_batch_inference_duration_sum method=decode": 3,
    },
    "llama.cpp": {
        "llamacpp:prompt_tokens_total": 75,
        "llamacpp:prompt_tokens_cached_total": 25,
        "llamacpp:tokens_predicted_total": 10,
        "llamacpp:prompt_seconds_total": 1,
        "llamacpp:tokens_predicted_seconds_total": 3,
    },
}


def with_one_token(server):
    """As the counters grow where each request has max_tokens=1, which a prefill pod's have."""
    changed = {"generation_tokens_total": 1, "request_decode_time_seconds_sum": 0}
    return {name: changed.get(name.partition(":")[2], n) for name, n in SERVERS[server].items()}


def served(pod, start, loads, server="vllm", phase=20, growths=None, **labels):
    """`loads` has the load that the process has had in all, at each minute. None is no scrape."""
    target = {"namespace": "ns", "pod": pod, "instance": f"{pod}:8000", "job": "llm", **labels}
    times = (start + SCRAPE * i + timedelta(seconds=phase) for i in range(len(loads)))
    samples = [(time, load) for time, load in zip(times, loads, strict=True) if load is not None]
    stored = {}
    for counter, growth in (growths or SERVERS[server]).items():
        family, *own = counter.split()
        name = series_name(family, target | dict(label.split("=") for label in own))
        stored[name] = {time: load * growth for time, load in samples}
    return stored
