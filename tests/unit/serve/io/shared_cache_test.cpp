#include "serve/io/shared_cache.hpp"

#include <gtest/gtest.h>

namespace joulectl::serving {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;

struct Cached {
  bool is_outdated = false;
  std::size_t bytes = mebibyte;

  [[nodiscard]] std::size_t footprint() const { return bytes; }
};

TEST(SharedCache, AnOutdatedValueGivesBackItsRoomAndNothingElseIsDropped) {
  SharedCache<Cached> cache(3 * mebibyte);
  cache.ask("outdated").deliver(std::make_shared<const Cached>(Cached{.is_outdated = true}));
  cache.ask("current").deliver(std::make_shared<const Cached>());
  cache.ask("failed").deliver(fail(Fault::missing, "there is none"));
  const auto being_made = cache.ask("being made");
  ASSERT_FALSE(cache.has_room_for(mebibyte));

  cache.drop_values_if([](const Cached& value) { return value.is_outdated; });

  EXPECT_FALSE(cache.has("outdated"));
  EXPECT_TRUE(cache.has_room_for(mebibyte));
  for (const char* key : {"current", "failed", "being made"}) EXPECT_TRUE(cache.has(key)) << key;
}

}  // namespace
}  // namespace joulectl::serving
