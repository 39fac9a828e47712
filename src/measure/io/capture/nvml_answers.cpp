#include "measure/io/capture/nvml_answers.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <list>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "measure/io/gpu/nvml/driver.hpp"
#include "measure/io/gpu/nvml/processes.hpp"

namespace joulectl::nvml {

// NOLINTBEGIN(misc-const-correctness): of a variable in the library's macro
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PciInfo, domain, bus, device, device_id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ChipLink, enabled)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(MemoryV1, total, free, used)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(MemoryV2, total, reserved, free, used)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Utilization, gpu, memory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ProcessInfo, pid, memory, gpu_instance,
                                                compute_instance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ProcessSample, pid, microseconds, sm_percent,
                                                memory_percent, encoder_percent, decoder_percent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SliceAttributes, gpu_slices, compute_slices,
                                                mebibytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(GpmSupport, supported)
// NOLINTEND(misc-const-correctness)

}  // namespace joulectl::nvml

namespace joulectl::hardware {
namespace {

using namespace nvml;

constexpr Duration nvml_timeout = std::chrono::seconds(20);
constexpr unsigned most_devices = 64;
constexpr std::array gpm_metrics{GpmMetricId::graphics_active, GpmMetricId::sm_active,
                                 GpmMetricId::sm_occupancy, GpmMetricId::tensor_active,
                                 GpmMetricId::memory_bandwidth};

/// The queries that are about one device and need no state, each with its key in a capture.
template <class AnyLibrary, class Visit>
void for_each_query(AnyLibrary& library, Visit visit) {
  visit("uuid", library.uuid);
  visit("name", library.name);
  visit("minor_number", library.minor_number);
  visit("pci", library.pci);
  visit("chip_link", library.chip_link);
  visit("millijoules", library.millijoules);
  visit("milliwatts", library.milliwatts);
  visit("memory_v1", library.memory_v1);
  visit("memory_v2", library.memory_v2);
  visit("utilization", library.utilization);
  visit("encoder_percent", library.encoder_percent);
  visit("decoder_percent", library.decoder_percent);
  visit("celsius", library.celsius, die_sensor);
  visit("megahertz", library.megahertz, sm_clock);
  visit("highest_megahertz", library.highest_megahertz, sm_clock);
  visit("power_limit", library.power_limit);
  visit("default_power_limit", library.default_power_limit);
  visit("power_limit_range", library.power_limit_range);
  visit("compute_processes", library.compute_processes);
  visit("graphics_processes", library.graphics_processes);
  visit("mps_processes", library.mps_processes);
  visit("mig_mode", library.mig_mode);
  visit("mig_slots", library.mig_slots);
  visit("gpu_instance", library.gpu_instance);
  visit("compute_instance", library.compute_instance);
  visit("attributes", library.attributes);
  visit("gpm_support", library.gpm_support);
}

std::string key_of(GpmMetricId id) { return std::to_string(static_cast<unsigned>(id)); }

// Recording

Json answer_of(Status status, Json value) {
  return status == Status::ok ? std::move(value) : Json{{"status", static_cast<int>(status)}};
}

template <class Value>
Json record(Device device, const Library::Function<Device, Value*>& get) {
  Value value{};
  const Status status = get(device, &value);
  return answer_of(status, value);
}

Json record(Device device, const Library::Function<Device, unsigned, unsigned*>& get,
            unsigned which) {
  unsigned value = 0;
  const Status status = get(device, which, &value);
  return answer_of(status, value);
}

Json record(Device device, const Library::PairGetter& get) {
  std::pair<unsigned, unsigned> values;
  const Status status = get(device, &values.first, &values.second);
  return answer_of(status, values);
}

Json record(Device device, const Library::TextGetter& get) {
  std::array<char, text_size + 1> text{};
  const Status status = get(device, text.data(), text_size);
  return answer_of(status, valid_utf8(text.data()));
}

Json record(Device device, const Library::ProcessList& list) {
  std::vector<std::byte> buffer;
  std::vector<ProcessInfo> records;
  const Status status = list_processes(list, device, buffer, records);
  return answer_of(status, records);
}

// Replaying

/// A handle is the address of a place in the answers. Not thread-safe.
class Answers {
 public:
  explicit Answers(std::shared_ptr<const Json> root) : root_(std::move(root)) {}

