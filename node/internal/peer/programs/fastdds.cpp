// A Fast DDS 2.x peer on loopback that follows rmw_fastrtps's conventions
// and serialises with Fast CDR. See peer.go for its use.
#include <fastcdr/Cdr.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/DataReaderListener.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fastdds/rtps/common/WriteParams.h>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>

using namespace eprosima::fastdds::dds;
using eprosima::fastcdr::Cdr;
using eprosima::fastrtps::rtps::SerializedPayload_t;

// A sample is a function that writes or reads its fields.
using Fields = std::function<void(Cdr&)>;

struct Type : TopicDataType {
  explicit Type(const char* name) {
    setName(name);
    m_typeSize = 4096;
    m_isGetKeyDefined = false;
    auto_fill_type_object(false);
    auto_fill_type_information(false);
  }
  bool serialize(void* fields, SerializedPayload_t* payload) override {
    eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char*>(payload->data), payload->max_size);
    Cdr cdr(buffer, Cdr::DEFAULT_ENDIAN, Cdr::DDS_CDR);
    cdr.serialize_encapsulation();
    (*static_cast<Fields*>(fields))(cdr);
    payload->length = cdr.getSerializedDataLength();
    return true;
  }
  bool deserialize(SerializedPayload_t* payload, void* fields) override {
    eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char*>(payload->data), payload->length);
    Cdr cdr(buffer, Cdr::DEFAULT_ENDIAN, Cdr::DDS_CDR);
    try {
      cdr.read_encapsulation();
      (*static_cast<Fields*>(fields))(cdr);
    } catch (const eprosima::fastcdr::exception::Exception&) {
      return false;  // a reply to a Cyclone client
    }
    return true;
  }
  std::function<uint32_t()> getSerializedSizeProvider(void*) override { return [this] { return m_typeSize; }; }
  void* createData() override { return new Fields; }
  void deleteData(void* fields) override { delete static_cast<Fields*>(fields); }
  bool getKey(void*, eprosima::fastrtps::rtps::InstanceHandle_t*, bool) override { return false; }
};

static DomainParticipant* participant;

static Topic* new_topic(const std::string& name, const char* type) {
  TypeSupport(new Type(type)).register_type(participant);
  return participant->create_topic(name, type, TOPIC_QOS_DEFAULT);
}

static DataWriter* new_writer(Topic* t, bool reliable) {
  DataWriterQos qos;
  qos.reliability().kind = reliable ? RELIABLE_RELIABILITY_QOS : BEST_EFFORT_RELIABILITY_QOS;
  qos.durability().kind = VOLATILE_DURABILITY_QOS;
  return participant->create_publisher(PUBLISHER_QOS_DEFAULT)->create_datawriter(t, qos);
}

static DataReader* new_reader(Topic* t) {
  DataReaderQos qos;
  qos.reliability().kind = RELIABLE_RELIABILITY_QOS;
  qos.history().depth = 10;
  return participant->create_subscriber(SUBSCRIBER_QOS_DEFAULT)->create_datareader(t, qos);
}

static bool take(DataReader* reader, Fields fields, SampleInfo& info) {
  return reader->take_next_sample(&fields, &info) == ReturnCode_t::RETCODE_OK && info.valid_data;
}

static void call(const std::string& service, bool value) {
  DataReader* reader = new_reader(new_topic("rr" + service + "Reply", "std_srvs::srv::dds_::SetBool_Response_"));
  DataWriter* writer = new_writer(new_topic("rq" + service + "Request", "std_srvs::srv::dds_::SetBool_Request_"), true);
  PublicationMatchedStatus servers;
  SubscriptionMatchedStatus repliers;
  for (; servers.current_count == 0 || repliers.current_count == 0; usleep(200)) {
    writer->get_publication_matched_status(servers);
    reader->get_subscription_matched_status(repliers);
  }
  eprosima::fastrtps::rtps::WriteParams params;
  params.related_sample_identity().writer_guid(reader->guid());
  Fields request = [&](Cdr& cdr) { cdr << value; };
  writer->write(&request, params);

  bool success = false;
  std::string message;
  SampleInfo info;
  while (!take(reader, [&](Cdr& cdr) { cdr >> success >> message; }, info) ||
         info.related_sample_identity.writer_guid() != reader->guid() ||
         info.related_sample_identity.sequence_number() != params.sample_identity().sequence_number()) {
    usleep(200);
  }
  std::printf("%d %s\n", success, message.c_str());
}

