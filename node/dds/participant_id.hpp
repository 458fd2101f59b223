// The numbers of a process's participants, from which Fast DDS derives their ports.
#pragma once

#include <bitset>
#include <mutex>

// Unicast discovery tries the ports of this many numbers.
constexpr int unicast_id_count = 32;
// The ports of the next number are the multicast ports of the next domain.
constexpr int per_domain_id_count = 120;

// ParticipantID reserves a number. Fast DDS before 2.11 may never reuse one, so that a process which
// keeps opening and closing nodes passes both limits. The number is also part of the GUID. So the
// numbers are taken in rotation, which leaves the peers time to remove the last participant that had one.
class ParticipantID {
 public:
  ParticipantID() = default;
  ParticipantID(const ParticipantID&) = delete;

  ~ParticipantID() {
    std::lock_guard lock(mutex_);
    if (value_ >= 0) reserved_.reset(value_);
  }

  // Returns a free number, within the range of unicast discovery if that is asked for and possible.
  // Without a free number it returns -1, which leaves the choice to Fast DDS.
  int reserve(bool for_unicast) {
    std::lock_guard lock(mutex_);
    for (const int count : {for_unicast ? unicast_id_count : 0, per_domain_id_count}) {
      for (int attempt = 0; attempt < count && value_ < 0; ++attempt) {
        if (const int candidate = next_++ % count; !reserved_[candidate]) reserved_.set(value_ = candidate);
      }
    }
    return value_;
  }

 private:
  static inline std::mutex mutex_;
  static inline std::bitset<per_domain_id_count> reserved_;
  static inline unsigned next_ = 0;
  int value_ = -1;
};