  [[nodiscard]] const Json& root() const { return *root_; }

  /// Of a card if `parent` is null, and otherwise of one of its slices.
  Status find(Device parent, unsigned index, Device* found) {
    const auto place = (parent ? place_of(parent) / "slices" : Place("/cards")) / index;
    if (!root_->contains(place)) return Status::not_found;
    auto known = std::ranges::find(places_, place);
    if (known == places_.end()) known = places_.insert(known, place);
    *found = reinterpret_cast<Device>(&*known);
    return status_of(root_->at(place));
  }

  /// Calls `use` with the answer, if it is no failure.
  template <class Use>
  Status with(Device device, const char* key, const Use& use) const try {
    if (!root_->contains(place_of(device))) return Status::gpu_lost;
    const Json& subject = root_->at(place_of(device));
    const Json& answer = subject.contains("status") ? subject : value_at(subject, {key});
    if (answer.is_null()) return Status::not_supported;
    return answer.contains("status") ? status_of(answer) : use(answer);
  } catch (const Json::exception&) {
    return Status::unknown;
  }

  static Status status_of(const Json& answer) {
    const Json& status = value_at(answer, {"status"});
    return status.is_number_integer() ? status.get<Status>() : Status::ok;
  }

 private:
  using Place = Json::json_pointer;
  static const Place& place_of(Device device) { return *reinterpret_cast<Place*>(device); }

  std::shared_ptr<const Json> root_;
  std::list<Place> places_;
};

/// No count of NVML's is negative or a fraction, and the JSON library would cast one unchecked.
bool has_impossible_count(const Json& answer) {
  if (answer.is_structured()) return std::ranges::any_of(answer, has_impossible_count);
  return answer.is_number() && !answer.is_number_unsigned();
}

struct NvmlCall {
  std::shared_ptr<Answers> answers;
  const char* key;

  template <class Value>
  Status get(Device device, Value& value) const {
    return answers->with(device, key, [&](const Json& answer) {
      if (has_impossible_count(answer)) return Status::unknown;
      answer.get_to(value);
      return Status::ok;
    });
  }

