// The participant's transport and discovery settings.
#pragma once

#include <memory>
#include <sstream>

#include "participant_id.hpp"
#include "receive_hook.hpp"
#include "shim.h"
#include "versions.hpp"

// Uses UDP alone, unless an XML profile chose the transports. Shared memory fails
// between containers and between different builds of Fast DDS.
inline void set_transport(dcps::DomainParticipantQos& qos, int discovery) {
  auto& transports = qos.transport().user_transports;
  if (qos.transport().use_builtin_transports || discovery == SHIM_LOOPBACK) {
    auto udp = std::make_shared<transport::UDPv4TransportDescriptor>();
    udp->maxInitialPeersRange = unicast_id_count;
    udp->receiveBufferSize = 32 << 20;    // the kernel caps it at net.core.rmem_max
    udp->non_blocking_send = true;        // a congested link drops samples and delays nothing
    if (discovery == SHIM_LOOPBACK) {
      udp->interfaceWhiteList.emplace_back("127.0.0.1");
      transports.clear();
    }
    transports.push_back(udp);
    qos.transport().use_builtin_transports = false;
  }
  for (auto& t : transports) t = wrap_transport(t);
}

inline bool has_multicast(int discovery) { return discovery != SHIM_HOST && discovery != SHIM_OFF; }

inline void set_discovery(dcps::DomainParticipantQos& qos, uint32_t domain, int discovery, std::string peers) {
  auto& builtin = qos.wire_protocol().builtin;
  if (!has_multicast(discovery)) {
    builtin.metatrafficUnicastLocatorList.push_back(rtps::Locator_t());  // turns multicast off
  }
  if (discovery == SHIM_OFF) {
    qos.allocation().participants = qos.allocation().participants.fixed_size_configuration(1);
    return;
  }
  if (discovery != SHIM_SUBNET) peers += " 127.0.0.1";
  if (has_multicast(discovery) && !peers.empty()) peers += " 239.255.0.1";  // a list replaces this default
  std::istringstream addresses(peers);
  for (std::string address; addresses >> address;) {
    rtps::Locator_t peer;
    rtps::IPLocator::setIPv4(peer, address);
    // Given no port, 2.x tries the unicast ports even on a multicast address.
    if (rtps::IPLocator::isMulticast(peer)) peer.port = qos.wire_protocol().port.getMulticastPort(domain);
    builtin.initialPeersList.push_back(peer);
  }
}
