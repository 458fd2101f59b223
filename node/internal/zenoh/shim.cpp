//go:build cgo && zenoh

#include "shim.h"

#include <sys/eventfd.h>
#include <zenoh.h>

#include <algorithm>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

namespace {

constexpr uint64_t kHeartbeatPeriodMs = 500;  // rmw_zenoh's
constexpr uint64_t kQueryTimeoutMs = 600'000;

struct QueryDeleter {
  void operator()(z_owned_query_t* query) const {
    z_drop(z_move(*query));
    delete query;
  }
};

struct Message {
  std::vector<uint8_t> data;
  zshim_attachment attachment{};
  bool removed = false;
  std::unique_ptr<z_owned_query_t, QueryDeleter> query;  // keeps a request open until its reply
};

// KeyView borrows its text. An invalid key is rejected by the function that receives it.
class KeyView {
 public:
  explicit KeyView(const char* text) { z_view_keyexpr_from_str_unchecked(&view_, text); }
  operator const z_loaned_keyexpr_t*() const { return z_loan(view_); }

 private:
  z_view_keyexpr_t view_;
};

// Payload holds copies of a message's data and attachment, until Zenoh takes them.
struct Payload {
  z_owned_bytes_t data, attachment;

  Payload(const uint8_t* bytes, size_t size, const zshim_attachment& metadata) {
    z_bytes_copy_from_buf(&data, bytes, size);
    z_bytes_copy_from_buf(&attachment, metadata.bytes, sizeof metadata.bytes);
  }
};

void copy_bytes(const z_loaned_bytes_t* source, uint8_t* destination, size_t size) {
  z_bytes_reader_t reader = z_bytes_get_reader(source);
  z_bytes_reader_read(&reader, destination, size);
}

}  // namespace

struct zshim_config {
  z_owned_config_t config;
};

struct zshim_publisher {
  ze_owned_advanced_publisher_t publisher;
};

struct zshim_token {
  z_owned_liveliness_token_t token;
};

struct zshim_queue {
  const size_t depth, max_size;
  Message taken;
  ze_owned_advanced_subscriber_t subscriber;

  std::mutex mutex;  // guards the rest
  std::deque<Message> messages;
  int fd = -1;

  zshim_queue(size_t depth, size_t max_size) : depth(depth), max_size(max_size) { z_internal_null(&subscriber); }

  void push(Message message) {
    std::lock_guard lock(mutex);
    if (messages.size() == depth) messages.pop_front();
    messages.push_back(std::move(message));
    if (fd >= 0) eventfd_write(fd, 1);
  }

  // Like rmw_zenoh, this drops a message that has no attachment.
  void push(const z_loaned_bytes_t* payload, const z_loaned_bytes_t* attachment, const z_loaned_query_t* query = nullptr) {
    if (!payload || z_bytes_len(payload) > max_size || !attachment || z_bytes_len(attachment) < ZSHIM_ATTACHMENT_SIZE) return;
    Message message;
    message.data.resize(z_bytes_len(payload));
    copy_bytes(payload, message.data.data(), message.data.size());
    copy_bytes(attachment, message.attachment.bytes, ZSHIM_ATTACHMENT_SIZE);
    if (query) {
      message.query.reset(new z_owned_query_t);
      z_query_clone(message.query.get(), query);
    }
    push(std::move(message));
  }
};

// SharedQueue is the context of a callback, which Zenoh may run until it drops the callback.
using SharedQueue = std::shared_ptr<zshim_queue>;

struct zshim_session {
  z_owned_session_t session;

  std::mutex mutex;  // guards the rest
  std::list<zshim_token> tokens;
  std::list<zshim_publisher> publishers;
  std::vector<SharedQueue> queues;

  SharedQueue* share(zshim_queue* queue) {
    std::lock_guard lock(mutex);
    return new SharedQueue(*std::find_if(queues.begin(), queues.end(), [&](const SharedQueue& q) { return q.get() == queue; }));
  }
};

