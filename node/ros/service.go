package ros

import (
	"strings"
	"sync"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/internal/rmw"
)

func (n *Node) describeService[Request, Response msgs.Message](name string) (rmw.Service, error) {
	var (
		request  Request
		response Response
	)
	name, err := n.names.Service(name)
	return rmw.Service{
		Name:    name,
		Type:    rmw.Type{Name: strings.TrimSuffix(request.TypeName(), "_Request"), Hash: msgs.ServiceHash[Request, Response]()},
		Request: describeType(request), Response: describeType(response),
	}, err
}

// Serve handles a service's calls, one at a time. Malformed requests get no reply.
func Serve[Request, Response msgs.Message](n *Node, name string, handle func(*Request) Response) {
	service, err := n.describeService[Request, Response](name)
	var server rmw.Server
	if err == nil {
		server, err = n.transport.NewServer(service)
	}
	if err != nil {
		n.recordError(err)
		return
	}
	var warnOnce sync.Once
	n.goAfterStart(func() {
		server.Serve(func(data []byte) []byte {
			var request Request
			if err := msgs.Decode(data, asMessage(&request)); err != nil {
				warnOnce.Do(func() { n.Log.Warnf("dropping malformed requests to %s: %v", service.Name, err) })
				return nil
			}
			reply, err := msgs.Encode(nil, handle(&request))
			if err != nil {
				n.Log.Warnf("cannot reply to a request to %s: %v", service.Name, err)
			}
			return reply
		})
	})
}
