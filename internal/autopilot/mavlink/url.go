package mavlink

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// An Endpoint is a parsed mavlink.url.
type Endpoint struct {
	scheme   string // udpin, udpout, tcpout or serial
	address  string // host:port, or a device's path
	baudRate int
	systemID uint8 // 0 selects the first autopilot that is received
}

const urlForms = "udpin://HOST:PORT, udpout://HOST:PORT, tcpout://HOST:PORT or serial:///DEVICE:BAUD, optionally with ?system=ID"

// ParseURL parses a connection URL in MAVSDK's syntax. The schemes udp and tcp stand for udpin and tcpout.
func ParseURL(text string) (Endpoint, error) {
	invalid := func(cause string) (Endpoint, error) {
		return Endpoint{}, fmt.Errorf("got %q, %s; expected %s", text, cause, urlForms)
	}
	u, err := url.Parse(text)
	if err != nil || u.Opaque != "" || u.User != nil || u.Scheme == "" {
		return invalid("which is not a connection URL")
	}
	e := Endpoint{scheme: u.Scheme, address: u.Host}
	if alias, found := map[string]string{"udp": "udpin", "tcp": "tcpout"}[u.Scheme]; found {
		e.scheme = alias
	}
	if u.RawQuery != "" {
		value, found := strings.CutPrefix(u.RawQuery, "system=")
		id, err := strconv.ParseUint(value, 10, 8)
		if !found || err != nil || id == 0 {
			return invalid("whose query is not a system ID from 1 to 255")
		}
		e.systemID = uint8(id)
	}
	switch e.scheme {
	case "serial":
		device, baudRate, _ := strings.CutLast(u.Path, ":")
		if e.baudRate, err = strconv.Atoi(baudRate); err != nil || e.baudRate <= 0 || u.Host != "" {
			return invalid("which lacks an absolute device path or a baud rate")
		}
		e.address = device
	case "udpin", "udpout", "tcpout":
		host, port, _ := net.SplitHostPort(u.Host)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || u.Path != "" {
			return invalid("which lacks a port from 1 to 65535")
		}
		if host == "" && e.scheme != "udpin" {
			return invalid("which lacks a host")
		}
	default:
		return invalid("whose scheme is unknown")
	}
	return e, nil
}
