// Keeps values that take long to make, within a budget of memory. Those who ask for one at the same
// time wait for the same work.
#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>

#include "base/result.hpp"

namespace joulectl::serving {

/// `Value::footprint` gives its bytes. A failure is kept too, unless it is `unavailable`.
template <class Value>
class SharedCache {
 public:
  using Outcome = Result<std::shared_ptr<const Value>>;

  struct Ticket {
    std::shared_future<Outcome> outcome;

    /// Set for the first who asks, who must call it once, on any thread.
    std::function<void(Outcome)> deliver;
  };

  explicit SharedCache(std::size_t budget) : budget_(budget) {}

  Ticket ask(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto [found, is_new] = entries_.try_emplace(key);
    found->second.last_use = ++uses_;
    if (!is_new) return {found->second.outcome};
    const auto promise = std::make_shared<std::promise<Outcome>>();
    return {found->second.outcome = promise->get_future(), [this, key, promise](Outcome outcome) {
              settle(key, outcome);
              promise->set_value(std::move(outcome));
            }};
  }

  /// It grows with each use, for `drop_if`.
  [[nodiscard]] std::uint64_t uses() const {
    const std::scoped_lock lock(mutex_);
    return uses_;
  }

  /// Drops what has been made, was not used after `uses`, and has such a key.
  void drop_if(std::uint64_t uses, const std::function<bool(const std::string&)>& is_outdated) {
    drop_made([&](const std::string& key, const Entry& entry) {
      return entry.last_use <= uses && is_outdated(key);
    });
  }

  void drop_values_if(const std::function<bool(const Value&)>& is_outdated) {
    drop_made([&](const std::string&, const Entry& entry) {
      const Outcome& outcome = entry.outcome.get();
      return outcome && is_outdated(**outcome);
    });
  }

  [[nodiscard]] bool has(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    return entries_.contains(key);
  }

  [[nodiscard]] bool has_room_for(std::size_t bytes) const {
    const std::scoped_lock lock(mutex_);
    return held_ + bytes <= budget_;
  }

 private:
  struct Entry {
    std::shared_future<Outcome> outcome;
    std::uint64_t last_use = 0;
    std::size_t bytes = 0;  ///< 0 while it is being made.
  };

  void drop_made(const std::function<bool(const std::string&, const Entry&)>& is_outdated) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [&](const auto& item) {
      const bool drops = item.second.bytes > 0 && is_outdated(item.first, item.second);
      if (drops) held_ -= item.second.bytes;
      return drops;
    });
  }

  void settle(const std::string& key, const Outcome& outcome) {
    constexpr std::size_t least_bytes = 16 << 10;  // which bounds their number
    const std::scoped_lock lock(mutex_);
    if (!outcome && outcome.error().fault == Fault::unavailable) {
      entries_.erase(key);
      return;
    }
    const std::size_t bytes = least_bytes + (outcome ? (*outcome)->footprint() : 0);
    while (held_ > 0 && held_ + bytes > budget_) {
      const auto oldest = std::ranges::min_element(entries_, {}, [](const auto& item) {
        return std::pair(item.second.bytes == 0, item.second.last_use);
      });
      held_ -= oldest->second.bytes;
      entries_.erase(oldest);
    }
    held_ += entries_.at(key).bytes = bytes;
  }

  std::size_t budget_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::size_t held_ = 0;
  std::uint64_t uses_ = 0;
};

}  // namespace joulectl::serving
