// The C interface to Fast DDS. No function throws, or keeps a pointer that it was given.
// Each fd is an eventfd that outlives the participant.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct shim_participant shim_participant;
typedef struct shim_reader shim_reader;
typedef struct shim_writer shim_writer;

// In the order of the Go type Discovery.
enum { SHIM_SUBNET, SHIM_HOST, SHIM_LOOPBACK, SHIM_OFF };

typedef struct {
  uint8_t bytes[16];
} shim_guid;

typedef struct {
  shim_guid writer;
  int64_t sequence;
} shim_sample_id;

typedef struct {
  const uint8_t* data;  // valid until the reader's next take
  uint32_t size;
  shim_sample_id id, related;
  int64_t source_time;  // ns since 1970, on the writer's clock
} shim_sample;

typedef struct {
  const char *topic, *type_name, *user_data;
  uint32_t max_sample;  // bytes; the first endpoint of a type sets it for all
  bool reliable, transient_local;
  int32_t depth;
  double lifespan, deadline, lease;  // s; 0 is infinite
} shim_endpoint;

const char* shim_version(void);

// peers holds IPv4 addresses separated by spaces. Constructors return NULL on failure.
shim_participant* shim_open(uint32_t domain, const char* user_data, int discovery, const char* peers, shim_guid* guid);
// Frees the participant and its endpoints. No other call may be in progress.
void shim_close(shim_participant*);

// Signals fd whenever a writer is discovered or removed.
void shim_set_discovery_fd(shim_participant*, int fd);
bool shim_has_writer(shim_participant*, const char* topic, const char* type_name, bool reliable, bool transient_local);
// Returns false if the writer is unknown.
bool shim_look_up_writer(shim_participant*, shim_guid, bool* transient_local);

shim_reader* shim_new_reader(shim_participant*, shim_endpoint, shim_guid* guid);
void shim_delete_reader(shim_participant*, shim_reader*);
// Signals fd now, and whenever a sample arrives. If inline_handle is not 0 and the sample came
// by UDP, Fast DDS 2 instead passes the handle to dispatchInline, on the receiving thread.
void shim_set_reader_fd(shim_reader*, int fd, uintptr_t inline_handle);
// Takes the oldest sample, or returns null if there is none. The reader owns the result.
const shim_sample* shim_take(shim_reader*);
bool shim_has_data(shim_reader*);
int shim_count_writers(shim_reader*);

shim_writer* shim_new_writer(shim_participant*, shim_endpoint, shim_guid* guid);
bool shim_write(shim_writer*, const uint8_t* data, uint32_t size, shim_sample_id related);
bool shim_flush(shim_writer*, double seconds);
// Counts the matched readers whose GUID starts with the first length bytes of prefix.
int shim_count_readers(shim_writer*, shim_guid prefix, int length);

#ifdef __cplusplus
}
#endif
