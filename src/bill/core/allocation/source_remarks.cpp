#include "bill/core/allocation/source_remarks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "bill/core/exporters/exporter_findings.hpp"

namespace joulectl::billing {
namespace {

bool tells_what_the_agent_adds(const std::string& remark) {
  return contains(remark, what_the_agent_adds);
}

}  // namespace

std::vector<std::string> remarks_on_rows(const UsageSet& usage_set) {
  if (!usage_set.has_exporters_rows()) return {};
  std::map<std::tuple<bool, std::string_view, std::string_view>, PeriodSet> times;  // by source
  bool has_cpu_energy = true;
  for (const DeviceUsage& device : usage_set.devices()) {
    const bool is_cpu = kind_of_device(device.name.device) == DeviceKind::cpu;
    PeriodSet& of_agent = times[{false, device.name.cluster, device.name.node}];
    PeriodSet& of_exporters = times[{true, device.name.cluster, device.name.node}];
    for (const Entry& entry : device.entries.unpack()) {
      (entry.is_from_exporters ? of_exporters : of_agent).add(entry.period());
      if (is_cpu && entry.is_from_exporters && entry.owner == 0 && !entry.has_energy())
        has_cpu_energy = false;
    }
  }
  double exported = 0;
  double all = 0;
  for (const auto& [key, of_node] : times) {
    for (const Period& period : of_node.parts_in(Period::always())) {
      all += to_seconds(period.length());
      if (std::get<bool>(key)) exported += to_seconds(period.length());
    }
  }
  if (exported == 0) return {};
  return {remark_on_exported_time(exported, all, has_cpu_energy)};
}

std::vector<std::string> remarks_under_filter(const PeriodUsage& period) {
  std::vector<std::string> remarks;
  if (std::ranges::any_of(period.remarks, tells_what_the_agent_adds)) {
    remarks.push_back(fmt::format("Some or all of the fleet's usage is from the exporters. {}.",
                                  what_the_agent_adds));
  }
  if (!std::ranges::all_of(period.remarks, tells_what_the_agent_adds))
    remarks.emplace_back("The whole fleet's bill has notes on what the source of its usage lacks.");
  return remarks;
}

std::vector<std::string> remarks_on_faults(const PeriodUsage& period) {
  std::vector<std::string> remarks = period.remarks;
  std::erase_if(remarks, tells_what_the_agent_adds);
  return remarks;
}

Error with_remarks_on_faults(Error error, const PeriodUsage& period) {
  if (const auto remarks = remarks_on_faults(period); !remarks.empty())
    error.message += fmt::format(". Note on the source: {}", fmt::join(remarks, " "));
  return error;
}

}  // namespace joulectl::billing
