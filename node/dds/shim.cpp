//go:build cgo

#include "shim.h"

#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/DataWriterListener.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/DataReaderListener.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fastdds/dds/topic/Topic.hpp>

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "discovery.hpp"
#include "participant_id.hpp"
#include "udp.hpp"
#include "versions.hpp"

using Lock = std::unique_lock<std::mutex>;

namespace {

shim_guid to_shim(const rtps::GUID_t& guid) {
  shim_guid out;
  std::memcpy(out.bytes, guid.guidPrefix.value, 12);
  std::memcpy(out.bytes + 12, guid.entityId.value, 4);
  return out;
}

shim_sample_id to_shim(const rtps::SampleIdentity& id) {
  if (id.writer_guid() == rtps::GUID_t::unknown()) return {};
  return {to_shim(id.writer_guid()), static_cast<int64_t>(id.sequence_number().to64long())};
}

rtps::GUID_t from_shim(const shim_guid& guid) {
  rtps::GUID_t out;
  std::memcpy(out.guidPrefix.value, guid.bytes, 12);
  std::memcpy(out.entityId.value, guid.bytes + 12, 4);
  return out;
}

rtps::SampleIdentity from_shim(const shim_sample_id& id) {
  rtps::SampleIdentity out;
  out.writer_guid(from_shim(id.writer));
  if (out.writer_guid() != rtps::GUID_t::unknown()) {
    out.sequence_number(rtps::SequenceNumber_t(static_cast<int32_t>(id.sequence >> 32), static_cast<uint32_t>(id.sequence)));
  }
  return out;
}

Duration from_seconds(double seconds) { return Duration(static_cast<long double>(seconds)); }

Bytes to_bytes(const char* text) { return Bytes(text, text + std::strlen(text)); }

// Sets what readers and writers have in common.
template <class Qos>
void set_common_qos(Qos& qos, const shim_endpoint& endpoint) {
  qos.reliability().kind = endpoint.reliable ? dcps::RELIABLE_RELIABILITY_QOS : dcps::BEST_EFFORT_RELIABILITY_QOS;
  qos.durability().kind = endpoint.transient_local ? dcps::TRANSIENT_LOCAL_DURABILITY_QOS : dcps::VOLATILE_DURABILITY_QOS;
  qos.history().kind = dcps::KEEP_LAST_HISTORY_QOS;
  qos.history().depth = endpoint.depth;
  qos.resource_limits().max_instances = 1;
  qos.resource_limits().max_samples_per_instance = endpoint.depth;
  qos.resource_limits().max_samples = endpoint.depth + 16;  // room for samples that arrive out of order
  qos.resource_limits().allocated_samples = 1;
  qos.data_sharing().off();
  qos.user_data().data_vec(to_bytes(endpoint.user_data));
  if (endpoint.deadline > 0) qos.deadline().period = from_seconds(endpoint.deadline);
  if (endpoint.lease > 0) {
    qos.liveliness().lease_duration = from_seconds(endpoint.lease);
    qos.liveliness().announcement_period = from_seconds(endpoint.lease * 2 / 3);
  }
}

// A reader's buffers have the size of its largest sample, and take memory only where they are
// written, provided that calloc maps them afresh. Once one has been freed, glibc raises its mmap
// threshold, and then clears each later buffer in full. Setting the threshold turns that off.
void pin_mmap_threshold() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 128 << 10);  // glibc's initial value
#endif
}

// Keeps exceptions out of Go: a failure is the zero value.
template <class F>
auto catch_all(F f) noexcept -> decltype(f()) {
  try {
    return f();
  } catch (...) {
    return {};
  }
}

}  // namespace

// The listeners only record events, so that no Go code runs under a lock of Fast DDS.
struct shim_reader : dcps::DataReaderListener {
  dcps::DataReader* reader = nullptr;
  Bytes taken;
  shim_sample sample{};
  std::atomic<int> writers{0};
  std::atomic<bool> may_have_data{false};  // lets an idle reader be polled without its lock
  std::atomic<uintptr_t> inline_handle{0};
  EventFD data_available;

  void on_data_available(dcps::DataReader*) override {
    may_have_data = true;
    const uintptr_t handle = inline_handle;
    if (!handle || !DeferredDispatch::schedule(handle)) data_available.signal();
  }
  void on_subscription_matched(dcps::DataReader*, const dcps::SubscriptionMatchedStatus& status) override {
    writers = status.current_count;
  }
};

