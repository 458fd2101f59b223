package rosbag

import (
	"slices"
	"strconv"

	"github.com/prodr/prodr/flightlog/internal/topic"
)

// Limits on the fields of one topic. What lies past them is skipped.
const (
	maxArrayLength = 64 // a longer array, such as an image, has no fields
	maxTopicFields = 2048
)

// fieldNode is a part of a message that has fields. Its children correspond to the members of a
// message or to the elements of an array, and are nil where there is nothing to read.
type fieldNode struct {
	children []*fieldNode
	value    *float64 // where a number is stored
}

// cdrReader traverses a message in the Common Data Representation. Every value has at least one
// byte, so its time is linear in the size of the message.
type cdrReader struct {
	data         []byte // after the encapsulation header
	offset       int
	maxAlignment int
	bigEndian    bool
	failed       bool // the message is shorter than its type
}

func newCDRReader(message []byte) cdrReader {
	const xcdr1, xcdr2 = 0, 6 // encapsulation identifiers; the lowest bit is set for little-endian
	if len(message) < 4 || message[0] != 0 || message[1]&^1 != xcdr1 && message[1]&^1 != xcdr2 {
		return cdrReader{failed: true, maxAlignment: 1}
	}
	r := cdrReader{data: message[4:], maxAlignment: 8, bigEndian: message[1]&1 == 0}
	if message[1]&^1 == xcdr2 {
		r.maxAlignment = 4
	}
	return r
}

// readBytes consumes count aligned values of size bytes each.
func (r *cdrReader) readBytes(size, count int) []byte {
	alignment := min(size, r.maxAlignment)
	start := (r.offset + alignment - 1) &^ (alignment - 1)
	if r.failed = r.failed || count > len(r.data) || start+size*count > len(r.data); r.failed {
		return nil
	}
	r.offset = start + size*count
	return r.data[start:r.offset]
}

func (r *cdrReader) readNumber(scalar topic.Scalar) float64 {
	encoded := r.readBytes(scalar.Size(), 1)
	if r.failed {
		return 0
	}
	if r.bigEndian {
		encoded = slices.Clone(encoded)
		slices.Reverse(encoded)
	}
	return scalar.Decode(encoded)
}

// readLength returns the length of a string or an array.
func (r *cdrReader) readLength(t *dataType) int {
	if t.length > 0 {
		return t.length
	}
	return int(min(r.readNumber(topic.Uint32), float64(len(r.data)+1)))
}

// readValue consumes a value, and stores the numbers that node selects. node may be nil.
func (r *cdrReader) readValue(t *dataType, node *fieldNode) {
	switch {
	case t.scalar != 0:
		if value := r.readNumber(t.scalar); node != nil && node.value != nil {
			*node.value = value
		}
	case t.isString:
		r.readBytes(1, r.readLength(t))
	case t.element != nil:
		r.readElements(t.element, r.readLength(t), node)
	default:
		for i := 0; i < len(t.members) && !r.failed; i++ {
			r.readValue(t.members[i].dataType, node.getChild(i))
		}
	}
}

func (r *cdrReader) readElements(element *dataType, count int, node *fieldNode) {
	if element.scalar != 0 && node == nil && count > 0 {
		r.readBytes(element.scalar.Size(), count)
		return
	}
	for i := 0; i < count && !r.failed; i++ {
		r.readValue(element, node.getChild(i))
	}
}

func (n *fieldNode) getChild(index int) *fieldNode {
	if n == nil || index >= len(n.children) {
		return nil
	}
	return n.children[index]
}

// prune removes the children that store nothing, and returns nil if nothing remains.
func (n *fieldNode) prune() *fieldNode {
	if n == nil || n.value != nil {
		return n
	}
	var result *fieldNode
	for i, child := range n.children {
		if n.children[i] = child.prune(); n.children[i] != nil {
			result = n
		}
	}
	return result
}

// fieldList is the numbers of a topic's first message, which gives the lengths of its arrays.
type fieldList struct {
	names []string
	nodes []*fieldNode
}

// addFields consumes a value, lists its numbers, and returns its node.
func (l *fieldList) addFields(r *cdrReader, t *dataType, name string) *fieldNode {
	if t.isString || len(l.names) == maxTopicFields || len(name) > topic.MaxNameLength {
		r.readValue(t, nil)
		return nil
	}
	node := &fieldNode{}
	switch {
	case t.scalar != 0:
		if r.readValue(t, nil); !r.failed {
			l.names, l.nodes = append(l.names, name), append(l.nodes, node)
		}
	case t.element != nil:
		count := r.readLength(t)
		if count > maxArrayLength {
			r.readElements(t.element, count, nil)
			return nil
		}
		for i := 0; i < count && !r.failed; i++ {
			node.children = append(node.children, l.addFields(r, t.element, name+"["+strconv.Itoa(i)+"]"))
		}
	default:
		if name != "" {
			name += "."
		}
		for i := 0; i < len(t.members) && !r.failed; i++ {
			node.children = append(node.children, l.addFields(r, t.members[i].dataType, name+t.members[i].name))
		}
	}
	return node
}