  /// With NVML's rule for a list that does not fit.
  template <class Record>
  Status get_list(Device device, unsigned* room, Record* out) const {
    std::vector<Record> records;
    if (const Status status = get(device, records); status != Status::ok) return status;
    if (std::exchange(*room, static_cast<unsigned>(records.size())) < records.size()) {
      return Status::insufficient_size;
    }
    std::ranges::copy(records, out);
    return Status::ok;
  }
};

template <class Value>
void replay(const NvmlCall& call, Library::Function<Device, Value*>& function) {
  function.replace([call](Device device, Value* out) { return call.get(device, *out); });
}

void replay(const NvmlCall& call, Library::Function<Device, unsigned, unsigned*>& function,
            unsigned) {
  function.replace(
      [call](Device device, unsigned, unsigned* out) { return call.get(device, *out); });
}

void replay(const NvmlCall& call, Library::PairGetter& function) {
  function.replace([call](Device device, unsigned* first, unsigned* second) {
    std::pair<unsigned, unsigned> values;
    const Status status = call.get(device, values);
    std::tie(*first, *second) = values;
    return status;
  });
}

void replay(const NvmlCall& call, Library::TextGetter& function) {
  function.replace([call](Device device, char* out, unsigned size) {
    std::string text;
    const Status status = call.get(device, text);
    out[text.copy(out, size - 1)] = '\0';
    return status;
  });
}

void replay(const NvmlCall& call, Library::ProcessList& function) {
  function.replace([call](Device device, unsigned* room, void* out) {
    return call.get_list(device, room, static_cast<ProcessInfo*>(out));
  });
}

/// A sample only remembers what it is of. The metrics are those of the latest frame.
void replay_gpm(const std::shared_ptr<Answers>& answers, Library& library) {
  using NvmlHandle = std::pair<Device, unsigned>;
  const auto subject = [](GpmSample sample) -> NvmlHandle& {
    return *reinterpret_cast<NvmlHandle*>(sample);
  };
  library.gpm_allocate.replace([subjects = std::list<NvmlHandle>()](GpmSample* out) mutable {
    *out = reinterpret_cast<GpmSample>(&subjects.emplace_back());
    return Status::ok;
  });
  const auto sample = [subject](Device device, unsigned instance, GpmSample out) {
    subject(out) = {device, instance};
    return Status::ok;
  };
  library.gpm_mig_sample.replace(sample);
  library.gpm_sample.replace(
      [sample](Device device, GpmSample out) { return sample(device, no_instance, out); });
  library.gpm_metrics.replace([answers, subject](GpmQuery* query) {
    const NvmlHandle& of = subject(query->after);
    return answers->with(of.first, "gpm", [&](const Json& all) {
      const Json& percents = all.at(of.second == no_instance ? "card" : std::to_string(of.second));
      for (GpmMetric& metric : std::span(query->metrics).first(query->count)) {
        metric.status = percents.contains(key_of(metric.id)) ? Status::ok : Status::not_supported;
        metric.percent = percents.value(key_of(metric.id), 0.0);
      }
      return Status::ok;
    });
  });
}

}  // namespace

class NvmlRecorder::Session {
 public:
  explicit Session(GpuSettings settings) : settings_(std::move(settings)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    for (const auto& [subject, sample] : gpm_samples_) library_->gpm_free(sample);
  }

  Json ask() {
    if (!library_) {
      auto opened = Library::open(settings_.nvml_library);
      if (!opened) return Driver::is_expected(settings_) ? failure_to_open(opened.error()) : Json();
      library_ = std::move(*opened);
    }
    unsigned count = 0;
    const Status status = library_->count(&count);
    Json cards = Json::object();
    for (unsigned index = 0; index < std::min(count, most_devices); ++index) {
      Device card = nullptr;
      const Status found = library_->device(index, &card);
      cards[std::to_string(index)] =
          answer_of(found, found == Status::ok ? ask_card(card, index) : Json());
    }
    return answer_of(status, {{"cards", std::move(cards)}});
  }

 private:
  /// The loader's message has the library's path.
  static Json failure_to_open(const Error& error) {
    const bool unloaded = error.message.starts_with("cannot load");
    return {{"error", unloaded ? "cannot load NVML; install NVIDIA's driver" : error.message}};
  }

  [[nodiscard]] Json ask_device(Device device, const std::string& uuid) const {
    Json answers;
    for_each_query(*library_, [&](const char* key, const auto& function, auto... which) {
      Json answer = record(device, function, which...);
      if (Answers::status_of(answer) != Status::not_supported) answers[key] = std::move(answer);
    });
    if (value_at(answers, {"uuid"}).is_string()) answers["uuid"] = uuid;
    return answers;
  }

  Json ask_card(Device card, unsigned index) {
    Json answers = ask_device(card, fmt::format("GPU-{}", index));
    answers["process_samples"] = ask_samples(card);
    ask_gpm(card, no_instance, answers);
    for (unsigned slot = 0; slot < most_devices && value_at(answers, {"mig_slots"}).is_number() &&
                            slot < answers["mig_slots"];
         ++slot) {
      Device slice = nullptr;
      if (library_->mig_device(card, slot, &slice) != Status::ok) continue;
      const Json own = ask_device(slice, fmt::format("MIG-{}-{}", index, slot));
      answers["slices"][std::to_string(slot)] = own;
      const Json& instance = value_at(own, {"gpu_instance"});
      if (instance.is_number()) ask_gpm(card, instance, answers);
    }
    return answers;
  }

