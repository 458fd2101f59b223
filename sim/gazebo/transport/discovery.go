package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/prodr/prodr/sim/gazebo/internal/proto"
)

// Discovery is UDP multicast, on one port for topics and another for services.
const (
	wireVersion = 10
	topicPort   = 10317
	servicePort = 10318
	scopeAll    = 2
)

var discoveryGroup = netip.AddrFrom4([4]byte{239, 255, 0, 7})

// The values of gz.msgs.Discovery.Type that this client uses.
const (
	advertise     = 1
	subscribe     = 2
	heartbeat     = 4
	bye           = 5
	newConnection = 6
)

// announcement is a gz.msgs.Discovery message.
type announcement struct {
	kind    uint64
	process string // the sender's UUID
	topic   string // with its partition
	address string // tcp://ip:port
	node    string
	control string // for newConnection, the UUID of the publishing process
	msgType string // for a service, the type of its request

	replyType string // set only to advertise a service
}

// marshal returns the datagram: a little-endian length, then the message.
func (a announcement) marshal() []byte {
	b := proto.Builder{0, 0}.Uint(2, wireVersion).Text(3, a.process).Uint(4, a.kind)
	switch a.kind {
	case subscribe:
		b = b.Message(6, proto.Builder{}.Text(1, a.topic))
	case advertise, newConnection:
		publisher := proto.Builder{}.Text(1, a.topic).Text(2, a.address).Text(3, a.process).Text(4, a.node).Uint(5, scopeAll)
		if a.replyType != "" { // The identity of the ROUTER socket is the process UUID.
			publisher = publisher.Message(7, proto.Builder{}.Text(1, a.process).Text(2, a.msgType).Text(3, a.replyType))
		} else {
			publisher = publisher.Message(6, proto.Builder{}.Text(1, a.control).Text(2, a.msgType))
		}
		b = b.Message(7, publisher)
	}
	binary.LittleEndian.PutUint16(b, uint16(len(b)-2))
	return b
}

func parseAnnouncement(datagram []byte) (a announcement, err error) {
	if len(datagram) < 2 || int(binary.LittleEndian.Uint16(datagram)) != len(datagram)-2 {
		return a, errors.New("discovery datagram has the wrong length")
	}
	m := proto.Read(datagram[2:], &err)
	if version := m.Uint(2); err == nil && version != wireVersion {
		return a, fmt.Errorf("discovery version %d, expected %d", version, wireVersion)
	}
	a.process, a.kind = m.Text(3), m.Uint(4)
	switch a.kind {
	case subscribe:
		a.topic = m.Message(6).Text(1)
	case advertise, newConnection:
		pub := m.Message(7)
		a.topic, a.address, a.node = pub.Text(1), pub.Text(2), pub.Text(4)
		a.control, a.msgType = pub.Message(6).Text(1), pub.Message(6).Text(2)
	}
	return a, err
}

// discoverySocket sends and receives announcements on one port of one interface.
type discoverySocket struct {
	ip      netip.Addr
	group   netip.AddrPort
	in, out *net.UDPConn
}

func openDiscoverySocket(ip netip.Addr, port uint16) (*discoverySocket, error) {
	device, err := findInterface(ip)
	if err != nil {
		return nil, err
	}
	b := &discoverySocket{ip: ip, group: netip.AddrPortFrom(discoveryGroup, port)}
	if b.in, err = net.ListenMulticastUDP("udp4", device, net.UDPAddrFromAddrPort(b.group)); err != nil {
		return nil, err
	}
	// The listening socket does not loop multicast back to this host, where
	// Gazebo usually is. The address of this one selects the interface.
	if b.out, err = net.ListenUDP("udp4", &net.UDPAddr{IP: ip.AsSlice()}); err != nil {
		return nil, errors.Join(err, b.in.Close())
	}
	return b, nil
}

func findInterface(ip netip.Addr) (*net.Interface, error) {
	devices, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	for _, device := range devices {
		addresses, err := device.Addrs()
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && network.IP.Equal(ip.AsSlice()) {
				return &device, nil
			}
		}
	}
	return nil, fmt.Errorf("no network interface has the address %s (GZ_IP)", ip)
}

func (b *discoverySocket) send(a announcement) error {
	_, err := b.out.WriteToUDPAddrPort(a.marshal(), b.group)
	return err
}

// listen calls handle with each valid announcement until the socket is closed.
// On loopback it ignores other hosts.
func (b *discoverySocket) listen(handle func(announcement) error) error {
	buffer := make([]byte, 1<<16)
	for {
		n, from, err := b.in.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return err
		}
		if b.ip.IsLoopback() && !from.Addr().Unmap().IsLoopback() {
			continue
		}
		if a, err := parseAnnouncement(buffer[:n]); err == nil {
			if err := handle(a); err != nil {
				return err
			}
		}
	}
}

func (b *discoverySocket) Close() error { return errors.Join(b.in.Close(), b.out.Close()) }
