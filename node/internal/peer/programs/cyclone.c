// A Cyclone DDS peer that follows rmw_cyclonedds's conventions. See peer.go for its use.
#include <dds/dds.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "types.h"

static dds_entity_t participant;

static dds_entity_t checked(dds_entity_t result) {
  if (result < 0) {
    fprintf(stderr, "cyclone peer: %s\n", dds_strretcode(result));
    exit(1);
  }
  return result;
}

static dds_entity_t topic(const dds_topic_descriptor_t* type, const char* prefix, const char* name, const char* suffix) {
  char full[300];
  snprintf(full, sizeof full, "%s%s%s", prefix, name, suffix);
  dds_topic_descriptor_t* bare = malloc(sizeof *bare);  // ROS sends no type information
  memcpy(bare, type, sizeof *bare);
  *(uint32_t*)&bare->m_flagset &= ~DDS_TOPIC_XTYPES_METADATA;
  return checked(dds_create_topic(participant, bare, full, NULL, NULL));
}

static dds_qos_t* qos(bool reliable) {
  dds_qos_t* q = dds_create_qos();
  dds_qset_reliability(q, reliable ? DDS_RELIABILITY_RELIABLE : DDS_RELIABILITY_BEST_EFFORT, DDS_SECS(1));
  dds_qset_history(q, DDS_HISTORY_KEEP_LAST, 10);
  return q;
}

static bool take(dds_entity_t reader, void* sample) {
  dds_sample_info_t info;
  return checked(dds_take(reader, &sample, &info, 1, 1)) == 1 && info.valid_data;
}

static void call(const char* service, bool value) {
  dds_entity_t requests = topic(&std_srvs_srv_dds__SetBool_Request__desc, "rq", service, "Request");
  dds_entity_t replies = topic(&std_srvs_srv_dds__SetBool_Response__desc, "rr", service, "Reply");
  dds_entity_t writer = checked(dds_create_writer(participant, requests, qos(true), NULL));
  dds_entity_t reader = checked(dds_create_reader(participant, replies, qos(true), NULL));
  while (dds_get_matched_subscriptions(writer, NULL, 0) < 1 || dds_get_matched_publications(reader, NULL, 0) < 1) usleep(200);

  std_srvs_srv_dds__SetBool_Request_ request = {.client = (uint64_t)getpid(), .number = 7, .data = value};
  checked(dds_write(writer, &request));
  std_srvs_srv_dds__SetBool_Response_ reply = {0};
  while (!take(reader, &reply) || reply.client != request.client || reply.number != request.number) usleep(200);
  printf("%d %s\n", reply.success, reply.message);
}

static void hover(const char* space, const char* reliability) {
  const bool reliable = strcmp(reliability, "reliable") == 0;
  dds_entity_t writer = checked(dds_create_writer(participant, topic(&nav_msgs_msg_dds__Odometry__desc, "rt", space, "/state"), qos(reliable), NULL));
  dds_entity_t reader = checked(dds_create_reader(participant, topic(&geometry_msgs_msg_dds__Vector3Stamped__desc, "rt", space, "/command"), qos(true), NULL));
  nav_msgs_msg_dds__Odometry_ state = {.frame_id = "world", .child_frame_id = "base_link", .position = {1, 2, 3}, .orientation = {0, 0, 0, 1}, .linear = {0.5, -0.25, 0}};
  geometry_msgs_msg_dds__Vector3Stamped_ command = {0};
  for (;; usleep(20000)) {
    dds_time_t now = dds_time();
    state.sec = (int32_t)(now / DDS_NSECS_IN_SEC);
    state.nanosec = (uint32_t)(now % DDS_NSECS_IN_SEC);
    if (strcmp(reliability, "never") != 0) checked(dds_write(writer, &state));
    while (take(reader, &command)) printf("%s %.17g %.17g %.17g\n", command.frame_id, command.x, command.y, command.z);
  }
}

int main(int argc, char** argv) {
  setlinebuf(stdout);
  const char* domain = getenv("ROS_DOMAIN_ID");
  participant = checked(dds_create_participant(domain ? atoi(domain) : 0, NULL, NULL));
  if (argc == 4 && strcmp(argv[1], "call") == 0) {
    call(argv[2], strcmp(argv[3], "true") == 0);
  } else if (argc == 4 && strcmp(argv[1], "hover") == 0) {
    hover(argv[2], argv[3]);
  } else {
    return 2;
  }
  return dds_delete(participant) < 0;
}
