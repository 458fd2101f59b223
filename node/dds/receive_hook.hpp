// Runs a subscription's handler on the thread that received its sample.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "versions.hpp"

extern "C" void dispatchInline(uintptr_t handle);  // in inline.go

// DeferredDispatch postpones a call into Go until the current datagram has been processed. A
// listener must not make that call itself: Fast DDS holds locks around it that other threads
// take while they hold the node's.
class DeferredDispatch {
 public:
  // Returns false if this thread is processing no datagram, or has a different call pending.
  static bool schedule(uintptr_t handle) {
    if (!active_ || (pending_ && pending_ != handle)) return false;
    pending_ = handle;
    return true;
  }

  template <class F>
  static void run_after(F process_datagram) {
    active_ = true;
    process_datagram();
    active_ = false;
    if (pending_) dispatchInline(std::exchange(pending_, 0));
  }

 private:
  static inline thread_local bool active_ = false;
  static inline thread_local uintptr_t pending_ = 0;
};

using Transport = std::shared_ptr<transport::TransportDescriptorInterface>;

#if SHIM_V3
inline Transport wrap_transport(const Transport& inner) { return inner; }
#else
#include <fastdds/rtps/transport/ChainingTransport.h>

// HookedTransport passes every datagram through DeferredDispatch.
class HookedTransport : public transport::ChainingTransport {
 public:
  struct Descriptor : transport::ChainingTransportDescriptor {
    using ChainingTransportDescriptor::ChainingTransportDescriptor;
    transport::TransportInterface* create_transport() const override { return new HookedTransport(*this); }
  };

  explicit HookedTransport(const Descriptor& descriptor) : ChainingTransport(descriptor), descriptor_(descriptor) {}

  transport::TransportDescriptorInterface* get_configuration() override { return &descriptor_; }

  void receive(transport::TransportReceiverInterface* next, const rtps::octet* data, uint32_t size,
               const rtps::Locator_t& local, const rtps::Locator_t& remote) override {
    DeferredDispatch::run_after([&] { next->OnDataReceived(data, size, local, remote); });
  }

  bool send(rtps::SenderResource* socket, const rtps::octet* data, uint32_t size, rtps::LocatorsIterator* begin,
            rtps::LocatorsIterator* end, const std::chrono::steady_clock::time_point& timeout) override {
#if defined(FASTDDS_STATISTICS) && (FASTRTPS_VERSION_MINOR < 14 || FASTRTPS_VERSION_MICRO < 5)
    // With the statistics module, as Debian builds it, Fast DDS before 2.14.5 asserts that each
    // destination was first passed to OpenOutputChannel. A writer passes only the addresses that
    // reach all its readers at once. Where two readers share a multicast address, as those of two
    // Cyclone DDS processes do, that omits the second one's unicast address, and the first
    // heartbeat sent to it aborts the process. After its first call, OpenOutputChannel only
    // records the address. The participant holds one lock around it and around every send.
    destinations_.clear();
    for (; *begin != *end; ++*begin) {
      transport::SendResourceList unused;
      if (low_level_transport_->OpenOutputChannel(unused, **begin)) destinations_.push_back(**begin);
    }
    rtps::Locators first(destinations_.begin()), last(destinations_.end());
    return socket->send(data, size, &first, &last, timeout);
#else
    return socket->send(data, size, begin, end, timeout);
#endif
  }

 private:
  Descriptor descriptor_;
  rtps::LocatorList_t destinations_;
};

inline Transport wrap_transport(const Transport& inner) {
  if (!std::dynamic_pointer_cast<transport::UDPTransportDescriptor>(inner)) return inner;
  return std::make_shared<HookedTransport::Descriptor>(inner);
}
#endif
