// All that differs between Fast DDS 2.6 and 3.x.
#pragma once

#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantListener.hpp>
#include <fastdds/dds/topic/TopicDataType.hpp>

#include <cstring>
#include <functional>
#include <string>
#include <vector>

#if __has_include(<fastdds/config.hpp>)
#ifdef SHIM_LINKS_FASTRTPS
#error "This system has Fast DDS 3: build with make, or add -tags fastdds3 to the go command."
#endif
#define SHIM_V3 1
#include <fastdds/config.hpp>
#include <fastdds/rtps/common/WriteParams.hpp>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.hpp>
#include <fastdds/utils/IPLocator.hpp>
#define SHIM_VERSION FASTDDS_VERSION_STR
#define SHIM_REUSES_IDS 1
#define SHIM_HEARTBEAT_PERIOD heartbeat_period
namespace rtps = eprosima::fastdds::rtps;
using Duration = eprosima::fastdds::dds::Duration_t;
inline bool succeeded(eprosima::fastdds::dds::ReturnCode_t code) { return code == eprosima::fastdds::dds::RETCODE_OK; }
#else
#define SHIM_V3 0
#include <fastdds/rtps/common/WriteParams.h>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>
#include <fastrtps/config.h>
#include <fastrtps/utils/IPLocator.h>
#define SHIM_VERSION FASTRTPS_VERSION_STR
#define SHIM_REUSES_IDS (FASTRTPS_VERSION_MINOR >= 11)
#define SHIM_HEARTBEAT_PERIOD heartbeatPeriod
namespace rtps = eprosima::fastrtps::rtps;
using Duration = eprosima::fastrtps::Duration_t;
inline bool succeeded(bool written) { return written; }
inline bool succeeded(eprosima::fastrtps::types::ReturnCode_t code) { return code == code.RETCODE_OK; }
#endif

namespace dcps = eprosima::fastdds::dds;
namespace transport = eprosima::fastdds::rtps;

// Bytes is a payload with its encapsulation header.
using Bytes = std::vector<uint8_t>;

// BytesType gives Bytes any type name, and copies them without parsing.
class BytesType : public dcps::TopicDataType {
 public:
#if SHIM_V3
  BytesType(const char* name, uint32_t max_size) {
    set_name(name);
    max_serialized_type_size = max_size;
    is_compute_key_provided = false;
  }
  bool serialize(const void* const data, rtps::SerializedPayload_t& payload, dcps::DataRepresentationId_t) override {
    return copy_to_payload(data, payload);
  }
  bool deserialize(rtps::SerializedPayload_t& payload, void* data) override { return copy_from_payload(payload, data); }
  uint32_t calculate_serialized_size(const void* const data, dcps::DataRepresentationId_t) override { return size(data); }
  void* create_data() override { return new Bytes; }
  void delete_data(void* data) override { delete static_cast<Bytes*>(data); }
  bool compute_key(rtps::SerializedPayload_t&, rtps::InstanceHandle_t&, bool) override { return false; }
  bool compute_key(const void* const, rtps::InstanceHandle_t&, bool) override { return false; }
#else
  BytesType(const char* name, uint32_t max_size) {
    setName(name);
    m_typeSize = max_size;
    m_isGetKeyDefined = false;
    auto_fill_type_object(false);
    auto_fill_type_information(false);
  }
  bool serialize(void* data, rtps::SerializedPayload_t* payload) override { return copy_to_payload(data, *payload); }
  bool deserialize(rtps::SerializedPayload_t* payload, void* data) override { return copy_from_payload(*payload, data); }
  std::function<uint32_t()> getSerializedSizeProvider(void* data) override {
    return [data] { return size(data); };
  }
  void* createData() override { return new Bytes; }
  void deleteData(void* data) override { delete static_cast<Bytes*>(data); }
  bool getKey(void*, rtps::InstanceHandle_t*, bool) override { return false; }
#endif

 private:
  static uint32_t size(const void* data) { return static_cast<const Bytes*>(data)->size(); }

  static bool copy_to_payload(const void* data, rtps::SerializedPayload_t& payload) {
    if (size(data) > payload.max_size) return false;
    payload.length = size(data);
    payload.encapsulation = CDR_LE;
    std::memcpy(payload.data, static_cast<const Bytes*>(data)->data(), payload.length);
    return true;
  }

  static bool copy_from_payload(const rtps::SerializedPayload_t& payload, void* data) {
    static_cast<Bytes*>(data)->assign(payload.data, payload.data + payload.length);
    return true;
  }
};

struct WriterDescription {
  std::string topic, type_name;
  bool reliable, transient_local;
};

// WriterDiscoveryListener reduces the discovery callbacks of all versions to one.
class WriterDiscoveryListener : public dcps::DomainParticipantListener {
 public:
  virtual void on_writer_changed(const rtps::GUID_t&, const WriterDescription&, bool alive) = 0;

#if SHIM_V3
  void on_data_writer_discovery(dcps::DomainParticipant*, rtps::WriterDiscoveryStatus status,
                                const dcps::PublicationBuiltinTopicData& writer, bool& should_be_ignored) override {
    should_be_ignored = false;
    on_writer_changed(writer.guid, describe(writer.topic_name.c_str(), writer.type_name.c_str(), writer.reliability, writer.durability),
                      status == rtps::WriterDiscoveryStatus::DISCOVERED_WRITER || status == rtps::WriterDiscoveryStatus::CHANGED_QOS_WRITER);
  }
#else
  void on_publisher_discovery(dcps::DomainParticipant*, rtps::WriterDiscoveryInfo&& event) override {
    const rtps::WriterProxyData& writer = event.info;
    on_writer_changed(writer.guid(),
                      describe(writer.topicName().c_str(), writer.typeName().c_str(), writer.m_qos.m_reliability, writer.m_qos.m_durability),
                      event.status == event.DISCOVERED_WRITER || event.status == event.CHANGED_QOS_WRITER);
  }
#endif

 private:
  static WriterDescription describe(const char* topic, const char* type_name, const dcps::ReliabilityQosPolicy& reliability,
                                    const dcps::DurabilityQosPolicy& durability) {
    return {topic, type_name, reliability.kind == dcps::RELIABLE_RELIABILITY_QOS, durability.kind != dcps::VOLATILE_DURABILITY_QOS};
  }
};
