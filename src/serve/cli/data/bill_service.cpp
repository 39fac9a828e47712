#include "serve/cli/data/bill_service.hpp"

#include <malloc.h>

#include <set>

#include "bill/cli/token_source.hpp"

namespace joulectl::serving {
namespace {

constexpr std::int64_t rows_of_a_short_read = 500'000;
constexpr std::size_t bytes_for_a_row = 40;
constexpr std::size_t bytes_for_statements = std::size_t{48} << 20U;

std::string key_of(const Catalog& catalog, const Period& asked, bool by_hour) {
  const Period range = catalog.range_of(asked);
  return fmt::format("{} {} {} {} {}", asked.start.time_since_epoch().count(),
                     asked.end.time_since_epoch().count(), range.end.time_since_epoch().count(),
                     catalog.stamp_of(range), by_hour);
}

std::string key_of(const billing::BillRules& rules) {
  std::string key = rules.idle == billing::IdleRule::share ? "share" : "";
  for (const billing::Dimension& dimension : rules.by) key.append(1, '\0').append(dimension.name());
  for (const billing::Condition& condition : rules.filter)
    key.append(2, '\0').append(condition.text());
  return key;
}

/// Those of a file are taken to lie evenly over its time.
std::int64_t rows_in(const Catalog& catalog, const Period& range) {
  double rows = 0;
  for (const UsageFile* file : catalog.files_in(range)) {
    rows += static_cast<double>(file->rows) * to_seconds(file->extent.within(range).length()) /
            to_seconds(file->extent.length());
  }
  return std::llround(rows);
}

template <class Outcome>
Outcome wait_for(const std::shared_future<Outcome>& outcome, Duration patience) {
  if (outcome.wait_for(patience) == std::future_status::ready) return outcome.get();
  return fail(Fault::unavailable, "this period is still being read; ask again in a moment");
}

}  // namespace

std::size_t BillService::KeptStatement::footprint() const {
  return 700 * (statement.bill.rows.size() + statement.bill.savings.size()) +
         300 * (statement.coverage.gaps.size() + statement.bill.nodes.size());
}

BillService::BillService(billing::BillSources sources, billing::BillRules rules, std::size_t budget)
    : sources_(std::move(sources)),
      rules_(std::move(rules)),
      budget_(budget),
      turns_(std::max<std::ptrdiff_t>(std::thread::hardware_concurrency(), 2) + 1),
      periods_(budget),
      statements_(bytes_for_statements),
      token_bills_(bytes_for_statements / 4) {
  sources_.shows_progress = false;
  // With an arena for each of its many threads, what one frees is of no use to the next.
  mallopt(M_ARENA_MAX, 2);  // NOLINT(concurrency-mt-unsafe): there is no other thread yet
}

billing::BillRules BillService::rules_for(const BillQuery& query) const {
  billing::BillRules rules = rules_;
  rules.by = query.by;
  rules.filter = query.filter;
  if (query.shares_idle)
    rules.idle = *query.shares_idle ? billing::IdleRule::share : billing::IdleRule::separate;
  return rules;
}

SharedCache<LoadedPeriod>::Outcome BillService::load(const Catalog& catalog, const Period& asked,
                                                     bool by_hour) {
  const Period range = catalog.range_of(asked);
  billing::BillSources sources = sources_;
  sources.usage.clear();
  for (const UsageFile* file : catalog.files_in(range)) sources.usage.push_back(file->path);
  sources.add_other_times = [&](billing::UsageSet& usage) {
    visit_outside(*catalog.presence, range, [&](const billing::UsageRow& row) { usage.add(row); });
  };
  const auto prices = std::make_shared<billing::Prices>(*catalog.prices);
  const billing::PeriodToRead wanted{asked, range};
  const auto read =
      read_periods(sources, {&wanted, 1}, *prices, catalog.read_at.value_or(catalog.time));
  if (!read) {
    const bool has_changed = !std::ranges::all_of(sources.usage, exists);
    return fail(has_changed ? Fault::unavailable : Fault::bad_input, "{}", read.error().message);
  }
  billing::UsageSet& usage = read->front()->usage;
  if (usage.devices().empty()) return fail(Fault::missing, "there is no usage in this period");
  auto loaded = std::make_shared<LoadedPeriod>(LoadedPeriod{{read->front(), prices}, ++serial_});
  if (by_hour) return loaded;  // the charges of its hours would be larger than its rows
  if (auto kept = loaded->usage.keep_charges(rules_.charging()); !kept) return fail(kept.error());
  usage.drop_rows();
  largest_period_ = std::max<std::size_t>(largest_period_, loaded->footprint());
  return loaded;
}

Result<std::shared_ptr<const LoadedPeriod>> BillService::period(const Catalog& catalog,
                                                                const BillQuery& query,
                                                                Duration patience) {
  const Period range = catalog.range_of(query.period);
  if (catalog.files_in(range).empty()) {
    return fail(Fault::missing, "there is no usage in this period{}",
                catalog.is_being_copied(range)
                    ? " yet; some days have still to be copied from the source"
                    : "");
  }
  const std::int64_t rows = rows_in(catalog, range);
  const bool is_over_a_month = range.within(catalog.extent).length() > std::chrono::days(32);
  if (is_over_a_month && static_cast<std::size_t>(rows) * bytes_for_a_row > budget_ / 2) {
    return fail(Fault::bad_input,
                "this period is too large to hold in memory; ask for a shorter one, use `joulectl "
                "bill`, or "
                "raise --cache-size");
  }
  const bool by_hour = rules_for(query).charging().by_hour;
  const auto ticket = periods_.ask(key_of(catalog, query.period, by_hour));
  if (const auto& deliver = ticket.deliver) {
    const bool is_long = rows > rows_of_a_short_read;
    const auto run = [=, this, asked = query.period] {
      deliver(load(catalog, asked, by_hour));
      if (is_long) malloc_trim(0);
    };
    const auto drop = [=] {
      deliver(fail(Fault::unavailable, "too many periods are waiting to be read"));
    };
    (is_long ? long_reads_ : short_reads_).submit({run, drop});
  }
  return wait_for(ticket.outcome, patience);
}

Result<Report> BillService::report(const Catalog& catalog, const BillQuery& query,
                                   billing::UnmatchedFilter unmatched, Duration patience) {
  BillQuery now = query;
  Result<std::shared_ptr<const LoadedPeriod>> before;
  if (query.compares) {
    if (now.period.start == Period::always().start)
      return fail(Fault::bad_input, "a comparison needs a period; give month or from");
    const WallTime time = whole_seconds(catalog.read_at.value_or(catalog.time));
    if (now.period.end == Period::always().end) now.period.end = time;
    BillQuery earlier = query;
    earlier.period = billing::period_before(now.period, time, catalog.prices->zone);
    before = period(catalog, earlier, patience);
    if (!before && before.error().fault == Fault::missing)
      return fail(Fault::missing, "there is no usage in the period before, to compare with");
    if (!before) return fail(before.error());
  }
  const auto loaded = period(catalog, now, patience);
  if (!loaded) return fail(loaded.error());

  const billing::BillRules rules = rules_for(query);
  const auto ticket =
      statements_.ask(fmt::format("{} {} {} {}", (*loaded)->serial, *before ? (*before)->serial : 0,
                                  static_cast<int>(unmatched), key_of(rules)));
  if (ticket.deliver) {
    ticket.deliver(in_turn([&] {
      return make_statement((*loaded)->usage, rules, *before ? &(*before)->usage : nullptr,
                            unmatched)
          .map([&](billing::Statement statement) {
            return std::make_shared<const KeptStatement>(
                KeptStatement{std::move(statement), *loaded});
          });
    }));
  }
  return ticket.outcome.get().map([&](const std::shared_ptr<const KeptStatement>& kept) {
    return Report{*loaded, {kept, &kept->statement}};
  });
}

Result<std::shared_ptr<const billing::TokenBill>> BillService::tokens(
    const Catalog& catalog, const BillQuery& query, billing::UnmatchedFilter unmatched,
    Duration patience) {
  const Period range = catalog.range_of(query.period);
  std::vector<std::string> paths;
  std::uint64_t stamp = 0;
  for (const UsageFile& file : catalog.token_files) {
    if (file.extent.within(range).empty()) continue;
    paths.push_back(file.path);
    stamp = joined_stamps(stamp, file.stamp);
  }
  const auto none = fail(
      Fault::missing, "no server of vLLM, SGLang, TGI or llama.cpp counted tokens in this period");
  if (paths.empty()) return none;
  const auto loaded = period(catalog, query.grouped({billing::Dimension::Kind::hour}), patience);
  if (!loaded) return fail(loaded.error());

  const billing::BillRules rules = rules_for(query);
  const auto make = [&]() -> SharedCache<KeptTokens>::Outcome {
    const auto records = read_tokens(sources_, paths, range, catalog.time);
    if (!records) return fail(records.error());
    if (records->empty()) return none;
    return make_token_bill(*records, (*loaded)->usage, rules, unmatched)
        .map([&](billing::TokenBill bill) {
          return std::make_shared<const KeptTokens>(KeptTokens{std::move(bill), *loaded});
        });
  };
  const auto ticket = token_bills_.ask(fmt::format("{} {} {} {}", (*loaded)->serial, stamp,
                                                   static_cast<int>(unmatched), key_of(rules)));
  if (ticket.deliver) ticket.deliver(in_turn(make));
  return ticket.outcome.get().map([](const std::shared_ptr<const KeptTokens>& kept) {
    return std::shared_ptr<const billing::TokenBill>(kept, &kept->bill);
  });
}

bool BillService::read_ahead(const Catalog& catalog) {
  if (!periods_.has_room_for(largest_period_ * 5 / 4)) return false;
  for (const Period& month : catalog.months()) {
    if (catalog.files_in(catalog.range_of(month)).empty() ||
        periods_.has(key_of(catalog, month, false)))
      continue;
    const auto loaded = period(catalog, {.period = month}, std::chrono::hours(1));
    return loaded || loaded.error().fault != Fault::unavailable;
  }
  return false;
}

void BillService::drop_outdated(const Catalog& catalog, std::uint64_t mark) {
  std::set<std::string> of_months;
  for (const Period& month : catalog.months()) of_months.insert(key_of(catalog, month, false));
  periods_.drop_if(mark, [&](const std::string& key) { return !of_months.contains(key); });
  const auto has_lost_its_period = [](const auto& kept) { return kept.period.expired(); };
  statements_.drop_values_if(has_lost_its_period);
  token_bills_.drop_values_if(has_lost_its_period);
}

}  // namespace joulectl::serving