namespace {

zshim_queue& get_queue(void* context) { return **static_cast<SharedQueue*>(context); }

void release_queue(void* context) { delete static_cast<SharedQueue*>(context); }

void on_sample(z_loaned_sample_t* sample, void* context) { get_queue(context).push(z_sample_payload(sample), z_sample_attachment(sample)); }

void on_token(z_loaned_sample_t* sample, void* context) {
  z_view_string_t key;
  z_keyexpr_as_view_string(z_sample_keyexpr(sample), &key);
  const char* text = z_string_data(z_loan(key));
  Message message;
  message.data.assign(text, text + z_string_len(z_loan(key)));
  message.removed = z_sample_kind(sample) == Z_SAMPLE_KIND_DELETE;
  if (message.data.size() <= get_queue(context).max_size) get_queue(context).push(std::move(message));
}

void on_query(z_loaned_query_t* query, void* context) { get_queue(context).push(z_query_payload(query), z_query_attachment(query), query); }

void on_reply(z_loaned_reply_t* reply, void* context) {
  if (const z_loaned_sample_t* sample = z_reply_ok(reply)) get_queue(context).push(z_sample_payload(sample), z_sample_attachment(sample));
}

}  // namespace

const char* zshim_version(void) { return "zenoh-c " ZENOH_C; }

zshim_config* zshim_new_config(const char* path, const char* text) {
  zc_init_log_from_env_or("error");  // Zenoh's log is the only report of why a call failed
  auto c = std::make_unique<zshim_config>();
  return (*path ? zc_config_from_file(&c->config, path) : zc_config_from_str(&c->config, text)) == Z_OK ? c.release() : nullptr;
}

bool zshim_set_config(zshim_config* c, const char* key, const char* value) {
  return zc_config_insert_json5(z_loan_mut(c->config), key, value) == Z_OK;
}

zshim_session* zshim_open(zshim_config* config, char id[33]) {
  const std::unique_ptr<zshim_config> c(config);
  auto s = std::make_unique<zshim_session>();
  if (z_open(&s->session, z_move(c->config), nullptr) != Z_OK) return nullptr;
  const z_id_t zid = z_info_zid(z_loan(s->session));
  z_owned_string_t text;
  z_id_to_string(&zid, &text);
  *std::copy_n(z_string_data(z_loan(text)), std::min<size_t>(32, z_string_len(z_loan(text))), id) = '\0';
  z_drop(z_move(text));
  return s.release();
}

void zshim_close(zshim_session* s) {
  for (const SharedQueue& queue : s->queues) {
    zshim_set_queue_fd(queue.get(), -1);
    zshim_unsubscribe(queue.get());
  }
  for (auto token = s->tokens.rbegin(); token != s->tokens.rend(); ++token) z_drop(z_move(token->token));
  for (auto& p : s->publishers) z_drop(z_move(p.publisher));
  s->queues.clear();
  z_close(z_loan_mut(s->session), nullptr);
  z_drop(z_move(s->session));
  delete s;
}

bool zshim_has_router(zshim_session* s) {
  bool found = false;
  z_owned_closure_zid_t callback;
  z_closure_zid(&callback, [](const z_id_t*, void* found) { *static_cast<bool*>(found) = true; }, nullptr, &found);
  z_info_routers_zid(z_loan(s->session), z_move(callback));
  return found;
}

zshim_token* zshim_declare_token(zshim_session* s, const char* key) {
  std::lock_guard lock(s->mutex);
  zshim_token& t = s->tokens.emplace_back();
  return z_liveliness_declare_token(z_loan(s->session), &t.token, KeyView(key), nullptr) == Z_OK ? &t : nullptr;
}

void zshim_undeclare_token(zshim_session* s, zshim_token* t) {
  std::lock_guard lock(s->mutex);
  z_drop(z_move(t->token));
  s->tokens.remove_if([t](const zshim_token& other) { return &other == t; });
}

zshim_publisher* zshim_new_publisher(zshim_session* s, const char* key, bool reliable, size_t cache_depth) {
  ze_advanced_publisher_options_t options;
  ze_advanced_publisher_options_default(&options);
  options.publisher_options.congestion_control = Z_CONGESTION_CONTROL_DROP;  // a slow peer must not block the control step
  options.publisher_options.reliability = reliable ? Z_RELIABILITY_RELIABLE : Z_RELIABILITY_BEST_EFFORT;
  if (cache_depth > 0) {
    options.publisher_detection = true;
    ze_advanced_publisher_cache_options_default(&options.cache);
    options.cache.max_samples = cache_depth;
    ze_advanced_publisher_sample_miss_detection_options_default(&options.sample_miss_detection);
    options.sample_miss_detection.heartbeat_mode = ZE_ADVANCED_PUBLISHER_HEARTBEAT_MODE_SPORADIC;
    options.sample_miss_detection.heartbeat_period_ms = kHeartbeatPeriodMs;
  }
  std::lock_guard lock(s->mutex);
  zshim_publisher& p = s->publishers.emplace_back();
  return ze_declare_advanced_publisher(z_loan(s->session), &p.publisher, KeyView(key), &options) == Z_OK ? &p : nullptr;
}

