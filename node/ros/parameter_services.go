package ros

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prodr/prodr/msgs"
)

// maxNames is the number of parameters that one request may name.
const maxNames = 1024

func (n *Node) serveParameters() {
	p := &n.parameters
	p.events = NewPublisher[msgs.ParameterEvent](n, "/parameter_events", QoS{Reliable: true, Depth: 1000})

	Serve(n, "~/list_parameters", p.list)
	Serve(n, "~/get_parameters", func(r *msgs.GetParametersRequest) msgs.GetParametersResponse {
		return msgs.GetParametersResponse{Values: mapNames(p, r.Names, func(name string) msgs.ParameterValue { return p.getParameter(name).Value })}
	})
	Serve(n, "~/get_parameter_types", func(r *msgs.GetParameterTypesRequest) msgs.GetParameterTypesResponse {
		return msgs.GetParameterTypesResponse{Types: mapNames(p, r.Names, func(name string) uint8 { return p.table[name].Type })}
	})
	Serve(n, "~/describe_parameters", func(r *msgs.DescribeParametersRequest) msgs.DescribeParametersResponse {
		return msgs.DescribeParametersResponse{Descriptors: mapNames(p, r.Names, p.describe)}
	})
	Serve(n, "~/set_parameters", func(r *msgs.SetParametersRequest) (response msgs.SetParametersResponse) {
		if len(r.Parameters) > maxNames {
			return response
		}
		for change := range slices.Chunk(r.Parameters, 1) {
			response.Results = append(response.Results, n.handleSet(change))
		}
		return response
	})
	Serve(n, "~/set_parameters_atomically", func(r *msgs.SetParametersAtomicallyRequest) msgs.SetParametersAtomicallyResponse {
		return msgs.SetParametersAtomicallyResponse{Result: n.handleSet(r.Parameters)}
	})
}

// mapNames gives one result per name, or none at all if there are too many.
func mapNames[T any](p *parameters, names []string, lookUp func(string) T) (results []T) {
	if len(names) > maxNames {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range names {
		results = append(results, lookUp(name))
	}
	return results
}

func (p *parameters) describe(name string) msgs.ParameterDescriptor {
	row := p.table[name]
	return msgs.ParameterDescriptor{
		Name: sanitizeText(name), Type: row.Type, Description: row.Description,
		AdditionalConstraints: row.Constraints, ReadOnly: row.ReadOnly,
	}
}

func (n *Node) handleSet(changes []msgs.Parameter) msgs.SetParametersResult {
	err := fmt.Errorf("at most %d parameters may be set at once", maxNames)
	if len(changes) <= maxNames {
		err = n.setParameters(changes)
	}
	if err != nil {
		n.Log.Warnf("refused a change of parameters: %v", err)
		return msgs.SetParametersResult{Reason: sanitizeText(err.Error())}
	}
	return msgs.SetParametersResult{Successful: true}
}

// list names the parameters that have a value, by rclcpp's rules for prefixes and depth.
func (p *parameters) list(r *msgs.ListParametersRequest) (response msgs.ListParametersResponse) {
	isWithinDepth := func(name string) bool { return r.Depth == 0 || uint64(strings.Count(name, ".")) < r.Depth }
	p.mu.Lock()
	defer p.mu.Unlock()
	result := &response.Result
	for _, name := range slices.Sorted(maps.Keys(p.values)) {
		hasPrefix := func(prefix string) bool {
			rest, ok := strings.CutPrefix(name, prefix)
			return ok && (rest == "" || rest[0] == '.' && isWithinDepth(rest[1:]))
		}
		if len(r.Prefixes) == 0 && isWithinDepth(name) || slices.ContainsFunc(r.Prefixes, hasPrefix) {
			result.Names = append(result.Names, name)
			if prefix, _, nested := strings.CutLast(name, "."); nested && !slices.Contains(result.Prefixes, prefix) {
				result.Prefixes = append(result.Prefixes, prefix)
			}
		}
	}
	return response
}
