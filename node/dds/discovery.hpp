// The writers that a participant has discovered.
#pragma once

#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "versions.hpp"

// EventFD wakes a goroutine, once Go has supplied a descriptor.
class EventFD {
 public:
  void set(int fd) {
    fd_ = fd;
    signal();
  }

  void signal() const {
    if (const int fd = fd_; fd >= 0) eventfd_write(fd, 1);
  }

 private:
  std::atomic<int> fd_{-1};
};

class WriterRegistry : public WriterDiscoveryListener {
 public:
  EventFD changed;

  bool contains(const WriterDescription& description) const {
    const auto fields = [](const WriterDescription& d) { return std::tie(d.reliable, d.transient_local, d.topic, d.type_name); };
    std::lock_guard lock(mutex_);
    return std::any_of(writers_.begin(), writers_.end(), [&](const auto& entry) { return fields(entry.second) == fields(description); });
  }

  std::optional<bool> is_transient_local(const rtps::GUID_t& guid) const {
    std::lock_guard lock(mutex_);
    const auto entry = writers_.find(guid);
    return entry == writers_.end() ? std::nullopt : std::optional(entry->second.transient_local);
  }

  // Fast DDS reports only the writers of other participants.
  void on_writer_changed(const rtps::GUID_t& guid, const WriterDescription& description, bool alive) override {
    {
      std::lock_guard lock(mutex_);
      if (alive) {
        writers_[guid] = description;
      } else {
        writers_.erase(guid);
      }
    }
    changed.signal();
  }

 private:
  mutable std::mutex mutex_;
  std::map<rtps::GUID_t, WriterDescription> writers_;
};