struct shim_writer : dcps::DataWriterListener {
  dcps::DataWriter* writer = nullptr;
  std::mutex write_mutex, readers_mutex;
  Bytes written;
  std::set<rtps::GUID_t> readers;

  void on_publication_matched(dcps::DataWriter*, const dcps::PublicationMatchedStatus& status) override {
    const rtps::GUID_t reader = rtps::iHandle2GUID(status.last_subscription_handle);
    Lock lock(readers_mutex);
    if (status.current_count_change > 0) readers.insert(reader);
    if (status.current_count_change < 0) readers.erase(reader);
  }
};

struct shim_participant {
  ParticipantID id;
  dcps::DomainParticipant* participant = nullptr;
  dcps::Publisher* publisher = nullptr;
  dcps::Subscriber* subscriber = nullptr;
  WriterRegistry discovered_writers;  // and its own
  std::mutex mutex;  // guards the rest
  std::map<std::string, dcps::Topic*> topics;
  std::list<shim_reader> readers;
  std::list<shim_writer> writers;

  ~shim_participant() {
    if (!participant) return;
    participant->delete_contained_entities();
    dcps::DomainParticipantFactory::get_instance()->delete_participant(participant);
  }

  // Returns null if this participant already uses the topic with another type.
  dcps::Topic* get_topic(const shim_endpoint& endpoint) {
    const char* type = endpoint.type_name;
    if (participant->find_type(type).empty()) participant->register_type(dcps::TypeSupport(new BytesType(type, endpoint.max_sample)));
    dcps::Topic*& found = topics[endpoint.topic];
    if (!found) found = participant->create_topic(endpoint.topic, type, dcps::TOPIC_QOS_DEFAULT);
    return found && found->get_type_name() == type ? found : nullptr;
  }
};

const char* shim_version(void) { return "Fast DDS " SHIM_VERSION; }

shim_participant* shim_open(uint32_t domain, const char* user_data, int discovery, const char* peers, shim_guid* guid) {
  return catch_all([&]() -> shim_participant* {
    static std::mutex profiles;
    Lock lock(profiles);
    pin_mmap_threshold();
    auto* factory = dcps::DomainParticipantFactory::get_instance();
    factory->load_profiles();
    dcps::DomainParticipantQos qos = factory->get_default_participant_qos();
    qos.user_data().data_vec(to_bytes(user_data));
    // ROS's discovery data outgrows the default fixed buffers.
    qos.wire_protocol().builtin.readerHistoryMemoryPolicy = rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
    qos.wire_protocol().builtin.writerHistoryMemoryPolicy = rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
    set_transport(qos, discovery);
    set_discovery(qos, domain, discovery, peers);

    auto p = std::make_unique<shim_participant>();
    if (auto& id = qos.wire_protocol().participant_id; !SHIM_REUSES_IDS && id < 0) {
      id = p->id.reserve(!has_multicast(discovery));
    }
    p->participant = factory->create_participant(domain, qos, &p->discovered_writers, dcps::StatusMask::none());
    if (!p->participant) return nullptr;
    p->publisher = p->participant->create_publisher(dcps::PUBLISHER_QOS_DEFAULT);
    p->subscriber = p->participant->create_subscriber(dcps::SUBSCRIBER_QOS_DEFAULT);
    *guid = to_shim(p->participant->guid());
    return p->publisher && p->subscriber ? p.release() : nullptr;
  });
}

void shim_close(shim_participant* p) { delete p; }

void shim_set_discovery_fd(shim_participant* p, int fd) { p->discovered_writers.changed.set(fd); }

bool shim_has_writer(shim_participant* p, const char* topic, const char* type_name, bool reliable, bool transient_local) {
  return catch_all([&] { return p->discovered_writers.contains({topic, type_name, reliable, transient_local}); });
}

bool shim_look_up_writer(shim_participant* p, shim_guid guid, bool* transient_local) {
  const std::optional<bool> found = p->discovered_writers.is_transient_local(from_shim(guid));
  *transient_local = found.value_or(false);
  return found.has_value();
}

