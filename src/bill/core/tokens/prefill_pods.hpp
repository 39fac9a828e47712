// Finds the prefill pods that no label or name marks, by what they count.
#pragma once

#include <set>

#include "bill/core/tokens/token_records.hpp"

namespace joulectl::billing {

struct FinishedRequests {
  double requests = 0;
  double input = 0;  ///< In tokens, as is the next.
  double output = 0;
};

/// By the number of a window of time.
using RequestsBySource = std::map<TokenSource, std::map<std::size_t, FinishedRequests>>;

/// A router asks a prefill pod for one token, and then sends the same request to a decode pod. A
/// classifier is asked for one token too, but the model's other pods do not repeat its requests.
std::set<TokenSource> find_prefill_sources(const RequestsBySource& sources);

}  // namespace joulectl::billing
