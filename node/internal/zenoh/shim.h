// A narrow interface to zenoh-c. Zenoh's threads only queue messages and signal an eventfd,
// so that no Go code runs on them. No function keeps a pointer that it was given.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct zshim_config zshim_config;
typedef struct zshim_session zshim_session;
typedef struct zshim_publisher zshim_publisher;
typedef struct zshim_queue zshim_queue;
typedef struct zshim_token zshim_token;

// rmw_zenoh's attachment to every sample, request and reply.
enum { ZSHIM_ATTACHMENT_SIZE = 33 };
typedef struct {
  uint8_t bytes[ZSHIM_ATTACHMENT_SIZE];
} zshim_attachment;

typedef struct {
  const uint8_t* data;  // owned by the queue, and valid until its next take; a token's key
  size_t size;
  zshim_attachment attachment;
  bool removed;  // a token has been withdrawn
} zshim_message;

const char* zshim_version(void);

// Reads the JSON5 file at path or, if path is empty, the text. Constructors return NULL on failure.
zshim_config* zshim_new_config(const char* path, const char* text);
bool zshim_set_config(zshim_config*, const char* key, const char* value);
// Frees the config. id receives the session's ID in hex.
zshim_session* zshim_open(zshim_config*, char id[33]);
// Frees the session and all that it owns. No other call may be in progress.
void zshim_close(zshim_session*);
bool zshim_has_router(zshim_session*);

zshim_token* zshim_declare_token(zshim_session*, const char* key);
void zshim_undeclare_token(zshim_session*, zshim_token*);

// cache_depth is 0 for a volatile publisher.
zshim_publisher* zshim_new_publisher(zshim_session*, const char* key, bool reliable, size_t cache_depth);
bool zshim_publish(zshim_publisher*, const uint8_t* data, size_t size, zshim_attachment);
bool zshim_has_subscriber(zshim_publisher*);

// A queue keeps the newest depth messages of at most max_size bytes, and lives as long as the session.
zshim_queue* zshim_new_queue(zshim_session*, size_t depth, size_t max_size);
// Signals the eventfd, which must outlive the session, whenever a message arrives.
void zshim_set_queue_fd(zshim_queue*, int fd);
// Takes the oldest message, or returns false if there is none.
bool zshim_take(zshim_queue*, zshim_message*);

// These direct samples, tokens, requests and the replies to one request into a queue.
bool zshim_subscribe(zshim_session*, zshim_queue*, const char* key, bool with_history);
bool zshim_subscribe_tokens(zshim_session*, zshim_queue*, const char* key);
bool zshim_serve(zshim_session*, zshim_queue*, const char* key);
bool zshim_request(zshim_session*, zshim_queue*, const char* key, const uint8_t* data, size_t size, zshim_attachment);
void zshim_unsubscribe(zshim_queue*);
// Replies to the request that was taken last.
bool zshim_reply(zshim_queue*, const char* key, const uint8_t* data, size_t size, zshim_attachment);

#ifdef __cplusplus
}
#endif