shim_reader* shim_new_reader(shim_participant* p, shim_endpoint endpoint, shim_guid* guid) {
  return catch_all([&]() -> shim_reader* {
    Lock lock(p->mutex);
    dcps::Topic* topic = p->get_topic(endpoint);
    if (!topic) return nullptr;
    dcps::DataReaderQos qos;
    set_common_qos(qos, endpoint);
    // Buffers of a fixed size, so that no peer decides how much we allocate. Only the
    // pages that a sample touches take memory.
    qos.endpoint().history_memory_policy = rtps::PREALLOCATED_MEMORY_MODE;
    shim_reader& r = p->readers.emplace_back();
    if (!(r.reader = p->subscriber->create_datareader(topic, qos, &r))) return nullptr;
    *guid = to_shim(r.reader->guid());
    return &r;
  });
}

void shim_delete_reader(shim_participant* p, shim_reader* r) {
  Lock lock(p->mutex);
  const auto topic = p->topics.find(r->reader->get_topicdescription()->get_name());
  if (!catch_all([&] { return succeeded(p->subscriber->delete_datareader(r->reader)); })) return;
  p->readers.remove_if([r](const shim_reader& other) { return &other == r; });
  // This fails while another endpoint uses the topic, and otherwise frees its name for another type.
  if (succeeded(p->participant->delete_topic(topic->second))) p->topics.erase(topic);
}

void shim_set_reader_fd(shim_reader* r, int fd, uintptr_t inline_handle) {
  r->inline_handle = inline_handle;
  r->data_available.set(fd);
}

const shim_sample* shim_take(shim_reader* r) {
  while (r->may_have_data.exchange(false)) {
    dcps::SampleInfo info;
    if (!catch_all([&] { return succeeded(r->reader->take_next_sample(&r->taken, &info)); })) return nullptr;
    r->may_have_data = true;
    if (info.valid_data) {
      r->sample = {r->taken.data(), static_cast<uint32_t>(r->taken.size()), to_shim(info.sample_identity),
                   to_shim(info.related_sample_identity), info.source_timestamp.to_ns()};
      return &r->sample;
    }
  }
  return nullptr;
}

bool shim_has_data(shim_reader* r) { return r->reader->get_unread_count() > 0; }

int shim_count_writers(shim_reader* r) { return r->writers; }

shim_writer* shim_new_writer(shim_participant* p, shim_endpoint endpoint, shim_guid* guid) {
  return catch_all([&]() -> shim_writer* {
    Lock lock(p->mutex);
    dcps::Topic* topic = p->get_topic(endpoint);
    if (!topic) return nullptr;
    dcps::DataWriterQos qos;
    set_common_qos(qos, endpoint);
    qos.endpoint().history_memory_policy = rtps::DYNAMIC_REUSABLE_MEMORY_MODE;
    qos.publish_mode().kind = dcps::SYNCHRONOUS_PUBLISH_MODE;
    // By default a lost last sample is noticed only after 3 s.
    qos.reliable_writer_qos().times.SHIM_HEARTBEAT_PERIOD = from_seconds(0.1);
    if (endpoint.lifespan > 0) qos.lifespan().duration = from_seconds(endpoint.lifespan);
    shim_writer& w = p->writers.emplace_back();
    if (!(w.writer = p->publisher->create_datawriter(topic, qos, &w))) return nullptr;
    p->discovered_writers.on_writer_changed(w.writer->guid(), {endpoint.topic, endpoint.type_name, endpoint.reliable, endpoint.transient_local}, true);
    *guid = to_shim(w.writer->guid());
    return &w;
  });
}

bool shim_write(shim_writer* w, const uint8_t* data, uint32_t size, shim_sample_id related) {
  return catch_all([&] {
    rtps::WriteParams params;
    params.related_sample_identity(from_shim(related));
    Lock lock(w->write_mutex);
    w->written.assign(data, data + size);
    return succeeded(w->writer->write(&w->written, params));
  });
}

bool shim_flush(shim_writer* w, double seconds) {
  return catch_all([&] { return succeeded(w->writer->wait_for_acknowledgments(from_seconds(seconds))); });
}

int shim_count_readers(shim_writer* w, shim_guid prefix, int length) {
  Lock lock(w->readers_mutex);
  return std::count_if(w->readers.begin(), w->readers.end(), [&](const rtps::GUID_t& reader) {
    return std::memcmp(to_shim(reader).bytes, prefix.bytes, length) == 0;
  });
}
