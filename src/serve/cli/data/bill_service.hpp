// Makes bills from a catalog, with the code of the `bill` command, and keeps them for the next who
// asks.
#pragma once

#include <atomic>
#include <semaphore>

#include "bill/cli/bill_sources.hpp"
#include "bill/core/allocation/statement.hpp"
#include "bill/core/tokens/token_bill.hpp"
#include "platform/io/http/work_queue.hpp"
#include "serve/core/bill_query.hpp"
#include "serve/core/catalog.hpp"
#include "serve/io/shared_cache.hpp"

namespace joulectl::serving {

struct LoadedPeriod {
  billing::PricedUsage usage;
  std::uint64_t serial = 0;  ///< No two have the same.

  [[nodiscard]] std::size_t footprint() const { return usage.footprint(); }
};

/// A statement, with the usage that it refers to.
struct Report {
  std::shared_ptr<const LoadedPeriod> period;
  std::shared_ptr<const billing::Statement> statement;

  const billing::Statement* operator->() const { return statement.get(); }
  const billing::Statement& operator*() const { return *statement; }
};

/// Safe to use from any thread. It knows nothing of viewers: requests come through `ViewerBills`.
///
/// A call fails as `missing` if the period has no usage, and as `unavailable` if reading it takes
/// longer than `patience`. The reading then goes on, for the next call.
class BillService {
 public:
  /// `rules` has the server's own flags. `budget` is the bytes of periods to keep.
  BillService(billing::BillSources sources, billing::BillRules rules, std::size_t budget);

  Result<Report> report(const Catalog& catalog, const BillQuery& query,
                        billing::UnmatchedFilter unmatched, Duration patience);

  Result<std::shared_ptr<const LoadedPeriod>> period(const Catalog& catalog, const BillQuery& query,
                                                     Duration patience);

  /// It is `missing` too if no server counted tokens.
  Result<std::shared_ptr<const billing::TokenBill>> tokens(const Catalog& catalog,
                                                           const BillQuery& query,
                                                           billing::UnmatchedFilter unmatched,
                                                           Duration patience);

  [[nodiscard]] billing::BillRules rules_for(const BillQuery& query) const;

  /// Runs work that takes the processor, only a few at a time.
  auto in_turn(const auto& work) {
    turns_.acquire();
    const std::unique_ptr<BillService, void (*)(BillService*)> turn(
        this, [](BillService* self) { self->turns_.release(); });
    return work();
  }

  /// Reads the latest month that is not in memory yet, if it has room. False if there is none.
  bool read_ahead(const Catalog& catalog);

  /// Frees the periods that were last used before `mark`, but for whole months that still hold.
  /// The bills of a period go with it.
  [[nodiscard]] std::uint64_t mark() const { return periods_.uses(); }
  void drop_outdated(const Catalog& catalog, std::uint64_t mark);

 private:
  struct KeptStatement {
    billing::Statement statement;
    std::weak_ptr<const LoadedPeriod> period;

    [[nodiscard]] std::size_t footprint() const;
  };

  struct KeptTokens {
    billing::TokenBill bill;
    std::weak_ptr<const LoadedPeriod> period;

    [[nodiscard]] std::size_t footprint() const {
      return 500 * bill.rows.size() + 100 * bill.hours.size() + 300 * bill.coverage.gaps.size();
    }
  };

  [[nodiscard]] SharedCache<LoadedPeriod>::Outcome load(const Catalog& catalog, const Period& asked,
                                                        bool by_hour);

  billing::BillSources sources_;
  billing::BillRules rules_;
  std::size_t budget_;
  std::atomic<std::uint64_t> serial_ = 0;
  std::atomic<std::size_t> largest_period_ = 0;
  std::counting_semaphore<> turns_;
  SharedCache<LoadedPeriod> periods_;
  SharedCache<KeptStatement> statements_;
  SharedCache<KeptTokens> token_bills_;

  /// A short period never waits behind a long one.
  WorkQueue short_reads_{2, 256};
  WorkQueue long_reads_{1, 16};
};

}  // namespace joulectl::serving