bool zshim_publish(zshim_publisher* p, const uint8_t* data, size_t size, zshim_attachment attachment) {
  Payload payload(data, size, attachment);
  ze_advanced_publisher_put_options_t options;
  ze_advanced_publisher_put_options_default(&options);
  options.put_options.attachment = z_move(payload.attachment);
  return ze_advanced_publisher_put(z_loan(p->publisher), z_move(payload.data), &options) == Z_OK;
}

bool zshim_has_subscriber(zshim_publisher* p) {
  z_matching_status_t status;
  return ze_advanced_publisher_get_matching_status(z_loan(p->publisher), &status) == Z_OK && status.matching;
}

zshim_queue* zshim_new_queue(zshim_session* s, size_t depth, size_t max_size) {
  std::lock_guard lock(s->mutex);
  return s->queues.emplace_back(std::make_shared<zshim_queue>(depth, max_size)).get();
}

void zshim_set_queue_fd(zshim_queue* q, int fd) {
  std::lock_guard lock(q->mutex);
  q->fd = fd;
}

bool zshim_take(zshim_queue* q, zshim_message* message) {
  q->taken = {};  // closes the previous request, outside the lock
  std::lock_guard lock(q->mutex);
  if (q->messages.empty()) return false;
  q->taken = std::move(q->messages.front());
  q->messages.pop_front();
  *message = {q->taken.data.data(), q->taken.data.size(), q->taken.attachment, q->taken.removed};
  return true;
}

bool zshim_subscribe(zshim_session* s, zshim_queue* q, const char* key, bool with_history) {
  ze_advanced_subscriber_options_t options;
  ze_advanced_subscriber_options_default(&options);
  if (with_history) {
    options.subscriber_detection = true;
    ze_advanced_subscriber_history_options_default(&options.history);
    options.history.detect_late_publishers = true;
    options.history.max_samples = q->depth;
  }
  z_owned_closure_sample_t callback;
  z_closure_sample(&callback, on_sample, release_queue, s->share(q));
  return ze_declare_advanced_subscriber(z_loan(s->session), &q->subscriber, KeyView(key), z_move(callback), &options) == Z_OK;
}

void zshim_unsubscribe(zshim_queue* q) { z_drop(z_move(q->subscriber)); }

bool zshim_subscribe_tokens(zshim_session* s, zshim_queue* q, const char* key) {
  z_liveliness_subscriber_options_t options;
  z_liveliness_subscriber_options_default(&options);
  options.history = true;
  z_owned_closure_sample_t callback;
  z_closure_sample(&callback, on_token, release_queue, s->share(q));
  return z_liveliness_declare_background_subscriber(z_loan(s->session), KeyView(key), z_move(callback), &options) == Z_OK;
}

bool zshim_serve(zshim_session* s, zshim_queue* q, const char* key) {
  z_queryable_options_t options;
  z_queryable_options_default(&options);
  options.complete = true;  // clients ask only complete queryables
  z_owned_closure_query_t callback;
  z_closure_query(&callback, on_query, release_queue, s->share(q));
  return z_declare_background_queryable(z_loan(s->session), KeyView(key), z_move(callback), &options) == Z_OK;
}

bool zshim_request(zshim_session* s, zshim_queue* q, const char* key, const uint8_t* data, size_t size, zshim_attachment attachment) {
  Payload payload(data, size, attachment);
  z_get_options_t options;
  z_get_options_default(&options);
  options.target = Z_QUERY_TARGET_ALL_COMPLETE;
  options.consolidation = z_query_consolidation_none();
  options.timeout_ms = kQueryTimeoutMs;
  options.payload = z_move(payload.data);
  options.attachment = z_move(payload.attachment);
  z_owned_closure_reply_t callback;
  z_closure_reply(&callback, on_reply, release_queue, s->share(q));
  return z_get(z_loan(s->session), KeyView(key), "", z_move(callback), &options) == Z_OK;
}

bool zshim_reply(zshim_queue* q, const char* key, const uint8_t* data, size_t size, zshim_attachment attachment) {
  Payload payload(data, size, attachment);
  z_query_reply_options_t options;
  z_query_reply_options_default(&options);
  options.attachment = z_move(payload.attachment);
  return z_query_reply(z_loan(*q->taken.query), KeyView(key), z_move(payload.data), &options) == Z_OK;
}
