package msgs

// GidData is the storage of a [Gid]: a DDS GUID, followed on Humble by 8 zeros.
type GidData interface{ [16]uint8 | [24]uint8 }

// Gid identifies a DDS participant, reader or writer.
type Gid[D GidData] struct{ Data D }

// TypeName implements [Message].
func (Gid[D]) TypeName() string { return "rmw_dds_common/msg/Gid" }

// NodeEntitiesInfo lists the readers and writers of one node.
type NodeEntitiesInfo[D GidData] struct {
	NodeNamespace, NodeName    string `maxlen:"256"`
	ReaderGidSeq, WriterGidSeq []Gid[D]
}

// TypeName implements [Message].
func (NodeEntitiesInfo[D]) TypeName() string { return "rmw_dds_common/msg/NodeEntitiesInfo" }

// ParticipantEntitiesInfo tells the ROS graph which nodes a participant holds.
type ParticipantEntitiesInfo[D GidData] struct {
	Gid                 Gid[D]
	NodeEntitiesInfoSeq []NodeEntitiesInfo[D]
}

// TypeName implements [Message].
func (ParticipantEntitiesInfo[D]) TypeName() string {
	return "rmw_dds_common/msg/ParticipantEntitiesInfo"
}