static void hover(const std::string& ros_namespace, const std::string& reliability) {
  DataWriter* writer = new_writer(new_topic("rt" + ros_namespace + "/state", "nav_msgs::msg::dds_::Odometry_"), reliability == "reliable");
  DataReader* reader = new_reader(new_topic("rt" + ros_namespace + "/command", "geometry_msgs::msg::dds_::Vector3Stamped_"));
  Fields state = [](Cdr& cdr) {
    const int64_t now = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
    const std::array<double, 36> covariance{};
    cdr << int32_t(now / 1000000000) << uint32_t(now % 1000000000) << std::string("world") << std::string("base_link")
        << std::array<double, 7>{1, 2, 3, 0, 0, 0, 1} << covariance << std::array<double, 6>{0.5, -0.25} << covariance;
  };
  int32_t sec;
  uint32_t nanosec;
  std::string frame;
  double x, y, z;
  for (SampleInfo info;; usleep(20000)) {
    if (reliability != "never") writer->write(&state);
    while (take(reader, [&](Cdr& cdr) { cdr >> sec >> nanosec >> frame >> x >> y >> z; }, info)) {
      std::printf("%s %.17g %.17g %.17g\n", frame.c_str(), x, y, z);
    }
  }
}

struct Echo : DataReaderListener {
  DataWriter* writer = nullptr;
  int32_t sec = 0;
  uint32_t nanosec = 0;
  std::string frame, child_frame;
  std::array<double, 85> pose_and_twist{};
  const std::vector<double> empty, speeds{700, 700, 700, 700};
  Fields command = [this](Cdr& cdr) { cdr << sec << nanosec << frame << empty << speeds << empty; };

  void on_data_available(DataReader* reader) override {
    SampleInfo info;
    if (take(reader, [this](Cdr& cdr) { cdr >> sec >> nanosec >> frame >> child_frame >> pose_and_twist; }, info)) writer->write(&command);
  }
};

static void echo(const std::string& ros_namespace) {
  Echo listener;
  listener.writer = new_writer(new_topic("rt" + ros_namespace + "/command", "actuator_msgs::msg::dds_::Actuators_"), true);
  Topic* states = new_topic("rt" + ros_namespace + "/state", "nav_msgs::msg::dds_::Odometry_");
  participant->create_subscriber(SUBSCRIBER_QOS_DEFAULT)->create_datareader(states, DATAREADER_QOS_DEFAULT, &listener);
  pause();
}

int main(int argc, char** argv) {
  setlinebuf(stdout);
  const std::vector<std::string> args(argv + 1, argv + argc);
  DomainParticipantQos qos;
  auto udp = std::make_shared<eprosima::fastdds::rtps::UDPv4TransportDescriptor>();
  udp->interfaceWhiteList = {"127.0.0.1"};
  qos.transport().user_transports = {udp};
  qos.transport().use_builtin_transports = false;
  const char* domain = std::getenv("ROS_DOMAIN_ID");
  auto* factory = DomainParticipantFactory::get_instance();
  if (!(participant = factory->create_participant(domain ? std::atoi(domain) : 0, qos))) return 1;
  if (args.size() == 3 && args[0] == "call") {
    call(args[1], args[2] == "true");
  } else if (args.size() == 3 && args[0] == "hover") {
    hover(args[1], args[2]);
  } else if (args.size() == 2 && args[0] == "echo") {
    echo(args[1]);
  } else {
    return 2;
  }
  participant->delete_contained_entities();
  factory->delete_participant(participant);
}
