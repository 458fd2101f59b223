package msgs

// The levels of a [DiagnosticStatus].
const (
	DiagnosticOK Byte = iota
	DiagnosticWarn
	DiagnosticError
	DiagnosticStale
)

// The levels of a [Log].
const (
	LogDebug uint8 = 10 * (iota + 1)
	LogInfo
	LogWarn
	LogError
	LogFatal
)

// KeyValue is one line of a [DiagnosticStatus].
type KeyValue struct {
	Key, Value string
}

// TypeName implements [Message].
func (KeyValue) TypeName() string { return "diagnostic_msgs/msg/KeyValue" }

// DiagnosticStatus is the health of one component.
type DiagnosticStatus struct {
	Level                     Byte
	Name, Message, HardwareID string
	Values                    []KeyValue
}

// TypeName implements [Message].
func (DiagnosticStatus) TypeName() string { return "diagnostic_msgs/msg/DiagnosticStatus" }

// DiagnosticArray is what /diagnostics carries.
type DiagnosticArray struct {
	Header Header
	Status []DiagnosticStatus
}

// TypeName implements [Message].
func (DiagnosticArray) TypeName() string { return "diagnostic_msgs/msg/DiagnosticArray" }

// Log is what /rosout carries.
type Log struct {
	Stamp                     Time
	Level                     uint8
	Name, Msg, File, Function string
	Line                      uint32
}

// TypeName implements [Message].
func (Log) TypeName() string { return "rcl_interfaces/msg/Log" }