  /// Those since the frame before.
  Json ask_samples(Device card) {
    const auto now = unix_time(SystemClock().wall()) / std::chrono::microseconds(1);
    const std::uint64_t since = std::exchange(sampled_[card], static_cast<std::uint64_t>(now));
    std::vector<ProcessSample> samples(1024);
    auto count = static_cast<unsigned>(samples.size());
    const Status status = library_->process_samples(card, samples.data(), &count, since);
    samples.resize(std::min<std::size_t>(count, samples.size()));
    std::erase_if(samples, [](const ProcessSample& one) { return one.microseconds == 0; });
    return answer_of(status, samples);
  }

  void ask_gpm(Device card, unsigned instance, Json& answers) {
    const std::string subject = instance == no_instance ? "card" : std::to_string(instance);
    GpmSample sample = nullptr;
    if (value_at(answers, {"gpm_support", "supported"}) != 1 ||
        value_at(answers, {"gpm"}).contains(subject) ||
        library_->gpm_allocate(&sample) != Status::ok) {
      return;
    }
    const Status sampled = instance == no_instance
                               ? library_->gpm_sample(card, sample)
                               : library_->gpm_mig_sample(card, instance, sample);
    const auto query = std::make_unique<GpmQuery>();
    query->before = std::exchange(gpm_samples_[{card, instance}], sample);
    query->after = sample;
    for (const GpmMetricId id : gpm_metrics) query->metrics.at(query->count++).id = id;
    if (query->before == nullptr) return;

    const bool known = sampled == Status::ok && library_->gpm_metrics(query.get()) == Status::ok;
    library_->gpm_free(query->before);
    for (const GpmMetric& metric : std::span(query->metrics).first(known ? query->count : 0)) {
      if (metric.status == Status::ok) answers["gpm"][subject][key_of(metric.id)] = metric.percent;
    }
  }

  GpuSettings settings_;
  std::shared_ptr<const Library> library_;
  std::map<Device, std::uint64_t> sampled_;
  std::map<std::pair<Device, unsigned>, GpmSample> gpm_samples_;
};

NvmlRecorder::NvmlRecorder(const GpuSettings& settings)
    : session_(std::make_shared<Session>(settings)) {}

Json NvmlRecorder::ask() {
  if (!hung_) {
    std::packaged_task<Json()> task([session = session_] { return session->ask(); });
    auto answers = task.get_future();
    std::thread(std::move(task)).detach();
    if (answers.wait_for(nvml_timeout) == std::future_status::ready) return answers.get();
    hung_ = true;
  }
  return {{"error", "NVML does not answer; look in the kernel's log"}};
}

Result<std::shared_ptr<const Library>> replay_nvml(const std::shared_ptr<const Json>& answers) {
  if (!answers->is_object() || answers->contains("error")) {
    return fail(Fault::missing, "{}", text_at(*answers, {"error"}));
  }
  const auto recorded = std::make_shared<Answers>(answers);
  auto library = Library::without_driver();
  for_each_query(*library, [&](const char* key, auto& function, auto... which) {
    replay(NvmlCall{recorded, key}, function, which...);
  });
  replay_gpm(recorded, *library);
  library->count.replace([recorded](unsigned* count) {
    const std::size_t cards = value_at(recorded->root(), {"cards"}).size();
    *count = static_cast<unsigned>(std::min<std::size_t>(cards, most_devices));
    return Answers::status_of(recorded->root());
  });
  library->device.replace(
      [recorded](unsigned index, Device* card) { return recorded->find(nullptr, index, card); });
  library->mig_device.replace(std::bind_front(&Answers::find, recorded));
  library->process_samples.replace([call = NvmlCall{recorded, "process_samples"}](
                                       Device card, ProcessSample* out, unsigned* room,
                                       std::uint64_t) { return call.get_list(card, room, out); });
  return library;
}

}  // namespace joulectl::hardware
